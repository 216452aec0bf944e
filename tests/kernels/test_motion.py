import itertools

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgesport.kernels import block_motion
from tests.kernels.cases import every_way, noise, pictures, seeded


def blocks(image, rows, columns):
    return image[: rows * 8, : columns * 8].reshape(rows, 8, columns, 8).astype(float)


def tip(before, best, after):
    worse = np.maximum(before, after)
    usable = (best > 0) & (worse > best)
    return np.divide(before - after, 2 * (worse - best), out=np.zeros_like(best), where=usable)


def reference(previous, current, radius):
    grid = len(previous) // 8, previous.shape[1] // 8
    own = blocks(previous, *grid)
    padded = np.pad(current.astype(float), radius, constant_values=np.nan)
    shifts = sorted(
        itertools.product(range(-radius, radius + 1), repeat=2), key=lambda s: s[0] ** 2 + s[1] ** 2
    )
    costs = np.full((2 * radius + 3, 2 * radius + 3, *grid), np.nan)
    for dx, dy in shifts:
        moved = blocks(padded[radius + dy :, radius + dx :], *grid)
        costs[dx, dy] = np.abs(own - moved).mean(axis=(1, 3))
    vectors = np.array(shifts)[np.nanargmin([costs[shift] for shift in shifts], axis=0)]

    def beside(dx, dy):
        return costs[(vectors[..., 0] + dx, vectors[..., 1] + dy, *np.indices(grid))]

    error = beside(0, 0)
    offsets = [tip(beside(-dx, -dy), error, beside(dx, dy)) for dx, dy in ((1, 0), (0, 1))]
    contrast = np.abs(own - own.mean(axis=(1, 3), keepdims=True)).mean(axis=(1, 3))
    return vectors + np.stack(offsets, axis=-1), error, costs[0, 0], contrast


@seeded
@given(pictures(least=8, tallest=40), st.integers(0, 12))
def test_matches_an_exhaustive_search(previous, radius):
    current = noise(*previous.shape, seed=1, palette=np.unique(previous))
    expected = reference(previous, current, radius)
    for motion in every_way(block_motion, [previous, current], radius):
        found = motion.vectors, motion.error, motion.still_error, motion.contrast
        for values, wanted in zip(found, expected, strict=True):
            assert values.dtype == np.float32
            np.testing.assert_allclose(values, wanted, atol=1e-5)


def test_vectors_point_from_previous_to_current():
    previous = noise(48, 64)
    motion = block_motion(previous, np.roll(previous, (-2, 5), axis=(0, 1)))
    assert (motion.vectors[1:, :-1] == (5, -2)).all()
    assert not motion.error[1:, :-1].any()


def test_finds_a_shift_of_part_of_a_pixel():
    previous = cv2.GaussianBlur(noise(96, 128), (0, 0), 1.2)
    current = cv2.warpAffine(previous, np.array([[1, 0, 2.25], [0, 1, -1.4]]), (128, 96))
    vectors = block_motion(previous, current).vectors
    assert np.median(vectors, axis=(0, 1)) == pytest.approx([2.25, -1.4], abs=0.1)


def test_a_flat_picture_that_brightens_does_not_move():
    flat = np.full((32, 40), 90, np.uint8)
    assert not block_motion(flat, flat + 20).vectors.any()


def test_a_picture_smaller_than_a_block_has_no_blocks():
    assert block_motion(noise(7, 20), noise(7, 20)).vectors.shape == (0, 2, 2)
