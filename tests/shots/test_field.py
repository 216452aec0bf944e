from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgesport import kernels
from edgesport.errors import ArgumentError
from edgesport.models.pack import load_pack
from edgesport.models.session import Session
from edgesport.results import VIEWS
from edgesport.shots.field import FEATURES, field_features, learn_colours, parse_shirts
from tests.pitches import BLUE, CLAY, GRASS, ICE, RED, close_up_off_the_field, crowd, match, view

ALL = {"features": FEATURES}
COLOURS = learn_colours([view(20, 10)])


def measured(picture, colours=COLOURS):
    return dict(zip(FEATURES, field_features(picture, ALL, colours).tolist(), strict=True))


def matches(colour, bgr):
    return kernels.grass_ratio(np.full((1, 1, 3), bgr, np.uint8), colour) == 1


@pytest.fixture(scope="module")
def shipped():
    pack = load_pack("field-svm", "views")
    session = Session(pack)
    assert pack.labels == VIEWS
    return lambda bgr, colours: session.run(field_features(bgr, pack.input, colours)[None])[0][0]


@pytest.mark.parametrize("field", [GRASS, CLAY, ICE])
def test_the_field_is_learnt_though_most_of_the_video_is_not_field(field):
    stands = view(20, 10, field)
    stands[:90] = crowd()[:90]
    colours = learn_colours([stands, stands, crowd()])
    assert matches(colours.field, field)
    assert kernels.grass_ratio(crowd(), colours.field) == 0


def test_both_shirts_are_estimated_from_the_players():
    assert sorted([matches(s, RED), matches(s, BLUE)] for s in COLOURS.shirts) == [
        [False, True],
        [True, False],
    ]


def test_worn_patches_are_not_taken_for_shirts():
    picture = view(20, 10, shirts=[(75, 125, 145)])
    assert measured(picture)["players"] == pytest.approx(np.log1p(10))
    assert learn_colours([picture]).shirts == ()


def test_given_shirts_replace_the_estimate():
    (shirt,) = learn_colours([view(20, 10)], "yellow").shirts
    assert matches(shirt, (20, 200, 210))


def test_no_frames_are_refused():
    with pytest.raises(ArgumentError, match="no frames"):
        learn_colours([])


def test_a_worked_example():
    picture = crowd()
    picture[60:] = GRASS
    picture[80:170, 100:130] = RED
    features = measured(picture)
    expected = {
        "grass_ratio": (120 * 320 - 90 * 30) / (180 * 320),
        "players": 0,
        "vertical_strips": 85 * 30 / (151 * 87),  # Rows 15 to 165, columns 86 to 173.
        "horizontal_strips": (3 / 4 + 1) / 2 * 30 / 320,  # The lower has rows 167 to 171.
        "field_top": 1 / 3,
        "field_bottom": 1,
        "covered": 90 * 30 / (120 * 320),
        "shapes": np.log(2),
        "tallest_shape": 0.5,
        "largest_shape": (90 * 30 / (180 * 320)) ** 0.5,
        "upright_height": 0.5,
        "grass_upper_all": 0,
        "grass_middle_centre": 1 - 40 * 30 / (60 * 160),
        "grass_lower_all": 1 - 50 * 30 / (60 * 320),
        "side_outline": (90 * 8 / (180 * 316)) ** 0.5,
        "top_outline": ((4 * 320 + 8 * 30) / (176 * 320)) ** 0.5,
        "fullest_row": 1,
        "column_spread": np.std([1 / 9] * 30 + [1] * 290),
    }
    assert {name: features[name] for name in expected} == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(
    ("width", "height", "counted"),
    [(6, 15, 1), (3, 7, 1), (15, 39, 1), (3, 6, 0), (15, 41, 0), (10, 14, 0), (4, 15, 0)],
)
def test_a_player_has_the_papers_build_and_size(width, height, counted):
    picture = view(20, 0)
    picture[100 : 100 + height, 50 : 50 + width] = RED
    assert measured(picture)["players"] == pytest.approx(np.log1p(counted))


def test_shapes_and_green_specks_in_the_stands_are_outside_the_rectangle():
    picture = view(20, 0)
    picture[5:35, 50:70] = GRASS
    picture[10:25, 57:63] = RED
    features = measured(picture)
    assert (features["players"], features["field_top"]) == pytest.approx((0, 40 / 180))


def test_the_mask_follows_a_camera_that_renders_the_field_darker():
    picture = np.full((180, 320, 3), (30, 85, 48), np.uint8)
    picture[:, :100] = (20, 57, 32)
    assert kernels.grass_ratio(picture, COLOURS.field) < 0.7
    assert measured(picture)["grass_ratio"] == 1


def test_size_and_black_bars_change_nothing():
    picture = view(20, 10)
    large = cv2.resize(picture, None, fx=4, fy=4, interpolation=cv2.INTER_NEAREST)
    assert measured(large) == measured(picture)
    assert measured(np.pad(picture, ((30, 30), (0, 0), (0, 0)))) == measured(picture)


def test_a_pack_chooses_its_features_and_one_image_gives_its_own_colours():
    picture = view(20, 10, ICE)
    features = field_features(picture, {"features": ["players", "field_bottom"]})
    assert features.dtype == np.float32
    assert features == pytest.approx([np.log1p(10), 1])


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(1, 400), st.integers(1, 400), st.sampled_from([1, 30, 256]))
def test_any_picture_has_finite_features(height, width, levels):
    picture = np.random.default_rng(0).integers(0, levels, (height, width, 3), np.uint8)
    assert np.isfinite([field_features(picture[:, ::-1], ALL, c) for c in (None, COLOURS)]).all()


def test_a_grey_picture_is_refused():
    with pytest.raises(ArgumentError, match="BGR"):
        field_features(np.zeros((9, 9), np.uint8), ALL, COLOURS)


def test_threads_get_the_same_features():
    pictures = [view(10 + seed, 8, seed=seed) for seed in range(40)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(measured, pictures)) == list(map(measured, pictures))


@pytest.mark.parametrize("field", [GRASS, CLAY, ICE])
def test_the_shipped_pack_tells_views_on_any_field(shipped, field):
    frames = match(field)
    colours = learn_colours(picture for _, picture in frames[:3])
    for name, picture in frames:
        chances = shipped(picture, colours)
        assert VIEWS[chances.argmax()] == name
        assert chances.min() >= 0
        assert chances.sum() == pytest.approx(1)


def test_off_the_field_only_a_teams_shirt_makes_a_close_up(shipped):
    colours = learn_colours([view(20, 10)], "red,white")
    views = [VIEWS[shipped(close_up_off_the_field(s), colours).argmax()] for s in (RED, BLUE)]
    assert views == ["close_up", "out_of_field"]


@pytest.mark.parametrize(
    "text",
    ["#c00,#ffffff", "#C00, White", " cc0000;FFF,\n", ["#CC0000", "WHITE"], ("c00", "#fff")],
)
def test_shirts_are_read_in_any_spelling(text):
    red, white = parse_shirts(text)
    assert (red.hue, red.saturation, red.intensity) == pytest.approx((0, 0.75, 0.8 * 204 / 765))
    assert (white.saturation, white.intensity) == pytest.approx((0, 0.8))


@pytest.mark.parametrize(
    ("name", "filmed"),
    [
        ("red", (30, 22, 130)),
        ("blue", (170, 90, 25)),
        ("sky", (160, 130, 80)),
        ("white", [190] * 3),
    ],
)
def test_a_named_shirt_matches_dull_cloth_and_not_grass(name, filmed):
    (shirt,) = parse_shirts(name)
    assert matches(shirt, filmed)
    assert not matches(shirt, GRASS)


def test_a_measured_shirt_is_kept():
    assert parse_shirts(COLOURS.shirts) == COLOURS.shirts


@pytest.mark.parametrize(
    "shirts", ["", ",", "reddish", "red white", "#c0", "#cc00000", "red," * 9, [], [3], 7, b"red"]
)
def test_unclear_shirts_are_refused(shirts):
    with pytest.raises(ArgumentError, match=r"^shirts .*; give "):
        parse_shirts(shirts)
