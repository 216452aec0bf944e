from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgesport.highlights.edges import Edges
from edgesport.highlights.scorer import Margin, Pacing, Scores
from edgesport.highlights.selection import select
from edgesport.results import Span
from edgesport.signals.grid import step_times

PACING = Pacing(Margin(1, 4), Margin(2, 6), extent=0.5, longest_moment=10, merge_gap=1, floor=0.1)


def scores(peaks):
    """Two seconds of each score, around its time, in 200 seconds."""
    times = step_times(2000)
    curve = np.max([score * (np.abs(times - time) < 1) for time, score in peaks.items()], axis=0)
    return Scores(curve, {"early": 1.0 * (times < 100), "late": 0.3 * (times >= 100)})


def spans(peaks, edges=None, **options):
    found = select(scores(peaks), PACING, edges or Edges(200), **options)
    return [(round(h.start, 2), round(h.end, 2)) for h in found]


def test_without_a_length_what_stands_out_is_kept_whole():
    assert spans({30: 0.9, 80: 0.3, 150: 0.6}) == [(25, 37), (145, 157)]
    assert spans({80: 0.3}) == []
    assert spans({80: 0.3}, threshold=0.25) == [(75, 87)]


def test_a_growing_length_takes_moments_and_margins_in_order_of_worth():
    peaks = {30: 0.6, 80: 0.2, 150: 0.9, 180: 0.05}
    assert spans(peaks, length=5) == [(148, 153)]
    assert spans(peaks, length=10) == [(28, 33), (148, 153)]
    assert spans(peaks, length=17) == [(28, 33), (145, 157)]
    assert spans(peaks, length=1000) == [(25, 37), (75, 87), (145, 157)]


def test_the_best_moment_is_cut_short_rather_than_lost():
    ((start, end),) = spans({30: 0.9, 80: 0.8}, length=2)
    assert start <= 29.05 < end and end - start == pytest.approx(2)


def test_close_highlights_merge_under_the_better_peak():
    (highlight,) = select(scores({30: 0.6, 42.5: 0.9}), PACING, Edges(200))
    assert (highlight.start, highlight.end, highlight.score) == pytest.approx((25, 49.5, 0.9))
    assert 41.5 <= highlight.peak <= 43.5


def test_a_highlight_ends_on_the_cut_nearest_its_follow_through():
    assert spans({30: 0.9}, Edges(200, cuts=np.array([31.5, 34.0, 38.2, 60.0]))) == [(25, 38.2)]


def test_reasons_are_those_that_hold_or_else_the_strongest():
    found = select(scores({30: 0.9, 150: 0.9}), PACING, Edges(200))
    assert [highlight.reasons for highlight in found] == [("early",), ("late",)]


@settings(derandomize=True, database=None, max_examples=60, deadline=None)
@given(st.integers(0, 1000), st.floats(0.5, 250))
def test_the_padded_reel_never_exceeds_the_length(seed, length):
    rng = np.random.default_rng(seed)
    frames = np.arange(5000) / 25
    edges = Edges(
        200, frames, np.sort(rng.choice(frames, 30)), frames[::50], np.append(frames[::4], 200)
    )
    peaks = dict(zip(rng.uniform(0, 200, 12), rng.uniform(0.2, 1, 12), strict=True))
    found = select(scores(peaks), PACING, edges, length=length)
    written = [edges.written(Span(h.start, h.end)) for h in found]
    assert sum(span.length for span in written) <= length + 1e-5
    assert all(earlier.end <= later.start for earlier, later in pairwise(written))
    assert all(0 <= h.start <= h.peak < h.end <= 200 for h in found)
    assert found or length < 2.5


def test_a_lesser_moment_just_beside_one_that_stands_out_is_part_of_it():
    assert spans({30: 0.9, 36: 0.4, 80: 0.4}) == [(25, 43)]
