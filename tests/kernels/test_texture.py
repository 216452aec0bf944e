import numpy as np
import pytest
from hypothesis import example, given
from skimage.feature import local_binary_pattern

from edgesport.kernels import lbp_histogram, ltrp_histogram
from tests.kernels.cases import every_way, noise, pictures, seeded

AROUND = (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1)


def codes(values, test):
    bits = [test(np.roll(values, (-dy, -dx), axis=(0, 1))) for dy, dx in AROUND]
    return np.packbits(bits, axis=0, bitorder="little")[0, 1:-1, 1:-1]


def shares(bins, length):
    return np.bincount(bins.ravel(), minlength=length) / bins.size


def uniform_bins():
    rings = [f"{code:08b}" * 2 for code in range(256)]
    uniform = np.array([ring[:9].count("01") <= 1 for ring in rings])
    return np.where(uniform, uniform.cumsum() - 1, 58)


def tetra_reference(image):
    centre = image[1:, :-1].astype(int)
    across, up = image[1:, 1:] - centre, image[:-1, :-1] - centre
    direction = np.select([(across >= 0) & (up >= 0), up >= 0, across < 0], [0, 1, 2], 3)
    magnitude = across**2 + up**2
    fold = uniform_bins()
    bins = [12 * 59 + fold[codes(magnitude, lambda other: other >= magnitude)]]
    for turn in 1, 2, 3:
        marked = codes(direction, ((direction + turn) % 4).__eq__)
        bins.append((3 * direction[1:-1, 1:-1] + turn - 1) * 59 + fold[marked])
    return shares(np.array(bins), 767)


@seeded
@given(pictures(least=3))
@example(noise(4, 4101))
def test_lbp_agrees_with_numpy(image):
    expected = shares(codes(image, lambda other: other >= image), 256)
    for result in every_way(lbp_histogram, [image]):
        np.testing.assert_allclose(result, expected, rtol=1e-6)


def test_lbp_agrees_with_scikit_image():
    # Its circle passes through the side neighbours at radius 1 and the corners at radius √2.
    image = noise(50, 77)
    sides = local_binary_pattern(image, 8, 1).astype(int) & 0b01010101
    corners = local_binary_pattern(image, 8, np.sqrt(2)).astype(int) & 0b10101010
    expected = shares((sides | corners)[1:-1, 1:-1], 256)
    np.testing.assert_allclose(lbp_histogram(image), expected, rtol=1e-6)


@seeded
@given(pictures(least=4))
@example(noise(5, 4101))
def test_ltrp_agrees_with_numpy(image):
    expected = tetra_reference(image)
    for result in every_way(ltrp_histogram, [image]):
        np.testing.assert_allclose(result, expected, rtol=1e-6)


@pytest.mark.parametrize(("across", "up", "quadrant"), [(1, 1, 0), (-1, 1, 1), (-1, -1, 2)])
def test_a_ramp_has_one_direction_and_one_magnitude(across, up, quadrant):
    y, x = np.indices((10, 10))
    patterns = ltrp_histogram((100 + across * x - up * y).astype(np.uint8)).reshape(13, 59)
    assert (patterns[3 * quadrant : 3 * quadrant + 3, 0] == 0.25).all()
    assert patterns[12, 57] == 0.25
