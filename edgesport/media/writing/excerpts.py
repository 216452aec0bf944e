"""The runs of whole frames that spans stand for, and their times on the output's clock."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from edgesport.errors import ArgumentError
from edgesport.media.recording import TIME_SLACK, Recording
from edgesport.results import Span

CLOCK_RATE = 360_000  # ticks a second; a frame is a whole number of them at every usual rate
TICK = Fraction(1, CLOCK_RATE)
LONGEST_OVERRUN = 0.25  # seconds that a last frame may stay on past the end that was asked for


class Part(NamedTuple):
    """What one file gives to an excerpt."""

    file: int
    frames: slice  # in the file's display order
    span: Span  # on the recording's timeline


@dataclass(frozen=True)
class Excerpt:
    """The frames from `first` up to `stop`, which make one clip."""

    recording: Recording
    first: int
    stop: int
    latest_end: float = math.inf  # cuts short a last frame that is held for long

    @property
    def span(self) -> Span:
        end = min(self.recording.time_of(self.stop), self.latest_end)
        return Span(self.recording.time_of(self.first), end)

    @cached_property
    def duration(self) -> int:
        """In ticks."""
        return int(self.ticks()[-1])

    def ticks(self) -> np.ndarray:
        """Return when each frame starts, counted from the first, and then when the last ends."""
        start, end = self.span
        times = np.append(self.recording.times[self.first : self.stop], end)
        ticks = np.round((times - start) * CLOCK_RATE).astype(np.int64)
        # Some cameras give two frames the same time, which an MP4 does not allow.
        steps = np.arange(len(ticks))
        return np.maximum.accumulate(ticks - steps) + steps

    def parts(self) -> list[Part]:
        bounds, parts = self.recording.first_frames, []
        for file in range(len(bounds) - 1):
            first, stop = max(self.first, bounds[file]), min(self.stop, bounds[file + 1])
            if first < stop:
                frames = slice(first - bounds[file], stop - bounds[file])
                parts.append(Part(file, frames, replace(self, first=first, stop=stop).span))
        return parts


def whole_frames(recording: Recording, spans: Sequence[Span]) -> list[Excerpt]:
    """Return the frames that start within each span."""
    excerpts = []
    for start, end in spans:
        first, stop = recording.frame_from(start), recording.frame_from(end)
        if first >= stop or not start < end:
            raise ArgumentError(
                f"No frame lies between {start:g} s and {end:g} s. "
                f"The recording lasts {recording.duration:g} s."
            )
        held = recording.time_of(stop) > end + LONGEST_OVERRUN
        excerpts.append(Excerpt(recording, first, stop, end if held else math.inf))
    return excerpts


def fits(excerpts: Sequence[Excerpt], length: float | None) -> bool:
    """Whether a reel of the excerpts lasts `length` seconds at most."""
    return length is None or sum(excerpt.duration for excerpt in excerpts) / CLOCK_RATE <= length


def exact_excerpts(
    recording: Recording, spans: Sequence[Span], length: float | None
) -> list[Excerpt]:
    """Return the spans' frames, less any last frames that would carry the reel past `length`."""
    excerpts = whole_frames(recording, spans)
    asked = [min(end, recording.duration) - max(start, 0.0) for start, end in spans]
    while not fits(excerpts, length):
        excess = [
            excerpt.span.length - seconds if excerpt.stop - excerpt.first > 1 else -math.inf
            for excerpt, seconds in zip(excerpts, asked, strict=True)
        ]
        worst = int(np.argmax(excess))
        if excess[worst] < -2 * TIME_SLACK:
            raise ArgumentError(
                f"The highlights last {sum(asked):g} s, which a length of {length:g} s cannot hold."
            )
        excerpts[worst] = replace(excerpts[worst], stop=excerpts[worst].stop - 1)
    return excerpts
