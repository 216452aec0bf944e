import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgesport.kernels import shrink
from tests.kernels.cases import PALETTES, every_way, noise, pictures, seeded


def assert_box_means(plane, across, down):
    height, width = len(plane) // down, plane.shape[1] // across
    boxes = plane[: height * down, : width * across].reshape(height, down, width, across)
    expected = np.floor(boxes.mean(axis=(1, 3)) + 0.5).astype(np.uint8)
    for result in every_way(shrink, [plane], across, down):
        np.testing.assert_array_equal(result, expected, strict=True)


@seeded
@given(pictures(), st.integers(1, 9), st.integers(1, 9))
def test_gives_rounded_box_means(plane, across, down):
    assert_box_means(plane, across, down)


@pytest.mark.parametrize("palette", PALETTES)
@pytest.mark.parametrize("factors", [(1, 1), (1, 64), (64, 1), (16, 16), (6, 43), (64, 64)])
def test_large_boxes_and_wide_planes(factors, palette):
    assert_box_means(noise(factors[1] + 1, 4163, palette=palette), *factors)


@pytest.mark.parametrize("factors", [(5, 5), (7, 7), (6, 43), (63, 61)])
def test_rounds_rightly_on_both_sides_of_every_half(factors):
    area = factors[0] * factors[1]
    raised = [np.arange(area) < count for count in ((area - 1) // 2, (area + 1) // 2)]
    boxes = [(level + r).reshape(factors[::-1]) for level in range(255) for r in raised]
    assert_box_means(np.hstack(boxes).astype(np.uint8), *factors)


def test_agrees_with_opencv():
    plane = noise(180, 320)
    expected = cv2.resize(plane, (64, 36), interpolation=cv2.INTER_AREA)
    np.testing.assert_array_equal(shrink(plane, 5, 5), expected)


def test_takes_a_read_only_plane_whose_rows_share_memory():
    row = noise(70)
    assert (shrink(np.broadcast_to(row, (8, 70)), 1, 4) == row).all()
