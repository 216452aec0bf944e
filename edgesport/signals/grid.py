"""The one time grid that all signals and scores share."""

import math
from collections.abc import Mapping

import numpy as np

STEP = 0.1  # seconds; step n covers the time from n × STEP up to the next step

# Arrays by name, each with one row a step. NaN means that nothing is known of that step.
Signals = Mapping[str, np.ndarray]


def steps_in(seconds: float) -> int:
    """Return how many steps it takes to cover a time: at least one."""
    return max(1, math.ceil(seconds / STEP - 1e-6))


def step_times(steps: int) -> np.ndarray:
    """Return the time at the middle of each step."""
    return (np.arange(steps) + 0.5) * STEP
