"""The signals that describe a broadcast's edit: `views`, `cuts` and `field`."""

import numpy as np

from edgesport.errors import ArgumentError
from edgesport.kernels import FieldColour, field_colour, grass_mask
from edgesport.results import VIEWS
from edgesport.shots.survey import Survey
from edgesport.signals.grid import STEP, step_times, steps_in

LONG = VIEWS.index("long")
COLOUR_SAMPLES = 200  # pictures from which a colour is learnt, at most
MOST_SHADES = 5
SHADE_HUES = 45.0  # degrees by which a shade's hue may differ from the field's
EXPLAINED = 0.3  # the share of a long view that the known shades should cover
RARE = 0.03  # the share of the long views that is too small to teach a shade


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
    """Return the share of each picture that has the long views' colour, or NaN if none is long.

    Sun, shade and floodlights give one field several shades, so the long views that the shades
    so far do not explain teach another.
    """
    long = unexplained = np.flatnonzero(views[:, LONG] > 0.5)
    if not len(long):
        return np.full(len(pictures), np.nan)
    field = np.zeros(pictures.shape[:3], bool)
    shade = main = _colour_of(pictures, long)
    for _ in range(MOST_SHADES):
        field |= grass_mask(pictures.reshape(-1, *pictures.shape[2:]), shade).reshape(field.shape)
        unexplained = unexplained[field[unexplained].mean(axis=(1, 2)) < EXPLAINED]
        if len(unexplained) <= RARE * len(long):
            break
        shade = _colour_of(pictures, unexplained)
        if not _is_shade_of(shade, main):
            break
    return field.mean(axis=(1, 2))


def _colour_of(pictures: np.ndarray, samples: np.ndarray) -> FieldColour:
    return field_colour(pictures[samples[:: 1 + len(samples) // COLOUR_SAMPLES]])


def _is_shade_of(shade: FieldColour, main: FieldColour) -> bool:
    # A shade that lies within its tolerance of grey would match stands and studios too.
    turn = abs((shade.hue - main.hue + 180) % 360 - 180)
    return turn <= SHADE_HUES and shade.saturation > shade.tolerance
