"""Judge and time field packs on FRAMES/test, with colours from each video and from each image."""

import argparse
import json
import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from edgesport.errors import EdgesportError, PackError
from edgesport.models.pack import load_pack
from edgesport.models.session import Session
from edgesport.results import VIEWS
from edgesport.shots.field import KIND, Colours, field_features
from edgesport.shots.views import TASK
from tools.field_frames import SourcedFrames, read_sourced
from tools.train.views.scores import score

TIMED_FRAMES, TIMED_ROUNDS = 10, 30
MEASURES = ("accuracy", "one_against_rest", "precision", "recall", "f1")


class FieldModel:
    """A pack whose input is of the kind "field"."""

    def __init__(self, model: str | os.PathLike[str]) -> None:
        self.pack = load_pack(model, TASK)
        if self.pack.input.get("kind") != KIND:
            raise PackError(f"The pack {model} does not take input of kind {KIND}.")
        self._session = Session(self.pack)

    def answer(self, picture: np.ndarray, colours: Colours | None) -> int:
        features = field_features(picture, self.pack.input, colours)
        return int(self._session.run(features[np.newaxis])[0].argmax())


def predict(model: FieldModel, frames: SourcedFrames, *, alone: bool = False) -> np.ndarray:
    """Return each frame's index in `VIEWS`. A frame that is `alone` gives its own colours."""
    return np.array(list(map(model.answer, frames.pictures, _colours(frames, alone))))


def judge(model: FieldModel, frames: SourcedFrames, *, alone: bool = False) -> dict[str, Any]:
    """Return the `score` of all the frames, with that of each sport under "sports"."""
    answers = predict(model, frames, alone=alone)
    masks = {str(sport): frames.sports == sport for sport in np.unique(frames.sports)}
    sports = {name: score(VIEWS, frames.targets[own], answers[own]) for name, own in masks.items()}
    return {**score(VIEWS, frames.targets, answers), "sports": sports}


def milliseconds(model: FieldModel, frames: SourcedFrames, *, alone: bool = False) -> float:
    """Return a thumbnail's CPU time, features included: the mean of several frames' best."""
    step = max(1, len(frames.pictures) // TIMED_FRAMES)
    sample = list(zip(frames.pictures, _colours(frames, alone), strict=True))[::step]
    times = np.empty((TIMED_ROUNDS, len(sample)))
    for turn, index in np.ndindex(times.shape):
        start = time.thread_time()
        model.answer(*sample[index])
        times[turn, index] = time.thread_time() - start
    return round(1000 * float(times.min(0).mean()), 2)


def measure(pack: str, frames: SourcedFrames, *, alone: bool = False) -> dict[str, Any]:
    """Return a row for the table of `tools.evaluate.views`."""
    model = FieldModel(pack)
    return {
        "pack": model.pack.name,
        "method": model.pack.training.get("method"),
        "colours": "image" if alone else "video",
        **judge(model, frames, alone=alone),
        "milliseconds": milliseconds(model, frames, alone=alone),
    }


def _colours(frames: SourcedFrames, alone: bool) -> Sequence[Colours | None]:
    return [None] * len(frames.pictures) if alone else frames.colours()


def _cells(row: dict[str, Any]) -> list[str]:
    figures = [row[name] for name in MEASURES] + [s["accuracy"] for s in row["sports"].values()]
    return [
        row["pack"],
        row["colours"],
        *(f"{figure:.1f}" for figure in figures),
        f"{row['milliseconds']:.2f}",
    ]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.evaluate.field_svm", description=__doc__)
    parser.add_argument("frames", type=Path, metavar="FRAMES")
    parser.add_argument("packs", nargs="*", default=["field-svm"], metavar="PACK")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args(arguments)
    cv2.setNumThreads(1)  # Work on other threads would escape the clock.
    try:
        frames = read_sourced(options.frames, "test")
        rows = [measure(p, frames, alone=alone) for alone in (False, True) for p in options.packs]
    except EdgesportError as error:
        sys.exit(str(error))
    if options.json:
        print(json.dumps({"packs": rows}, indent=2))
        return
    titles = ["pack", "colours", *MEASURES, *rows[0]["sports"], "ms"]
    for cells in (titles, ["---"] * len(titles), *map(_cells, rows)):
        print("|", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
