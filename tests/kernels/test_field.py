import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgesport.kernels import FieldColour, field_colour, grass_mask, grass_ratio
from edgesport.kernels.dispatch import native
from tests.kernels.cases import every_way, noise, pictures, seeded

SURFACES = {
    "grass": (50, 140, 80),
    "clay": (60, 100, 190),
    "red mat": (52, 50, 180),
    "blue court": (170, 100, 50),
    "ice": (232, 230, 229),
}
colours = st.builds(
    FieldColour, st.floats(0, 360), st.floats(0, 1), st.floats(0, 1), st.floats(0.05, 1)
)


def hsi(image):
    """Convert by the textbook's formulae, with hue in radians."""
    blue, green, red = np.moveaxis(image.astype(float), -1, 0)
    mean = (blue + green + red) / 3
    chroma = np.sqrt((red - green) ** 2 + (red - blue) * (green - blue))
    cosine = np.divide(red - (green + blue) / 2, chroma, out=np.ones_like(mean), where=chroma > 0)
    hue = np.where(blue > green, 2 * np.pi - np.arccos(cosine), np.arccos(cosine))
    saturation = 1 - np.divide(image.min(axis=-1), mean, out=np.ones_like(mean), where=mean > 0)
    return hue, saturation, mean / 255


def distance(image, colour):
    hue, saturation, intensity = hsi(image)
    across = saturation * np.exp(1j * hue) - colour.saturation * np.exp(1j * np.radians(colour.hue))
    return np.hypot(np.abs(across), intensity - colour.intensity)


def assert_matches_by_distance(image, colour):
    margin = distance(image, colour) - colour.tolerance
    clear = np.abs(margin) > 1e-5
    first = grass_mask(image, colour)
    np.testing.assert_array_equal(first[clear], margin[clear] < 0)
    for mask in every_way(grass_mask, [image], colour):
        np.testing.assert_array_equal(mask, first, strict=True)
    assert set(every_way(grass_ratio, [image], colour)) == {first.mean()}


def scene(surface, rows=54, seed=0):
    """Draw a crowd of every colour, with `rows` of 90 rows of a grainy surface below it."""
    image = noise(90, 160, 3, seed=seed)
    image[90 - rows :] = np.array(surface) + noise(rows, 160, 3, palette=range(9)) - 4
    return image


@seeded
@given(pictures(3), colours)
def test_mask_and_ratio_follow_the_cylindrical_distance(image, colour):
    assert_matches_by_distance(image, colour)


@pytest.mark.parametrize(
    "colour", [FieldColour(90, 0.4, 0.4), FieldColour(0, 0, 0), FieldColour(200, 0.1, 0.9)]
)
def test_the_distance_holds_across_the_colour_cube(colour):
    levels = np.r_[0:4, 5:256:10].astype(np.uint8)
    cube = np.stack(np.meshgrid(levels, levels, levels), axis=-1)
    assert_matches_by_distance(cube.reshape(len(levels), -1, 3), colour)


@seeded
@given(pictures(3))
def test_hsi_counts_agree_with_numpy(image):
    hue, saturation, intensity = hsi(image)
    scaled = hue / (2 * np.pi) * 64, saturation * 31, intensity * 31
    levels = tuple(np.floor(values + 0.5 + 1e-9).astype(int) % 64 for values in scaled)
    expected = np.zeros((64, 32, 32), int)
    np.add.at(expected, levels, 1)
    for counts in every_way(lambda i: native().hsi_histogram(np.ascontiguousarray(i)), [image]):
        assert np.array_equal(counts, expected)


@pytest.mark.parametrize("surface", SURFACES.values(), ids=SURFACES)
def test_learns_a_field_of_any_colour(surface):
    image = scene(surface)
    (field,) = set(every_way(field_colour, [image]))
    assert distance(np.array([surface]), field) < 0.03
    mask = grass_mask(image, field)
    assert mask[36:].all()
    assert mask[:36].mean() < 0.1


def test_letterbox_bars_are_not_the_field():
    image = np.pad(scene(SURFACES["grass"]), [(90, 90), (0, 0), (0, 0)])
    assert distance(np.array([SURFACES["grass"]]), field_colour(image)) < 0.03


def test_a_black_picture_matches_its_own_colour():
    black = np.zeros((9, 9, 3), np.uint8)
    assert grass_ratio(black, field_colour(black)) == 1


@pytest.mark.parametrize("container", [list, iter, np.array])
def test_several_frames_outvote_an_advert(container):
    frames = [scene(SURFACES["blue court"], 90)]
    frames += [scene(SURFACES["grass"], seed=seed) for seed in range(3)]
    assert distance(np.array([SURFACES["grass"]]), field_colour(container(frames))) < 0.03
