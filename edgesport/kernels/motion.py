"""Block matching between two small grey pictures."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgesport import _native
from edgesport.kernels.arrays import GreyImage, check_grey, check_integer, check_same_shape
from edgesport.kernels.dispatch import native

BLOCK_SIZE = _native.BLOCK_SIZE


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class BlockMotion:
    """What became of each 8×8 block of the earlier picture. Arrays are (rows, columns, ...)."""

    vectors: NDArray[np.float32]
    """The block's shift as dx, dy, in pixels."""
    error: NDArray[np.float32]
    """Mean absolute difference at the best whole-pixel shift, in grey levels."""
    still_error: NDArray[np.float32]
    """Mean absolute difference with no shift, in grey levels."""
    contrast: NDArray[np.float32]
    """Mean absolute deviation from the block's own mean. A flat block's vector means little."""

    def __repr__(self) -> str:
        rows, columns = self.error.shape
        return f"BlockMotion({rows} rows, {columns} columns)"


def block_motion(previous: GreyImage, current: GreyImage, radius: int = 6) -> BlockMotion:
    """Find each whole block of `previous` in `current`, within `radius` pixels (at most 12).

    Every shift that stays inside the picture is tried, and the shortest wins a tie. A match that
    is not exact is refined to a fraction of a pixel from the shifts on either side.
    """
    previous, current = check_grey(previous, "previous"), check_grey(current, "current")
    check_same_shape(previous, current)
    radius = check_integer(radius, "radius", 0, _native.MAX_SEARCH_RADIUS)
    return BlockMotion(*native().block_motion(previous, current, radius))
