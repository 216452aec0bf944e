"""Turn a picture into the input of a view pack's graph. Training prepares its frames here too."""

from collections.abc import Mapping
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
    """Resize by halves at most, which aliases little and is quicker than OpenCV's area method."""
    while image.shape[:2] != (height, width):
        rows, columns = image.shape[:2]
        image = cv2.resize(image, (max(width, columns // 2), max(height, rows // 2)))
    return image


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


def grey(bgr: np.ndarray, spec: Mapping[str, Any]) -> np.ndarray:
    """Texture depends on scale, so every picture is brought to one size."""
    return resize(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY), spec["width"], spec["height"])
