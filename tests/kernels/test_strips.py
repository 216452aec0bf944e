import numpy as np
import pytest
from hypothesis import given

from edgesport.kernels import FieldColour, StripShares, strip_shares
from tests.kernels.cases import every_way, pictures, seeded

RED, BLUE = FieldColour(0, 1, 1 / 3), FieldColour(240, 1, 1 / 3)


def pitch():
    # The middle rectangle is rows 8 to 92 and columns 10 to 110, in strips from 10, 32, 55 and 78.
    return np.full((100, 120, 3), (40, 150, 60), np.uint8)


def test_a_shirt_where_two_strips_overlap_counts_in_both():
    image = pitch()
    image[8:50, 55:65] = 0, 0, 255
    for shares in every_way(strip_shares, [image], [RED, BLUE]):
        assert shares.vertical == pytest.approx([0, 5 / 33, 5 / 33, 0])
        assert shares.horizontal == (0, 0)


def test_horizontal_strips_count_either_team_once():
    image = pitch()
    image[93:95, :30] = 0, 0, 255
    image[86:88, :60] = 255, 0, 0
    assert strip_shares(image, [RED, BLUE, BLUE]).horizontal == (0.25, 0.5)
    assert strip_shares(image, [RED]).horizontal == (0.25, 0)


@seeded
@given(pictures(3))
def test_no_strip_is_empty_in_a_picture_of_any_size(image):
    anything = FieldColour(0, 0, 0, tolerance=3)
    assert strip_shares(image, [anything]) == StripShares((1, 1, 1, 1), (1, 1))
