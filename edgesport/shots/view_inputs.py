"""Turn a picture into the input of a view pack's graph. Training prepares its frames here too."""

from collections.abc import Callable, Mapping
from typing import Any

import cv2
import numpy as np

BAR_LEVEL = 24  # of 255: the brightest that a black bar gets after compression
LEAST_PICTURE = 0.25  # share of a side that bars leave; less is a dark scene, not a boxed one


def trim_bars(bgr: np.ndarray) -> np.ndarray:
    """Return the picture without letterbox or pillarbox bars, which come in equal pairs."""
    if max(bgr[0, 0].tolist()) > BAR_LEVEL:
        return bgr
    height, width = bgr.shape[:2]
    _, lit = cv2.threshold(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY), BAR_LEVEL, 1, cv2.THRESH_BINARY)
    left, top, lit_width, lit_height = cv2.boundingRect(lit)
    return bgr[_between_bars(top, lit_height, height), _between_bars(left, lit_width, width)]


def _between_bars(start: int, length: int, side: int) -> slice:
    bar = min(start, side - start - length)
    return slice(bar, side - bar) if side - 2 * bar >= LEAST_PICTURE * side else slice(None)


def resize(image: np.ndarray, width: int, height: int) -> np.ndarray:
    """Resize with little aliasing, several times faster than OpenCV's area method at odd ratios."""
    while image.shape[0] >= 2 * height and image.shape[1] >= 2 * width:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    return cv2.resize(image, (width, height))


def pixels(bgr: np.ndarray, spec: Mapping[str, Any]) -> np.ndarray:
    """Return BGR `uint8` pixels at the pack's size. The graph does its own normalising.

    A view is set by people's size against the picture's height. So a pack with `fit_height` is
    given the picture at full height, without bars, and a narrow one is padded, not stretched.
    """
    width, height = spec["width"], spec["height"]
    if not spec["fit_height"]:
        return resize(bgr, width, height)
    picture = trim_bars(bgr)
    fitted = min(width, max(1, round(picture.shape[1] * height / picture.shape[0])))
    left = (width - fitted) // 2
    canvas = np.zeros((height, width, 3), np.uint8)
    canvas[:, left : left + fitted] = resize(picture, fitted, height)
    return canvas


# By a pack's `input["kind"]`. Each takes the picture and that `input`, and returns one sample.
PREPARATIONS: dict[str, Callable[[np.ndarray, Mapping[str, Any]], np.ndarray]] = {
    "pixels": pixels,
}
