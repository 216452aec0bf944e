"""The field's colour and the pixels that have it (Ekin, Tekalp and Mehrotra, 2003)."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgesport._native import ColourRange
from edgesport.errors import ArgumentError
from edgesport.kernels.arrays import BgrImage, check_bgr
from edgesport.kernels.dispatch import native

SAMPLED_PIXELS = 8_000  # of each frame, at least: plenty for finding a histogram's peak
PEAK_SHARE = 0.2  # of a peak's height, above which its neighbours belong to it
BLACK_INTENSITY = 0.08  # below it lie letterbox bars, and hue is noise
GREY_SATURATION = 0.06  # below it hue is noise


@dataclass(frozen=True, slots=True)
class FieldColour:
    """A colour in HSI, and how far from it a pixel may lie by the cylindrical distance."""

    hue: float
    """Degrees: 0 is red, 120 green and 240 blue."""
    saturation: float
    intensity: float
    tolerance: float = 0.2

    def __post_init__(self) -> None:
        for name, most in ("hue", 360), ("saturation", 1), ("intensity", 1), ("tolerance", 3):
            if not 0 <= (value := getattr(self, name)) <= most:
                raise ArgumentError(f"{name} must be from 0 to {most}, not {value!r}.")


def field_colour(frames: BgrImage | Iterable[BgrImage]) -> FieldColour:
    """Return the dominant colour of one picture, or of several taken together.

    Any hue will do, and so will the white of ice. Black is chosen only if there is nothing else.
    """
    single = not isinstance(frames, Iterable) or (
        isinstance(frames, np.ndarray) and frames.ndim < 4
    )
    counts = sum(map(_hsi_counts, [frames] if single else frames))
    if not isinstance(counts, np.ndarray):
        raise ArgumentError("field_colour needs at least one frame, but got none.")
    return _dominant_colour(counts)


def grass_mask(image: BgrImage, field: FieldColour) -> NDArray[np.bool_]:
    """Return which pixels match the field's colour."""
    return native().mask_colour(check_bgr(image), _colour_range(field))


def grass_ratio(image: BgrImage, field: FieldColour) -> float:
    """Return the share of pixels, 0 to 1, that match the field's colour."""
    height, width, _ = (image := check_bgr(image)).shape
    return native().count_colour(image, _colour_range(field)) / (height * width)


def _colour_range(colour: FieldColour) -> ColourRange:
    if not isinstance(colour, FieldColour):
        raise ArgumentError(f"The colour must be a FieldColour, not {type(colour).__name__}.")
    hue = math.radians(colour.hue)
    return ColourRange(hue, colour.saturation, colour.intensity, colour.tolerance)


def _hsi_counts(frame: object) -> NDArray[np.int64]:
    image = check_bgr(frame)
    step = max(1, math.isqrt(image[..., 0].size // SAMPLED_PIXELS))
    return native().hsi_histogram(check_bgr(image[::step, ::step]))


def _dominant_colour(counts: NDArray[np.int64]) -> FieldColour:
    """Take each component's peak among the pixels in the peaks before it.

    The paper takes the three peaks separately, which can pair one thing's hue with another's
    brightness.
    """
    hue_levels = len(counts)
    saturations, intensities = (np.linspace(0, 1, levels) for levels in counts.shape[1:])
    lit = counts * (intensities >= BLACK_INTENSITY)
    counts = lit if lit.any() else counts
    grey = (saturations < GREY_SATURATION)[:, None]
    hues, hue = _peak((counts * ~grey).sum(axis=(1, 2)), circular=True)
    tones = max(counts[hues].sum(axis=0) * ~grey, counts.sum(axis=0) * grey, key=np.sum)
    rows, saturation = _peak(tones.sum(axis=1))
    _, intensity = _peak(tones[rows].sum(axis=0))
    return FieldColour(
        hue * 360 / hue_levels % 360,
        saturation / (len(saturations) - 1),
        intensity / (len(intensities) - 1),
    )


def _peak(counts: NDArray[np.int64], *, circular: bool = False) -> tuple[NDArray[np.intp], float]:
    """Return the bins of the highest peak, and their mean weighted by count."""
    size, top = len(counts), int(counts.argmax())
    first, last = (top - size // 2, top + size // 2 - 1) if circular else (0, size - 1)
    tall = counts > PEAK_SHARE * counts[top]
    low = high = top
    while low > first and tall[(low - 1) % size]:
        low -= 1
    while high < last and tall[(high + 1) % size]:
        high += 1
    bins = np.arange(low, high + 1)
    weights = counts[bins % size]
    return bins % size, float(bins @ weights / max(weights.sum(), 1))
