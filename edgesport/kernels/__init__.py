"""Per-pixel work in C++, on the widest instructions that the processor has."""

from edgesport.kernels.arrays import BgrImage, GreyImage, check_bgr, check_grey
from edgesport.kernels.change import colour_histogram, frame_change
from edgesport.kernels.dispatch import active_variant, use_variant, variants
from edgesport.kernels.field import FieldColour, field_colour, grass_mask, grass_ratio
from edgesport.kernels.motion import BLOCK_SIZE, BlockMotion, block_motion
from edgesport.kernels.scale import shrink

__all__ = [
    "BLOCK_SIZE",
    "BgrImage",
    "BlockMotion",
    "FieldColour",
    "GreyImage",
    "active_variant",
    "block_motion",
    "check_bgr",
    "check_grey",
    "colour_histogram",
    "field_colour",
    "frame_change",
    "grass_mask",
    "grass_ratio",
    "shrink",
    "use_variant",
    "variants",
]
