"""Boundaries between title cards and other drawn pictures, where only a plain backdrop changes.

The cut network has learnt to ignore such a change, which in filmed pictures is one of the light.
"""

import numpy as np

PLAIN_SPREAD = 1  # levels, over the middle third of a channel's values
STEADY = 4  # levels by which a backdrop may vary and be the same
LEAST_CHANGE = 24  # levels, in any channel
HELD = 5  # frames that a backdrop must last, which is longer than a flash


class BackdropWatch:
    """Follows the colour of plain backdrops. It reports at most `reach` frames back."""

    def __init__(self, reach: int) -> None:
        self._reach = reach
        self._colour: np.ndarray | None = None
        self._age = 0  # frames that it has lasted
        self._held: np.ndarray | None = None  # the last colour that lasted
        self._since = 0  # frames since that was seen

    def update(self, bgr: np.ndarray) -> range:
        """Take a thumbnail, and return the frames of any boundary, where -1 is this one."""
        colour = _backdrop(bgr)
        self._since += 1
        if colour is None or self._colour is None or _distance(colour, self._colour) > STEADY:
            self._colour, self._age = colour, 0
        self._age += 1
        if self._colour is None or self._age < HELD:
            return range(0)
        held, since = self._held, self._since
        self._held, self._since = self._colour, 0
        if held is None or since > self._reach or _distance(held, self._colour) < LEAST_CHANGE:
            return range(0)
        return range(-since, 1 - HELD)


def _backdrop(bgr: np.ndarray) -> np.ndarray | None:
    values = np.sort(bgr[::3, ::3].reshape(-1, 3), axis=0)
    low, high = values[len(values) // 3], values[2 * len(values) // 3]
    return low.astype(int) if (high - low).max() <= PLAIN_SPREAD else None


def _distance(first: np.ndarray, second: np.ndarray) -> int:
    return int(np.abs(first - second).max())
