import numpy as np
import pytest

from edgesport.media.recording import Recording
from edgesport.shots.editing import is_edited
from tests.scenes import RATE, backdrop, film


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
