import numpy as np
import pytest

from edgesport.media.recording import Recording
from edgesport.results import Span
from edgesport.shots import survey as surveying
from edgesport.shots.survey import survey
from edgesport.shots.views import ViewClassifier
from tests.shots.edits import RATE, edit, film

CUTS, COUNT = [170, 500, 630], 900


@pytest.fixture(autouse=True)
def as_if_long(monkeypatch):
    monkeypatch.setattr(surveying, "DENSE_PIXELS", 0)


@pytest.fixture(scope="module")
def frames():
    return edit(CUTS, COUNT)


@pytest.fixture(scope="module")
def recording(frames, tmp_path_factory):
    return Recording(film(tmp_path_factory.mktemp("survey") / "edit.mp4", frames))


def holds_cut(samples):
    return np.diff(np.searchsorted(CUTS, samples.frames, "right")) > 0


@pytest.mark.parametrize("thorough", [False, True])
def test_the_gaps_with_cuts_stand_out_and_sizes_place_them(recording, thorough):
    samples = survey(recording, None, threads=2, thorough=thorough)
    assert np.array_equal(samples.cut_chance > 0.2, holds_cut(samples))
    assert samples.cut_times[holds_cut(samples)] * RATE == pytest.approx(CUTS, abs=2)
    assert np.all(samples.times[:-1] < samples.cut_times)
    assert np.all(samples.cut_times <= samples.times[1:])


def test_keyframes_are_left_out_where_a_shot_goes_on(recording):
    samples = survey(recording, None, threads=1)
    assert set(samples.frames) < set(recording.keyframes)
    assert np.diff(samples.times).max() <= 6.1
    thorough = survey(recording, None, threads=1, thorough=True)
    assert thorough.frames.tolist() == [*recording.keyframes, COUNT - 1]


def test_no_keyframe_is_left_out_when_sizes_are_held_level(recording, monkeypatch):
    level = np.where(np.arange(COUNT) % 50, 1000, 5000)
    monkeypatch.setattr(recording, "sizes", level)
    samples = survey(recording, None, threads=1)
    assert np.array_equal(samples.frames, recording.keyframes)
    assert np.array_equal(samples.cut_chance > 0.5, holds_cut(samples))


@pytest.mark.parametrize("gop", [1, COUNT])
def test_any_keyframe_interval_gives_a_sample_every_few_seconds(frames, tmp_path, gop):
    samples = survey(Recording(film(tmp_path / "a.mp4", frames, gop=gop)), None, threads=2)
    assert 1.5 < np.diff(samples.times).min() <= np.diff(samples.times).max() < 3.2
    assert np.all(samples.cut_chance[holds_cut(samples)] > 0.5)


def test_a_keyframe_out_of_turn_gives_the_exact_frame(frames, tmp_path):
    options = {"x264-params": "keyint=50:min-keyint=5:scenecut=40"}
    samples = survey(Recording(film(tmp_path / "a.mp4", frames, options=options)), None, threads=1)
    assert samples.cut_times[holds_cut(samples)] * RATE == pytest.approx(CUTS)


def test_each_sample_has_its_picture_and_views(recording, frames):
    classifier = ViewClassifier()
    samples = survey(recording, classifier, threads=2, span=Span(5, 22))
    assert 5 <= samples.times[0] < samples.times[-1] < 22
    assert samples.views.shape == (len(samples.times), len(classifier.labels))
    assert samples.pictures.shape == (len(samples.times), 18, 32, 3)
    colours = [frames[number].mean(axis=(0, 1)) for number in samples.frames]
    assert samples.pictures.mean(axis=(1, 2)) == pytest.approx(np.array(colours), abs=4)


@pytest.mark.parametrize(("span", "count"), [(Span(2.2, 2.22), 1), (Span(99, 100), 0)])
def test_a_span_too_short_for_a_gap_has_none(recording, span, count):
    samples = survey(recording, ViewClassifier(), threads=1, span=span)
    assert len(samples.times) == len(samples.views) == len(samples.pictures) == count
    assert len(samples.cut_chance) == len(samples.cut_times) == 0


def test_a_short_recording_is_sampled_densely(recording, monkeypatch):
    monkeypatch.undo()
    assert np.diff(survey(recording, None, threads=1).times).max() < 1.1
