"""The peaks of a score curve, each with the stretch of time that belongs to it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from edgesport.highlights.scorer import Pacing
from edgesport.signals.grid import STEP, steps_in


@dataclass(frozen=True, slots=True)
class Moment:
    start: float
    peak: float
    end: float
    score: float


def find_moments(curve: np.ndarray, pacing: Pacing, lowest: float) -> Iterator[Moment]:
    """Yield the moments that score at least `lowest`, best first. They do not overlap.

    This is the order in which the falling threshold of a skimming curve meets them
    (Tejero-de-Pablos et al., 2018, section III-E).
    """
    padded = np.pad(curve, 1, constant_values=-1.0)
    peaks = np.flatnonzero((curve >= padded[:-2]) & (curve >= padded[2:]) & (curve >= lowest))
    free = np.ones(len(curve), bool)
    longest = steps_in(pacing.longest_moment)
    for peak in peaks[np.argsort(-curve[peaks], kind="stable")].tolist():
        if not free[peak]:
            continue
        level, first, last = pacing.extent * curve[peak], peak, peak
        while last - first + 1 < longest:
            before = curve[first - 1] if first > 0 and free[first - 1] else -1.0
            after = curve[last + 1] if last + 1 < len(curve) and free[last + 1] else -1.0
            if max(before, after) < level:
                break
            first, last = (first - 1, last) if before > after else (first, last + 1)
        free[first : last + 1] = False
        yield Moment(first * STEP, (peak + 0.5) * STEP, (last + 1) * STEP, float(curve[peak]))
