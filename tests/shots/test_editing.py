import numpy as np
import pytest

from edgesport.media.recording import Recording
from edgesport.shots.editing import is_edited
from tests.scenes import RATE, backdrop, film, scene


def cutting(every):
    shots = [backdrop(seed) * np.roll([1.4, 0.9, 0.5], seed) for seed in range(6)]

    def draw(number, size):
        shot = shots[int(number / RATE / every) % len(shots)]
        return shot[: size[1], : size[0]].astype(np.uint8)

    return draw


@pytest.mark.parametrize(
    ("seconds", "every", "edited"),
    [(8, 3.3, True), (70, 7.3, True), (70, 41, False), (8, 9, False)],
)
def test_footage_is_edited_if_it_cuts_often(tmp_path, seconds, every, edited):
    path = film(tmp_path / "a.mp4", seconds, cutting(every), gop=40)
    assert is_edited(Recording(path), threads=2) == edited


@pytest.mark.parametrize("gain", [0.0, 0.3], ids=["covered lens", "lights off"])
def test_one_camera_that_goes_dark_now_and_then_is_not_edited(tmp_path, gain):
    draw = scene(light=lambda time: gain if time % 8 > 5 else 1.0)
    assert not is_edited(Recording(film(tmp_path / "a.mp4", 24, draw)), threads=2)


def test_joins_of_files_are_no_editing(tmp_path):
    paths = [
        film(tmp_path / f"{n}.mp4", 4, lambda _, size, n=n: cutting(1)(n * RATE, size))
        for n in range(4)
    ]
    assert not is_edited(Recording(paths), threads=2)
