import re

import numpy as np
import pytest

from edgesport import kernels
from edgesport.errors import ArgumentError
from edgesport.kernels.dispatch import native
from tests.kernels.cases import noise

GREY, BGR = noise(9, 11), noise(9, 11, 3)
FIELD = kernels.FieldColour(90, 0.4, 0.4)
CALLS = {
    "shrink": (lambda image: kernels.shrink(image, 2, 2), GREY),
    "block_motion": (lambda image: kernels.block_motion(GREY, image), GREY),
    "frame_change": (lambda image: kernels.frame_change(image, BGR), BGR),
    "colour_histogram": (kernels.colour_histogram, BGR),
    "field_colour": (kernels.field_colour, BGR),
    "grass_mask": (lambda image: kernels.grass_mask(image, FIELD), BGR),
    "grass_ratio": (lambda image: kernels.grass_ratio(image, FIELD), BGR),
    "strip_shares": (lambda image: kernels.strip_shares(image, [FIELD]), BGR),
    "components": (kernels.components, GREY),
    "lbp_histogram": (kernels.lbp_histogram, GREY),
    "ltrp_histogram": (kernels.ltrp_histogram, GREY),
}


@pytest.mark.parametrize(("call", "good"), CALLS.values(), ids=CALLS)
def test_a_wrong_picture_is_refused_by_name(call, good):
    wrong = {
        "NoneType": None,
        "not str": "frame.png",
        "float32": good.astype(np.float32),
        "(9, 11, 4)": noise(9, 11, 4),
        "(5,)": noise(5),
        "(0, 11": good[:0],
        "(9, 11": BGR if good is GREY else GREY,
        "(40000, 40000": np.broadcast_to(good[:1, :1], (40_000, 40_000, *good.shape[2:])),
    }
    for named, image in wrong.items():
        with pytest.raises(ArgumentError, match=re.escape(named)):
            call(image)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kernels.shrink(GREY, 0, 1), "factor_x .* 1 to 64, not 0"),
        (lambda: kernels.shrink(GREY, 1, 65), "factor_y .* 1 to 64, not 65"),
        (lambda: kernels.shrink(GREY, 2.5, 1), "integer"),
        (lambda: kernels.block_motion(GREY, GREY, 13), "0 to 12, not 13"),
        (lambda: kernels.block_motion(GREY, GREY.T), "one shape"),
        (lambda: kernels.lbp_histogram(GREY[:2]), "at least 3"),
        (lambda: kernels.ltrp_histogram(GREY[:, :3]), "at least 4"),
        (lambda: kernels.field_colour([]), "at least one frame"),
        (lambda: kernels.grass_ratio(BGR, (0, 255, 0)), "FieldColour, not tuple"),
        (lambda: kernels.strip_shares(BGR, FIELD), "list of FieldColour"),
        (lambda: kernels.FieldColour(90, 128, 0.5), "saturation .* 0 to 1"),
        (lambda: kernels.FieldColour(np.nan, 0, 0), "hue"),
    ],
)
def test_a_wrong_setting_is_refused(call, message):
    with pytest.raises(ArgumentError, match=message):
        call()


def test_cropped_and_upside_down_pictures_are_not_copied():
    assert np.shares_memory(kernels.check_bgr(BGR[::-2, 2:7]), BGR)


@pytest.mark.parametrize(
    "call",
    [
        lambda: native().lbp_histogram(GREY[:, ::-1]),
        lambda: native().colour_histogram(BGR[..., ::-1]),
        lambda: native().sum_differences(GREY, GREY[:3]),
        lambda: native().shrink(GREY, 0, 1),
        lambda: native().block_motion(GREY, GREY, 99),
    ],
)
def test_the_extension_itself_refuses_what_would_be_unsafe(call):
    with pytest.raises(ValueError, match="native kernel"):
        call()
