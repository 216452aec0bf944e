"""What a clip is made from: packets of pictures and of sound, whether copied or newly encoded."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack
from fractions import Fraction
from typing import Generic, NamedTuple, TypeVar

import av

from edgesport.media.recording import Recording
from edgesport.media.video import VideoFile
from edgesport.media.writing.excerpts import Excerpt

Reader = TypeVar("Reader")

LARGEST_SYNC_ERROR = 0.03  # seconds, however slow the frame rate


class NotCopyable(Exception):
    """What only reading every packet could show. The writer starts again, and encodes more."""


class Pictures(NamedTuple):
    """An excerpt's pictures."""

    excerpt: Excerpt  # what they really cover
    stream: av.VideoStream  # describes the packets
    pixel_aspect: Fraction
    delay: int  # ticks by which decoding runs ahead of display; the same throughout a reel
    # In decoding order, each with the tick of the excerpt at which it is shown.
    packets: Iterator[tuple[int, av.Packet]]


class SoundPacket(NamedTuple):
    time: float  # seconds from the excerpt's start
    samples: int
    packet: av.Packet
    follows_on: bool  # from the packet before it


class Sound(NamedTuple):
    """An excerpt's sound. It starts a little early, as a decoder needs a run-up."""

    stream: av.AudioStream  # describes the packets
    packets: Iterator[SoundPacket]


class Readers(Generic[Reader]):
    """Keeps one file of a recording open: the one that was asked for last."""

    def __init__(
        self, recording: Recording, open_file: Callable[[VideoFile], AbstractContextManager[Reader]]
    ) -> None:
        self._files, self._open_file = recording.files, open_file
        self._stack = ExitStack()
        self._open: dict[int, Reader] = {}

    def __getitem__(self, file: int) -> Reader:
        if file not in self._open:
            self.close()
            self._open[file] = self._stack.enter_context(self._open_file(self._files[file]))
        return self._open[file]

    def close(self) -> None:
        self._open.clear()
        self._stack.close()


def files_of(excerpts: list[Excerpt]) -> list[int]:
    """Return the numbers of the files that the excerpts draw on."""
    return sorted({part.file for excerpt in excerpts for part in excerpt.parts()})


def sync_tolerance(recording: Recording) -> float:
    """Return the seconds by which sound may be out of step with the pictures: under one frame."""
    return min(LARGEST_SYNC_ERROR, *(0.9 * file.index.period for file in recording.files))
