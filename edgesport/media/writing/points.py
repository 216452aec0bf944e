"""Where a copy of the packets may start and end, as far as the index can tell."""

from typing import NamedTuple

import numpy as np

from edgesport.media.index import BROKEN, KEY, NO_TIME
from edgesport.media.recording import Recording
from edgesport.media.video import VideoFile

LONGEST_PADDING = 3.0  # seconds that a copy may reach back to a keyframe, or on to a clean end
# MP4 can hold others, such as MPEG-2 and Motion JPEG, but few players expect them there.
COPIED_CODECS = frozenset({"av1", "h264", "hevc", "mpeg4", "vp9"})


class CopyPoints(NamedTuple):
    """Sorted times on a recording's timeline."""

    starts: np.ndarray
    ends: np.ndarray


def copy_points(recording: Recording) -> CopyPoints:
    """Return the keyframes of closed groups, and the times at which no reference is left open.

    A file whose packets cannot be copied into an MP4 has neither.
    """
    starts, ends = copy_frames(recording)
    return CopyPoints(recording.times[starts], np.append(recording.times, recording.duration)[ends])


def copy_frames(recording: Recording) -> tuple[np.ndarray, np.ndarray]:
    """Return the frames that a copy may start with, and those that it may stop before."""
    starts, ends = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    for file, first in zip(recording.files, recording.first_frames, strict=False):
        if not _is_copyable(file):
            continue
        shown = file.index.shown
        earliest_to_come = np.minimum.accumulate(shown[::-1])[::-1]
        # At a clean break, every frame shown earlier is also stored earlier.
        clean = np.append(True, np.maximum.accumulate(shown)[:-1] < earliest_to_come[1:])
        keys = file.index.flags[shown] & (KEY | BROKEN) == KEY
        starts.append(np.flatnonzero(clean & keys & (shown == earliest_to_come)) + first)
        ends.append(np.flatnonzero(np.append(clean[1:], True)) + first + 1)
    return np.concatenate(starts), np.concatenate(ends)


def _is_copyable(file: VideoFile) -> bool:
    # Where only some packets state a time, the others' order of display is a guess.
    untimed = file.index.stamps == NO_TIME
    return file.codec in COPIED_CODECS and file.index.ordered and untimed.all() == untimed.any()
