from itertools import pairwise

import numpy as np
import pytest

from edgesport.errors import ArgumentError
from edgesport.media.display import Frame
from edgesport.media.recording import Recording
from edgesport.shots import find, survey
from edgesport.shots.find import find_shots
from tests import pitches
from tests.shots.edits import RATE, dissolve, edit, film, join, logo, shot, wipe
from tests.videos import make_video


class ByBrightness:
    """Stands in for a view model, so that each frame's view is known."""

    labels = ("dark", "light")
    reads_colours = False

    def __init__(self, model, shirts):
        pass

    def probabilities(self, bgr):
        return np.array([0.1, 0.9] if bgr.mean() > 110 else [0.9, 0.1])


@pytest.fixture(params=["whole", "surveyed"])
def way(request, monkeypatch):
    if request.param == "surveyed":
        monkeypatch.setattr(find, "CHEAP_PIXELS", 0)
        monkeypatch.setattr(survey, "DENSE_PIXELS", 0)
    return request.param


def starts(shots):
    return [round(shot.start * RATE) for shot in shots]


def test_shots_tile_the_video_from_cut_to_cut(tmp_path, way):
    cuts = [77, 150, 201, 299, 312, 330, 491]  # On a keyframe, beside one, and in the last group.
    shots = find_shots(film(tmp_path / "a.mp4", edit(cuts, 500)), threads=2)
    assert starts(shots) == [0, *cuts]
    assert all(a.end == b.start for a, b in pairwise(shots))
    assert shots[-1].end == pytest.approx(500 / RATE)
    assert all(0 < shot.confidence <= 1 for shot in shots)


@pytest.mark.parametrize("transition", [dissolve, wipe, logo])
@pytest.mark.parametrize("start", [115, 133, 141, 147])
def test_a_transition_is_found_once_wherever_the_keyframe_falls(tmp_path, way, transition, start):
    frames = join(shot(0, start + 18), shot(1, 110), transition, 18)
    _, boundary = starts(find_shots(film(tmp_path / "a.mp4", frames), threads=1))
    assert start <= boundary <= start + 18


@pytest.mark.parametrize("way", ["surveyed"], indirect=True)
def test_most_of_a_long_shot_is_not_decoded(tmp_path, way, monkeypatch):
    path = film(tmp_path / "a.mp4", shot(0, 420, 0.2) + shot(1, 380, 0.2))
    seen, picture = set(), Frame.picture
    monkeypatch.setattr(Frame, "picture", lambda f, *args: seen.add(f.number) or picture(f, *args))
    assert starts(find_shots(path)) == [0, 420]
    assert len(seen) < 250


def test_a_view_comes_from_several_frames_and_short_shots_have_one(tmp_path, way, monkeypatch):
    monkeypatch.setattr(find, "ViewClassifier", ByBrightness)
    frames = [frame // 2 for frame in edit([122, 129], 250)]
    for number in (50, *range(122, 129)):  # A flash on a keyframe, and a light shot.
        frames[number] = frames[number] + 110
    shots = find_shots(film(tmp_path / "a.mp4", frames))
    assert starts(shots) == [0, 122, 129]
    assert [shot.view for shot in shots] == ["dark", "light", "dark"]
    assert shots[0].confidence < shots[2].confidence == pytest.approx(0.9)


def test_a_join_of_chapters_is_no_cut(tmp_path, way):
    frames = edit([60, 190], 260)
    chapters = [film(tmp_path / "1.mp4", frames[:135]), film(tmp_path / "2.mp4", frames[135:])]
    assert starts(find_shots(chapters)) == [0, 60, 190]


def test_one_frame_is_one_shot(tmp_path, way):
    [only] = find_shots(film(tmp_path / "a.mp4", shot(0, 1)))
    assert (only.start, only.end) == pytest.approx((0, 1 / RATE))


def test_cuts_on_either_side_of_damage_keep_their_times(tmp_path, way):
    path = film(tmp_path / "a.mp4", edit([70, 330], 400))
    index = Recording(path).files[0].index
    with path.open("r+b") as file:
        file.seek(index.positions[150])
        file.write(bytes(int(index.positions[250] - index.positions[150])))
    shots = find_shots(path)
    assert [start for start in starts(shots) if not 150 <= start <= 250] == [0, 70, 330]
    assert shots[-1].end == pytest.approx(400 / RATE)


def test_field_svm_learns_a_clay_court_from_the_video_and_takes_shirts(tmp_path):
    views, pictures = zip(*(pitches.match((60, 100, 190))[n] for n in (0, 4, 1, 3, 2)), strict=True)
    path = tmp_path / "clay.mp4"
    make_video(path, 10, size=(320, 180), draw=lambda number, _: pictures[number // 50], sound=None)
    shots = find_shots(path, model="field-svm", shirts="Blue")
    middles = np.searchsorted([shot.end for shot in shots], [1, 3, 5, 7, 9])
    assert tuple(shots[number].view for number in middles) == views
    with pytest.raises(ArgumentError, match="for field-svm"):
        find_shots(path, shirts="blue")
