import numpy as np
import pytest

from edgesport.errors import ArgumentError
from edgesport.results import VIEWS
from edgesport.shots.survey import Survey
from edgesport.signals.edit import edit_signals

GRASS, SHADED_GRASS = (40, 150, 60), (50, 85, 55)
ICE, CLAY, STUDIO, GREY = (240, 235, 235), (50, 90, 190), (160, 40, 40), (90, 90, 90)


def picture(colour, share=1.0):
    """Return a picture whose lower part has the colour, under a magenta stand."""
    bgr = np.full((20, 32, 3), (200, 0, 200), np.uint8)
    bgr[20 - round(20 * share) :] = colour
    return bgr


def survey_of(samples, cut_chance=None, cut_times=None):
    """Return a survey of (view, picture) pairs, two seconds apart."""
    times = 2.0 * np.arange(len(samples))
    return Survey(
        frames=np.arange(len(samples)) * 50,
        times=times,
        views=np.eye(4)[[VIEWS.index(view) for view, _ in samples]],
        pictures=np.array([bgr for _, bgr in samples]),
        cut_chance=np.array(cut_chance or [0.0] * (len(samples) - 1)),
        cut_times=np.array(cut_times or times[1:] - 1),
    )


def field_at_samples(samples):
    return edit_signals(survey_of(samples), 2.0 * len(samples))["field"][::20]


def test_views_switch_at_the_likely_cut_which_holds_the_gaps_chance():
    samples = [(view, picture(GRASS)) for view in ("long", "close_up", "out_of_field")]
    signals = edit_signals(survey_of(samples, [0.9, 0.25], [0.52, 3.83]), 5.0)
    assert signals["views"].argmax(axis=1).tolist() == [0] * 5 + [2] * 33 + [3] * 12
    assert np.flatnonzero(signals["cuts"]).tolist() == [5, 38]
    assert signals["cuts"][[5, 38]] == pytest.approx([0.9, 0.25])


def test_a_cut_at_the_very_end_stays_on_the_grid():
    signals = edit_signals(survey_of([("long", picture(GRASS))] * 2, [1.0], [2.0]), 2.0)
    assert signals["cuts"].tolist() == [0] * 19 + [1]


def test_one_sample_fills_the_recording():
    signals = edit_signals(survey_of([("long", picture(GRASS))]), 0.3)
    assert signals["views"].tolist() == [[1, 0, 0, 0]] * 3
    assert signals["cuts"].tolist() == [0] * 3
    assert signals["field"].tolist() == [1] * 3


@pytest.mark.parametrize("colour", [GRASS, ICE, CLAY])
def test_the_field_has_the_colour_of_the_long_views_however_long_the_studio_lasts(colour):
    samples = [("long", picture(colour, 0.8)), ("close_up", picture(colour, 0.25))]
    samples += [("medium", picture(STUDIO))] * 10
    assert field_at_samples(samples) == pytest.approx([0.8, 0.25] + [0] * 10)


def test_the_field_in_other_light_is_still_the_field():
    samples = [("long", picture(GRASS, 0.8))] * 6 + [("long", picture(SHADED_GRASS, 0.7))] * 2
    assert field_at_samples(samples) == pytest.approx([0.8] * 6 + [0.7] * 2)


@pytest.mark.parametrize("colour", [STUDIO, GREY])
def test_an_advert_taken_for_a_long_view_teaches_no_colour(colour):
    samples = [("long", picture(GRASS, 0.8))] * 6 + [("long", picture(colour))] * 2
    assert field_at_samples(samples) == pytest.approx([0.8] * 6 + [0] * 2)


def test_the_field_is_unknown_without_a_long_view():
    assert np.isnan(field_at_samples([("medium", picture(GRASS))] * 3)).all()


def test_a_survey_without_views_is_refused():
    survey = survey_of([("long", picture(GRASS))])
    blind = Survey(survey.frames, survey.times, None, survey.pictures, np.empty(0), np.empty(0))
    with pytest.raises(ArgumentError, match="needs a view model"):
        edit_signals(blind, 1.0)
