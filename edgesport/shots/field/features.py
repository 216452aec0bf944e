"""Measure a picture: the paper's features, and more of the same mask and shapes."""

import math
from collections.abc import Mapping
from statistics import fmean
from typing import Any

import numpy as np

from edgesport import kernels
from edgesport.shots.field.colours import Colours, learn_colours
from edgesport.shots.field.pitch import HEIGHT, Pitch, find_pitch, fit

KIND = "field"  # a pack's `input["kind"]`
PLAYER_AREAS = (20, 600)  # pixels, in a long view
OUTLINE_STEP = 4  # pixels; it counts the outline of a broad shape for more than that of a line

FEATURES = (
    *("grass_ratio", "players", "vertical_strips", "horizontal_strips"),
    *("field_top", "field_bottom", "covered"),
    *("shapes", "tallest_shape", "largest_shape", "upright_height"),
    *(f"grass_{row}_{part}" for row in ("upper", "middle", "lower") for part in ("all", "centre")),
    *("side_outline", "top_outline", "fullest_row", "column_spread"),
)


def field_features(
    bgr: np.ndarray, settings: Mapping[str, Any], colours: Colours | None = None
) -> np.ndarray:
    """Return the `FEATURES` that a pack's `input` lists under "features", as float32.

    Without a video's `colours`, they are learnt from this picture. Any thread may call this.
    """
    picture = fit(bgr)
    colours = colours or learn_colours([picture])
    pitch = find_pitch(picture, colours.field)
    strips = kernels.strip_shares(picture, colours.shirts)
    values = (
        _share(pitch.grass),
        # Equations 2 to 4. The count is a logarithm, or its long tail would swamp a cubic kernel.
        math.log1p(len(pitch.players(PLAYER_AREAS))),
        max(strips.vertical),
        fmean(strips.horizontal),
        *_rectangle(pitch),
        *_shapes(pitch),
        *_layout(pitch.grass),
        *_outline(pitch.grass),
    )
    named = dict(zip(FEATURES, values, strict=True))
    return np.array([named[name] for name in settings["features"]], np.float32)


def _rectangle(pitch: Pitch) -> tuple[float, ...]:
    rows, _ = pitch.rectangle
    return rows.start / HEIGHT, rows.stop / HEIGHT, 1 - _share(pitch.grass[pitch.rectangle])


def _shapes(pitch: Pitch) -> tuple[float, ...]:
    """A view is set by the players' size, which their count alone does not give."""
    areas, (widths, heights) = pitch.shapes.areas, pitch.shapes.boxes.T[2:]
    weights = areas * ((heights > widths) & (areas > PLAYER_AREAS[0]))
    return (
        math.log1p(len(areas)),
        heights.max(initial=0) / HEIGHT,
        math.sqrt(areas.max(initial=0) / pitch.grass.size),
        weights @ heights / max(weights.sum(), 1) / HEIGHT,
    )


def _layout(grass: np.ndarray) -> list[float]:
    margin = grass.shape[1] // 4
    thirds = grass.reshape(3, HEIGHT // 3, -1)
    return [_share(part) for third in thirds for part in (third, third[:, margin:-margin])]


def _outline(grass: np.ndarray) -> tuple[float, ...]:
    counts = grass.view(np.uint8)
    return (
        math.sqrt(_share(grass[:, OUTLINE_STEP:] != grass[:, :-OUTLINE_STEP])),
        math.sqrt(_share(grass[OUTLINE_STEP:] != grass[:-OUTLINE_STEP])),
        counts.sum(1, np.uint16).max() / grass.shape[1],
        counts[HEIGHT // 2 :].sum(0, np.uint8).std() / (HEIGHT // 2),
    )


def _share(mask: np.ndarray) -> float:
    return int(np.count_nonzero(mask)) / mask.size
