"""Shrinking a video plane by whole factors."""

from edgesport._native import MAX_SHRINK_FACTOR
from edgesport.kernels.arrays import GreyImage, check_grey, check_integer
from edgesport.kernels.dispatch import native


def shrink(plane: GreyImage, factor_x: int, factor_y: int) -> GreyImage:
    """Return the rounded mean of each box of `factor_x` by `factor_y` pixels, each 1 to 64.

    Columns and rows that do not fill a box are dropped.
    """
    return native().shrink(
        check_grey(plane, "plane"),
        check_integer(factor_x, "factor_x", 1, MAX_SHRINK_FACTOR),
        check_integer(factor_y, "factor_y", 1, MAX_SHRINK_FACTOR),
    )
