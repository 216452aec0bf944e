"""What the cut network reads for each frame: a row of its differences from earlier ones."""

from collections import deque

import numpy as np

from edgesport.shots.likeness import HEIGHT, TRAITS, WIDTH, Look, unexplained

# Frames back. The long ones tell whether the shot after a flash or a passer-by is the one before.
TRAIT_LAGS = np.array([1, 2, 3, 4, 6, 8, 12, 16, 24])
MOTION_LAGS = (1, 2, 4, 8, 16)
BLEND_LAGS = np.array([1, 2, 4, 8])
SEARCH_RADIUS = 8  # pixels of a look
LEAST_CHANGE = 0.02  # added before a logarithm: smaller distances are noise

_HELD = int(TRAIT_LAGS[-1]) + 1
_LAGS = np.arange(_HELD)


class ChangeMeter:
    """Compares each look with those before it. The first stands in for any that are missing."""

    def __init__(self) -> None:
        self._looks: deque[Look] = deque(maxlen=max(MOTION_LAGS) + 1)
        # Rings, by frame: the traits, their squared lengths, and their distances at every lag.
        self._traits = np.zeros((TRAITS, _HELD, WIDTH * HEIGHT), np.float32)
        self._squares = np.zeros((TRAITS, _HELD), np.float32)
        self._distances = np.zeros((TRAITS, _HELD, _HELD), np.float32)
        self._count = 0

    def measure(self, look: Look) -> np.ndarray:
        """Take the next look, and return its row."""
        self._looks.appendleft(look)
        earlier = [self._looks[min(lag, self._count)] for lag in MOTION_LAGS]
        distances = self._remember(look)
        levels = np.log(np.array([look.levels, *(other.levels for other in earlier)]) + 1)
        shifts = levels[0] - levels[1:]
        parts = (
            np.log(distances[:, TRAIT_LAGS] + LEAST_CHANGE),
            distances[:, TRAIT_LAGS],
            self._straightness(distances),
            np.sqrt(unexplained(earlier, look, SEARCH_RADIUS)),
            np.arcsinh(shifts / LEAST_CHANGE),
            np.array([min(1, self._count / _HELD), *np.minimum(levels[0, :2], 3)]),
        )
        self._count += 1
        return np.concatenate(parts, axis=None, dtype=np.float32)

    def _remember(self, look: Look) -> np.ndarray:
        """Return the distance of each trait at each lag."""
        slot = self._count % _HELD
        self._traits[:, slot] = look.traits
        products = (self._traits @ look.traits[:, :, np.newaxis])[:, :, 0]
        self._squares[:, slot] = products[:, slot]
        squared = self._squares + products[:, slot, np.newaxis] - 2 * products
        by_lag = squared[:, (slot - np.minimum(_LAGS, self._count)) % _HELD]
        self._distances[:, slot] = distances = np.sqrt(np.maximum(by_lag, 0))
        return distances

    def _straightness(self, distances: np.ndarray) -> np.ndarray:
        """Return the cosine between successive changes: a blend goes straight, and motion turns."""
        slots = (self._count - np.minimum(BLEND_LAGS, self._count)) % _HELD
        first, second = self._distances[:, slots, BLEND_LAGS], distances[:, BLEND_LAGS]
        both = distances[:, 2 * BLEND_LAGS]
        return (both**2 - first**2 - second**2) / (2 * first * second + LEAST_CHANGE**2)
