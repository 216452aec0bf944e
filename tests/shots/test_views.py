import json
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import onnx.parser
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage import data

from edgesport.errors import ArgumentError, PackError
from edgesport.models.pack import write_pack
from edgesport.results import VIEWS
from edgesport.shots.view_inputs import pixels, resize, trim_bars
from edgesport.shots.views import ViewClassifier

SPEC = {"kind": "pixels", "width": 32, "height": 18, "fit_height": True}
MEAN_COLOUR = """
    <ir_version: 8, opset_import: ["": 17]>
    colours (uint8[1, 18, 32, 3] pixels) => (float[1, 3] shares) {
        levels = Cast <to = 1> (pixels)
        means = ReduceMean <axes = [1, 2], keepdims = 0> (levels)
        shares = LpNormalization <p = 1> (means)
    }
"""


def colour_pack(folder, labels=("blue", "green", "red"), **changes):
    graph = onnx.parser.parse_model(MEAN_COLOUR).SerializeToString()
    return write_pack(
        folder,
        name="colours",
        task="views",
        labels=labels,
        graphs={"float": graph},
        input=SPEC | changes,
        training={},
        results={},
    ).folder


def noise(height, width, seed=0):
    return np.random.default_rng(seed).integers(64, 256, (height, width, 3), np.uint8)


def far_pitch():
    """Striped grass, its lines, a strip of crowd, and players a fourteenth of the height tall."""
    random = np.random.default_rng(1)
    picture = np.full((720, 1280, 3), (50, 130, 75), np.uint8)
    picture[:, np.arange(1280) // 128 % 2 == 0] = (58, 142, 85)
    picture[:100] = cv2.resize(noise(20, 256) // 2, (1280, 100))
    cv2.line(picture, (640, 100), (640, 720), (220, 230, 220), 3)
    cv2.ellipse(picture, (640, 380), (240, 80), 0, 0, 360, (220, 230, 220), 3)
    for index, (x, y) in enumerate(random.integers((60, 140), (1220, 640), (16, 2)).tolist()):
        shirt = (30, 30, 210) if index % 2 else (240, 240, 240)
        cv2.circle(picture, (x, y), 4, (110, 140, 190), -1)
        cv2.rectangle(picture, (x - 6, y + 4), (x + 6, y + 24), shirt, -1)
        for side in (-1, 1):
            cv2.line(picture, (x + 3 * side, y + 24), (x + 8 * side, y + 46), (40, 30, 30), 4)
    return picture


def face():
    return np.ascontiguousarray(data.astronaut()[:300, :, ::-1])


def title_card():
    picture = np.full((360, 640, 3), (110, 40, 20), np.uint8)
    return cv2.putText(picture, "HALF TIME", (130, 200), 0, 2.2, (255, 255, 255), 5)


@pytest.fixture(scope="module")
def default():
    return ViewClassifier()


def test_a_pack_of_ones_own_gives_its_own_labels(tmp_path):
    classifier = ViewClassifier(colour_pack(tmp_path))
    picture = np.full((90, 160, 3), (20, 60, 120), np.uint8)
    assert classifier.labels == ("blue", "green", "red")
    assert classifier.probabilities(picture) == pytest.approx([0.1, 0.3, 0.6])
    label = classifier.classify(picture)
    assert (label.view, label.confidence) == ("red", pytest.approx(0.6))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"kind": "sound"}, "kind sound"),
        ({"width": 64}, "check its input"),
        ({"height": None}, "check its input"),
        ({"labels": ("blue", "green")}, "2 labels"),
    ],
)
def test_a_pack_at_odds_with_its_graph_is_refused_on_loading(tmp_path, changes, message):
    with pytest.raises(PackError, match=message):
        ViewClassifier(colour_pack(tmp_path, **changes))


@pytest.mark.parametrize(
    "picture",
    [
        None,
        "frame.jpg",
        np.zeros((18, 32), np.uint8),
        np.zeros((18, 32, 4), np.uint8),
        np.zeros((18, 32, 3), np.float32),
        np.zeros((0, 32, 3), np.uint8),
    ],
)
def test_a_wrong_array_is_refused(tmp_path, picture):
    with pytest.raises(ArgumentError, match="The picture must"):
        ViewClassifier(colour_pack(tmp_path)).classify(picture)


@pytest.mark.parametrize("bars", [(30, 0), (0, 45), (12, 20)])
def test_black_bars_are_trimmed(bars):
    picture = noise(90, 120)
    boxed = np.pad(picture, [(bars[0],) * 2, (bars[1],) * 2, (0, 0)], constant_values=16)
    assert np.array_equal(trim_bars(boxed), picture)


def test_a_night_sky_or_a_lone_light_is_not_taken_for_bars():
    night = noise(90, 160)
    night[:40] = 0
    light = np.zeros((90, 160, 3), np.uint8)
    light[40:50, 75:85] = 255
    for picture in (night, light, np.zeros_like(light)):
        assert trim_bars(picture).shape == picture.shape


def test_a_portrait_picture_keeps_its_shape_between_bars():
    prepared = pixels(np.full((180, 100, 3), 200, np.uint8), SPEC)
    assert prepared[9, :, 0].tolist() == [0] * 11 + [200] * 10 + [0] * 11
    assert (prepared == prepared[0]).all()


def test_a_large_picture_is_averaged_not_sampled():
    picture = noise(720, 1280)
    averaged = cv2.resize(picture, (160, 90), interpolation=cv2.INTER_AREA)
    assert np.abs(resize(picture, 160, 90).astype(int) - averaged).max() <= 2


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(1, 500), st.integers(1, 500), st.sampled_from([1, -1, 2]))
def test_any_size_and_stride_gives_probabilities(default, height, width, stride):
    picture = noise(height, width)[::stride, ::stride]
    shares = default.probabilities(picture)
    assert (shares.dtype, shares.shape) == (np.float32, (len(VIEWS),))
    assert shares.sum() == pytest.approx(1, abs=1e-5)
    assert np.array_equal(shares, default.probabilities(picture.copy()))


@pytest.mark.parametrize(
    ("draw", "view"), [(far_pitch, "long"), (face, "close_up"), (title_card, "out_of_field")]
)
def test_the_default_model_knows_plain_cases_however_they_are_framed(default, draw, view):
    picture = draw()
    height, width = picture.shape[:2]
    portrait = picture[:, width // 2 - height * 9 // 32 : width // 2 + height * 9 // 32]
    letterboxed = np.pad(picture, [(height // 4,) * 2, (0, 0), (0, 0)])
    assert [default.classify(p).view for p in (picture, portrait, letterboxed)] == [view] * 3


def test_the_field_pack_runs_on_a_single_picture():
    assert ViewClassifier("field-svm").classify(far_pitch()).view == "long"


def test_the_default_pack_is_int8_and_says_what_it_learnt_from(default):
    manifest = json.loads((default.pack.folder / "pack.json").read_text())
    assert default.labels == VIEWS
    assert list(manifest["graphs"]) == ["int8"]
    assert "model-labelled" in manifest["training"]["data"]


def test_threads_that_share_a_classifier_get_their_own_answers(default):
    pictures = [far_pitch(), face(), title_card(), noise(320, 180)] * 10
    alone = [default.probabilities(picture) for picture in pictures]
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(default.probabilities, pictures)), alone)
