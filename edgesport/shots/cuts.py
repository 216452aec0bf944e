"""Find the boundaries between shots."""

from collections.abc import Iterable

import numpy as np

from edgesport.media.decode import decode_frames
from edgesport.media.recording import Recording
from edgesport.progress import Progress, track
from edgesport.results import Span
from edgesport.shots.likeness import THUMBNAIL_PIXELS, Look, trait_distances


def cuts_in(
    recording: Recording, spans: Iterable[Span], *, threads: int, progress: Progress | None = None
) -> np.ndarray:
    """Return the times of the boundaries within some spans, in order, decoding only those."""
    frames = np.unique([n for span in spans for n in recording.frames_in(span)]).astype(int)
    looks = decode_frames(
        recording,
        frames,
        lambda f: (f.number, Look.of(f.picture(THUMBNAIL_PIXELS))),
        threads=threads,
    )
    cuts, last, previous = [], -2, None
    for number, look in track(looks, len(frames), "Finding cuts", progress):
        if previous and number == last + 1:
            colours, light, *_ = trait_distances(previous.traits, look.traits)
            if colours > 0.3 and light > 0.8:
                cuts.append(number)
        last, previous = number, look
    return recording.times[cuts]
