"""The signals that describe a broadcast's edit: `views`, `cuts` and `field`."""

import numpy as np

from edgesport.errors import ArgumentError
from edgesport.kernels import field_colour, grass_ratio
from edgesport.results import VIEWS
from edgesport.shots.survey import Survey
from edgesport.signals.grid import STEP, step_times, steps_in

LONG = VIEWS.index("long")
FIELD_SAMPLES = 200  # long views from which the field's colour is learnt, at most


def edit_signals(survey: Survey, duration: float) -> dict[str, np.ndarray]:
    """Return the view probabilities, the expected cuts and the field's share, for each step."""
    if survey.views is None or survey.views.shape[1] != len(VIEWS):
        raise ArgumentError(f"Reading the edit needs a view model for {', '.join(VIEWS)}.")
    shares = _field_shares(survey.pictures, survey.views)
    return {
        "views": hold_samples(survey.views, survey.cut_times, duration),
        "cuts": expected_cuts(survey.cut_chance, survey.cut_times, duration),
        "field": hold_samples(shares, survey.cut_times, duration),
    }


def hold_samples(samples: np.ndarray, cut_times: np.ndarray, duration: float) -> np.ndarray:
    """Return a sample for each step. One gives way to the next at the likely cut between them."""
    shown = np.searchsorted(cut_times, step_times(steps_in(duration)))
    return samples.astype(np.float32)[shown]


def expected_cuts(cut_chance: np.ndarray, cut_times: np.ndarray, duration: float) -> np.ndarray:
    """Return how many cuts each step can be expected to hold."""
    steps = steps_in(duration)
    holder = np.clip(cut_times / STEP, 0, steps - 1).astype(int)
    return np.bincount(holder, cut_chance, steps).astype(np.float32)


def _field_shares(pictures: np.ndarray, views: np.ndarray) -> np.ndarray:
    """Return the share of each picture that has the long views' colour, or NaN if none is long."""
    long = np.flatnonzero(views[:, LONG] > 0.5)
    if not len(long):
        return np.full(len(pictures), np.nan)
    colour = field_colour(pictures[long[:: 1 + len(long) // FIELD_SAMPLES]])
    return np.array([grass_ratio(picture, colour) for picture in pictures])
