import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.measure import label, regionprops

from edgesport.kernels import components
from tests.kernels.cases import every_way, noise, pictures, seeded


def table(found):
    return np.c_[found.boxes, found.areas].tolist()


def assert_agrees_with_opencv(mask):
    statistics = cv2.connectedComponentsWithStats((mask != 0).astype(np.uint8), connectivity=8)[2]
    expected = sorted(statistics[1:].tolist())
    for found in every_way(components, [mask]):
        assert sorted(table(found)) == expected


@seeded
@given(pictures(tallest=40), st.integers(0, 255))
def test_agrees_with_opencv(levels, threshold):
    assert_agrees_with_opencv(levels > threshold)
    assert_agrees_with_opencv(levels * (levels < threshold))


def test_order_is_that_of_scikit_image():
    mask = noise(60, 131) < 90
    regions = [(*region.bbox, region.area) for region in regionprops(label(mask, connectivity=2))]
    expected = [[x, y, right - x, bottom - y, area] for y, x, bottom, right, area in regions]
    assert table(components(mask)) == expected


@pytest.mark.parametrize("width", [1, 2, 63, 64, 65, 129])
@pytest.mark.parametrize(
    "pattern",
    [
        lambda y, x: (y % 2 == 0) & (x % 2 == 0),
        lambda y, x: (x + y) % 2 == 0,
        lambda y, x: (x % 2 == 0) | (y == y.max()),
        lambda y, x: x >= 0,
    ],
    ids=["most components", "chequers", "comb", "full"],
)
def test_extreme_masks(pattern, width):
    assert_agrees_with_opencv(pattern(*np.indices((9, width))))


def test_an_empty_mask_has_no_components():
    found = components(np.zeros((5, 7), bool))
    assert (len(found), found.areas.shape, found.boxes.shape) == (0, (0,), (0, 4))
