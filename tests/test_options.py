import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgesport.errors import ArgumentError
from edgesport.options import parse_length, parse_region, parse_sensitivity, parse_time


@pytest.mark.parametrize(
    "text",
    ["90", " 90 ", "90s", "90 SEC", "1:30", "01:30", "0:01:30", "00:01:30,000", "1m30s", "1m30",
     "1m 30s", "1.5m", "1,5 min", "1.5 Minutes", "0.025h", 90, 90.0],
)  # fmt: skip
def test_ninety_seconds_in_any_spelling(text):
    assert parse_length(text) == pytest.approx(90)


@pytest.mark.parametrize(
    "text", ["", "m", "0", "-3", "3x", "1:75", "1:5", "1h30", "1,500", "nan", math.inf, 0, None]
)
def test_unclear_lengths_are_refused(text):
    with pytest.raises(ArgumentError, match="length is"):
        parse_length(text)


@pytest.mark.parametrize(
    "text", ["1,2,30,40", "1, 2, 30, 40", "1 2 30 40", "(1;2;30;40)", [1, 2, 30, 40]]
)
def test_regions_in_any_spelling(text):
    assert parse_region(text) == (1, 2, 30, 40)


@pytest.mark.parametrize("text", ["1,2,3", "1,2,0,4", "-1,2,3,4", "0.1,0.1,0.5,0.5", "a,b,c,d", 7])
def test_unclear_regions_are_refused(text):
    with pytest.raises(ArgumentError, match="X,Y,W,H"):
        parse_region(text)


def test_higher_sensitivity_lowers_the_threshold():
    assert parse_sensitivity(0.75) == 0.25
    with pytest.raises(ArgumentError, match="from 0 to 1"):
        parse_sensitivity(50)


@settings(derandomize=True, database=None, max_examples=300)
@given(st.text("0123456789.,: hms-e", max_size=12))
def test_any_text_is_a_finite_time_or_none(text):
    seconds = parse_time(text)
    assert seconds is None or 0 <= seconds < math.inf
