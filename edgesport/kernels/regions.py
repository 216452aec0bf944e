"""Connected components of a mask."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgesport.kernels.arrays import check_mask
from edgesport.kernels.dispatch import native


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Components:
    """A mask's components, in the reading order of their first pixels, without the background."""

    areas: NDArray[np.int32]
    """Pixels in each: shape (n,)."""
    boxes: NDArray[np.int32]
    """x, y, width and height of each: shape (n, 4)."""

    def __len__(self) -> int:
        return len(self.areas)

    def __repr__(self) -> str:
        return f"Components({len(self)})"


def components(mask: NDArray[np.bool_] | NDArray[np.uint8]) -> Components:
    """Return the 8-connected components of a mask's non-zero pixels."""
    return Components(*native().components(check_mask(mask)))
