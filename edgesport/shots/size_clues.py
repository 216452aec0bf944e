"""What the sizes of packets say about cuts, before anything is decoded.

A frame that starts a new shot cannot be predicted, so it is nearly as large as the next keyframe.
Or else the encoder has made it a keyframe, out of turn.
"""

import numpy as np

from edgesport.media.recording import Recording

STEADY_JUMP = 0.55  # of the next keyframe's size: no frame of an unbroken shot is likely to pass it
STEADY_DRIFT = 0.3  # change in the logarithm of a keyframe's size, likewise
LEAST_KEY_RATIO = 2.0  # keyframes over other frames, in size; less means sizes are held level
LEAST_JUMPS = 0.02  # share of groups; where fewer hold a jump, the encoder may be capping them
SHORTEST_GROUP = 4  # frames


class SizeClues:
    """Clues for the gap from one frame, left out, up to a later one."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        sizes, keys = recording.sizes, recording.keyframes
        self._is_key = np.zeros(len(sizes), bool)
        self._is_key[keys] = True
        # An edit list can hide a file's only keyframe.
        keys = keys if len(keys) else np.zeros(1, int)
        following = np.minimum(np.searchsorted(keys, np.arange(len(sizes))), len(keys) - 1)
        self._key_sizes = sizes[keys][following].astype(np.float32)
        self._jumps = np.where(self._is_key, 0, sizes / self._key_sizes)
        self._out_of_turn = np.zeros(len(sizes), bool)
        self._out_of_turn[keys[1:]] = _out_of_turn(np.diff(keys))
        self._out_of_turn[recording.first_frames[:-1]] = False
        self.informative = bool(
            len(sizes) >= SHORTEST_GROUP * len(keys)
            and self._jumps.mean() < 1 / LEAST_KEY_RATIO
            and (
                self._out_of_turn.any()
                or np.mean(np.maximum.reduceat(self._jumps, keys) > STEADY_JUMP) >= LEAST_JUMPS
            )
        )

    def jump(self, after: int, last: int) -> float:
        """Return the size of the gap's largest predicted frame, against the next keyframe's."""
        return float(self._jumps[after + 1 : last + 1].max())

    def spike(self, after: int, last: int) -> float:
        """Return how many times larger that frame is than the gap's other large ones."""
        jumps = np.sort(self._jumps[after + 1 : last + 1])
        usual = jumps[(len(jumps) - 1) * 7 // 8]
        return float(jumps[-1] / usual) if usual else 1.0

    def drift(self, after: int, last: int) -> float:
        """Return how much the size of keyframes changes over the gap, as a logarithm."""
        return abs(float(np.log(self._key_sizes[last] / self._key_sizes[after])))

    def out_of_turn(self, after: int, last: int) -> bool:
        """Return whether the gap holds a keyframe that the encoder's usual beat did not bring."""
        return bool(self._out_of_turn[after + 1 : last + 1].any())

    def steady(self, after: int, last: int) -> bool:
        """Return whether sizes show that the shot just goes on, from keyframe to keyframe."""
        return bool(
            self.informative
            and self._is_key[after]
            and self._is_key[last]
            and self.jump(after, last) < STEADY_JUMP
            and self.drift(after, last) < STEADY_DRIFT
            and not self.out_of_turn(after, last)
        )

    def likeliest_cut(self, after: int, last: int) -> int:
        """Return the frame of the gap that is likeliest to start a shot."""
        gap = slice(after + 1, last + 1)
        if not self.informative:
            return (after + last + 1) // 2
        if self.out_of_turn(after, last):
            return gap.start + int(self._out_of_turn[gap].argmax())
        largest = gap.start + int(self._jumps[gap].argmax())
        # Frames shown just before the large one, but stored after it, may belong to either shot.
        return max(gap.start, largest - self._stored_later(largest) // 2)

    def _stored_later(self, frame: int) -> int:
        starts = self._recording.first_frames
        number = int(np.searchsorted(starts, frame, "right")) - 1
        shown, own = self._recording.files[number].index.shown, frame - starts[number]
        return max(0, own - int(shown[own] - shown[0]))


def _out_of_turn(intervals: np.ndarray) -> np.ndarray:
    """Return which intervals between keyframes differ from the beat, if there is one."""
    counts = np.bincount(intervals, minlength=1)
    beat = len(counts) - 1 - int(counts[::-1].argmax())
    return np.abs(intervals - beat) > 1 if counts[beat] > 1 else np.ones(len(intervals), bool)
