"""Turn each frame's chances of being a cut, or part of a transition, into single boundaries."""

import numpy as np

KINDS = ("within", "cut", "gradual")
WITHIN, CUT, GRADUAL = range(len(KINDS))

STIRRING = 0.25  # chance of a boundary from which a frame belongs to a run
SETTLED = 5  # calm frames that end a run; a logo can hold still in the middle of its transition
LONGEST_RUN = 75  # frames
LEAST_TRANSITION = 3.0  # frames' worth of gradual change that make a run one boundary
SURE = 0.9  # chance from which a second cut counts even then


class BoundaryPicker:
    """Gathers runs of frames that may be a boundary, and judges each run when it ends."""

    def __init__(self, least_cut: float, least_gradual: float) -> None:
        """Take the chance that a boundary of each kind must reach."""
        self._least_cut, self._least_gradual = least_cut, least_gradual
        self._times: list[float] = []
        self._chances: list[np.ndarray] = []
        self._calm = 0

    def update(self, time: float, chances: np.ndarray) -> list[float]:
        """Take a frame's chance of each of `KINDS`, and return the boundaries that it settles."""
        stirring = chances[WITHIN] < 1 - STIRRING
        if not (stirring or self._times):
            return []
        self._times.append(time)
        self._chances.append(chances)
        self._calm = 0 if stirring else self._calm + 1
        return self.finish() if self._calm >= SETTLED or len(self._times) >= LONGEST_RUN else []

    def finish(self) -> list[float]:
        """Return the boundaries of the open run."""
        times, self._times = self._times, []
        chances, self._chances = np.array(self._chances), []
        return [times[frame] for frame in self._judge(chances)] if times else []

    def _judge(self, chances: np.ndarray) -> list[int]:
        changing = 1 - chances[:, WITHIN]
        cuts = np.flatnonzero((chances[:, CUT] > 0.5) & (changing >= self._least_cut))
        if len(cuts):
            if chances[:, GRADUAL].sum() >= LEAST_TRANSITION:
                cuts = cuts[chances[cuts, CUT] >= min(SURE, chances[cuts, CUT].max())]
            return cuts.tolist()
        if changing.max() < self._least_gradual:
            return []
        weights = np.cumsum(changing**2)
        return [int(np.searchsorted(weights, weights[-1] / 2))]
