"""Find the field in a picture, and the shapes that stand on it."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from edgesport import kernels
from edgesport.kernels import FieldColour
from edgesport.shots.view_inputs import resize, trim_bars

HEIGHT = 180  # pixels; the paper's sizes are for 176 or 180 rows
WIDTHS = (HEIGHT // 2, 3 * HEIGHT)  # the least and the most; any other picture is stretched
SAMPLE_STEP = 4  # pixels between those that show the field's shade
LEAST_SHADE = 0.05  # share of the picture that must be field for its shade to be trusted
SHADE_TOLERANCE = 0.22
LEAST_PATCH = 0.02  # share of the picture; a smaller patch of the field's colour is not field
PLAYER_SHAPES = (1.5, 3.5)  # height over width


@dataclass(frozen=True, slots=True, eq=False)
class Pitch:
    """The field in one picture. Where there is none, the rectangle is the last row."""

    grass: np.ndarray  # which pixels have the field's colour
    rectangle: tuple[slice, slice]  # the rows and columns that bound the field
    shapes: kernels.Components  # all else inside the rectangle, placed from its corner

    def players(self, areas: tuple[int, int]) -> np.ndarray:
        """Return the boxes of shapes with a player's build and an area in this range (eq. 1)."""
        builds = self.shapes.boxes[:, 3] / self.shapes.boxes[:, 2]
        upright = (PLAYER_SHAPES[0] < builds) & (builds < PLAYER_SHAPES[1])
        sized = (areas[0] < self.shapes.areas) & (self.shapes.areas < areas[1])
        return self.shapes.boxes[upright & sized]


def fit(bgr: np.ndarray) -> np.ndarray:
    """Return the picture without black bars, at the height for which sizes are given."""
    picture = trim_bars(kernels.check_bgr(bgr, "The picture"))
    width = round(picture.shape[1] * HEIGHT / picture.shape[0])
    return resize(picture, min(max(width, WIDTHS[0]), WIDTHS[1]), HEIGHT)


def find_pitch(picture: np.ndarray, field: FieldColour) -> Pitch:
    """Find a field of this colour in a picture that has been through `fit`."""
    grass = kernels.grass_mask(picture, _shade(picture, field))
    rectangle = _bounds(grass)
    return Pitch(grass, rectangle, kernels.components(~grass[rectangle]))


def to_hsi(blue: float, green: float, red: float, tolerance: float) -> FieldColour:
    """Return a colour, given levels from 0 to 255."""
    total = blue + green + red
    hue = math.degrees(math.atan2(math.sqrt(3) * (green - blue), 2 * red - green - blue))
    saturation = max(0.0, 1 - 3 * min(blue, green, red) / total) if total else 0.0
    return FieldColour(hue % 360, saturation, min(1.0, total / (3 * 255)), tolerance)


def _shade(picture: np.ndarray, field: FieldColour) -> FieldColour:
    """Return the field's mean colour in this picture, since each camera renders it differently."""
    size = (picture.shape[1] // SAMPLE_STEP, HEIGHT // SAMPLE_STEP)
    sample: np.ndarray = cv2.resize(picture, size, interpolation=cv2.INTER_NEAREST)
    grass = kernels.grass_mask(sample, field)
    if np.count_nonzero(grass) < LEAST_SHADE * grass.size:
        return field
    blue, green, red, _ = cv2.mean(sample, grass.view(np.uint8))
    return to_hsi(blue, green, red, SHADE_TOLERANCE)


def _bounds(grass: np.ndarray) -> tuple[slice, slice]:
    patches = kernels.components(grass)
    boxes = patches.boxes[patches.areas >= LEAST_PATCH * grass.size]
    if not len(boxes):
        return slice(HEIGHT - 1, HEIGHT), slice(0, grass.shape[1])
    left, top = boxes[:, :2].min(0).tolist()
    right, bottom = (boxes[:, :2] + boxes[:, 2:]).max(0).tolist()
    return slice(top, bottom), slice(left, right)
