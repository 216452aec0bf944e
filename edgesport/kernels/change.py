"""Measures for telling how much two frames differ."""

import numpy as np
from numpy.typing import NDArray

from edgesport.kernels.arrays import (
    BgrImage,
    check_bgr,
    check_grey_or_bgr,
    check_same_shape,
    shares,
)
from edgesport.kernels.dispatch import native


def frame_change(a: NDArray[np.uint8], b: NDArray[np.uint8]) -> float:
    """Return the mean absolute difference, 0 to 1, of two grey or two BGR pictures."""
    a, b = check_grey_or_bgr(a, "a"), check_grey_or_bgr(b, "b")
    check_same_shape(a, b)
    return native().sum_differences(a, b) / (255 * a.size)


def colour_histogram(image: BgrImage) -> NDArray[np.float32]:
    """Return the share of pixels in each of 512 bins: 8 levels a channel, blue slowest."""
    return shares(native().colour_histogram(check_bgr(image)))
