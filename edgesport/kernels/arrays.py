"""Checks on the kernels' arguments. Pictures come back with packed rows, copied only if need be."""

from numbers import Integral
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from edgesport._native import MAX_PIXELS
from edgesport.errors import ArgumentError

BgrImage: TypeAlias = NDArray[np.uint8]
GreyImage: TypeAlias = NDArray[np.uint8]


def check_grey(image: object, name: str = "image") -> GreyImage:
    """Return a non-empty 2-D uint8 array with packed rows, or raise ArgumentError."""
    return _checked(image, name, (), "a uint8 array of shape (height, width)")


def check_bgr(image: object, name: str = "image") -> BgrImage:
    """Return a non-empty three-channel uint8 array with packed rows, or raise ArgumentError."""
    return _checked(image, name, (3,), "a uint8 BGR array of shape (height, width, 3)")


def check_grey_or_bgr(image: object, name: str) -> NDArray[np.uint8]:
    channels = (3,) if getattr(image, "ndim", 0) == 3 else ()
    allowed = "a uint8 array of shape (height, width) or (height, width, 3)"
    return _checked(image, name, channels, allowed)


def check_mask(mask: object) -> NDArray[np.uint8]:
    allowed = "a bool or uint8 array of shape (height, width)"
    if isinstance(mask, np.ndarray) and mask.dtype == np.bool_ and mask.ndim == 2:
        mask = mask.view(np.uint8)
    return _checked(mask, "mask", (), allowed)


def check_same_shape(a: NDArray, b: NDArray) -> None:
    if a.shape != b.shape:
        raise ArgumentError(f"The pictures must have one shape, not {a.shape} and {b.shape}.")


def check_integer(value: object, name: str, least: int, most: int) -> int:
    if not (isinstance(value, Integral) and least <= int(value) <= most):
        raise ArgumentError(f"{name} must be an integer from {least} to {most}, not {value!r}.")
    return int(value)


def shares(counts: NDArray[np.int64]) -> NDArray[np.float32]:
    """Return a histogram's counts scaled to sum to 1."""
    return (counts / counts.sum()).astype(np.float32)


def _checked(image: object, name: str, channels: tuple[int, ...], allowed: str) -> NDArray:
    if not isinstance(image, np.ndarray):
        raise ArgumentError(f"{name} must be {allowed}, not {type(image).__name__}.")
    if image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] != channels:
        raise ArgumentError(f"{name} must be {allowed}, not {image.dtype} of shape {image.shape}.")
    if not 0 < image.shape[0] * image.shape[1] <= MAX_PIXELS:
        raise ArgumentError(f"{name} must have 1 to {MAX_PIXELS:,} pixels, not {image.shape}.")
    return image if image.strides[1:] == (*channels, 1) else np.ascontiguousarray(image)
