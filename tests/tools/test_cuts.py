import sys

import cv2
import numpy as np
import pytest

from edgesport.models.pack import load_pack
from edgesport.models.session import Session
from tests.shots.edits import dissolve, edit, film, join, shot, view
from tools.evaluate import cuts as evaluate


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for name in ("clips", "views"):
        (folder / name).mkdir()
    film(folder / "clips/soccer-a.mp4", edit([40], 90))
    film(folder / "clips/cricket-b.mp4", join(shot(5, 50), shot(6, 50), dissolve, 10))
    film(folder / "clips/lift.mp4", shot(7, 30))
    cv2.imwrite(str(folder / "views/still.png"), view(8, 0))
    tables = {
        "clips/clips.csv": "clip,split,description\nsoccer-a,train,\ncricket-b,test,\nlift,train,",
        "clips/cuts.csv": "clip,frame,last_frame\nsoccer-a,40,40\ncricket-b,40,49",
        "views/views.csv": "file,split,repo\nstill.png,train,drawn",
    }
    for name, table in tables.items():
        (folder / name).write_text(table)
    return folder


def test_each_boundary_is_matched_once_and_within_the_tolerance():
    total = evaluate.tally([8, 21, 24, 33, 53], [(10, 10), (20, 30), (50, 50)], 2)
    assert total == evaluate.Tally(reported=5, cuts=2, cuts_found=1, gradual=1, gradual_found=1)
    assert total.f1 == 0.5


def test_the_clips_are_scored_by_split(data, capsys):
    evaluate.report_clips(data, ["train", "test"], None)
    train, test, both, *joined = capsys.readouterr().out.splitlines()
    assert train.endswith("F1 1.000  cuts 1/1  gradual 0/0  false 0")
    assert test.endswith("F1 1.000  cuts 0/0  gradual 1/1  false 0")
    assert both.endswith("F1 1.000  cuts 1/1  gradual 1/1  false 0")
    assert joined[-1].endswith("F1 1.000  cuts 1/1  gradual 1/1  false 0")


@pytest.mark.train
def test_training_writes_packs_that_read_what_the_shipped_ones_read(data, tmp_path, monkeypatch):
    pytest.importorskip("torch")
    from tools.train.cuts import __main__ as train

    sequences = [(style, 15) for style, _ in train.SEQUENCES]
    small = {"SEQUENCES": sequences, "FRAME_STEPS": 30, "VIDEOS": 1, "GAP_STEPS": 30}
    for name, value in small.items():
        monkeypatch.setattr(train, name, value)
    monkeypatch.setattr(sys, "argv", ["cuts", str(data), "-o", str(tmp_path)])
    train.main()
    for name in ("cuts", "cut-gaps"):
        pack, shipped = load_pack(tmp_path / name, name), load_pack(name, name)
        assert (pack.input, pack.settings) == (shipped.input, shipped.settings)
        [chances] = Session(pack).run(np.zeros((1, 7, pack.input["measures"]), np.float32))
        assert chances.sum(axis=2) == pytest.approx(np.ones((1, 7)))
