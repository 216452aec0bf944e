"""Judge and time view packs on FRAMES/test, as they are and as other video would alter them."""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from edgesport.errors import EdgesportError
from edgesport.models.pack import shipped_packs, write_pack
from edgesport.shots.views import DEFAULT_MODEL, TASK, ViewClassifier
from tools.train.views.frames import Frames, read_frames, shrink
from tools.train.views.methods import METHODS
from tools.train.views.scores import judge

THUMBNAIL = (320, 180)  # the size at which a video's frames reach the classifier
TIMED_FRAMES, TIMED_ROUNDS = 10, 30
MEASURES = ("accuracy", "one_against_rest", "precision", "recall", "f1")
REFERENCE = "resnet18.a1_in1k"
REFERENCE_INPUT = {"kind": "pixels", "width": 224, "height": 128, "fit_height": False}


def crop(picture: np.ndarray, aspect: float) -> np.ndarray:
    """Keep the middle of the picture, at full height."""
    margin = max(0, round((picture.shape[1] - picture.shape[0] * aspect) / 2))
    return picture[:, margin : picture.shape[1] - margin]


def box(picture: np.ndarray, aspect: float) -> np.ndarray:
    """Add black bars, to fill a screen of this width over height."""
    height, width = picture.shape[:2]
    above = max(0, round((width / aspect - height) / 2))
    beside = max(0, round((height * aspect - width) / 2))
    return np.pad(picture, ((above, above), (beside, beside), (0, 0)))


def overlay_score(picture: np.ndarray) -> np.ndarray:
    """Add a score box and a strip along the bottom. They are not the ones drawn in training."""
    result = picture.copy()
    height, width = picture.shape[:2]
    for left, top, right, bottom, colour, text in (
        (0.04, 0.04, 0.42, 0.13, (90, 30, 10), "HOME 2 - 1 AWAY  67:12"),
        (0.0, 0.86, 1.0, 1.0, (30, 20, 160), "142/3  (17.4)   TARGET 188   LIVE"),
    ):
        panel = result[int(top * height) : int(bottom * height), int(left * width) :]
        panel = panel[:, : int((right - left) * width)]
        panel[:] = colour
        origin, scale = (2, int(0.75 * len(panel))), len(panel) / 55
        cv2.putText(panel, text, origin, cv2.FONT_HERSHEY_SIMPLEX, scale, (255, 255, 255))
    return result


ALTERATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "Thumbnail only": lambda picture: picture,
    "Portrait crop, 9:16": lambda picture: crop(picture, 9 / 16),
    "Letterboxed to 4:3": lambda picture: box(picture, 4 / 3),
    "Letterboxed to 9:16": lambda picture: box(picture, 9 / 16),
    "4:3 crop, pillarboxed": lambda picture: box(crop(picture, 4 / 3), 16 / 9),
    "Score overlays": overlay_score,
    "Letterboxed to 4:3, overlays on the bars": lambda picture: overlay_score(box(picture, 4 / 3)),
}


def milliseconds(classifier: ViewClassifier, frames: Frames) -> float:
    """Return a thumbnail's CPU time, preparation included: the mean of several frames' best."""
    sample = frames.pictures[:: max(1, len(frames.pictures) // TIMED_FRAMES)]
    thumbnails = [cv2.resize(picture, THUMBNAIL) for picture in sample]
    times = np.empty((TIMED_ROUNDS, len(thumbnails)))
    for turn, index in np.ndindex(times.shape):
        start = time.thread_time()
        classifier.classify(thumbnails[index])
        times[turn, index] = time.thread_time() - start
    return round(1000 * float(times.min(0).mean()), 2)


def reference_milliseconds(frames: Frames) -> float:
    """Time ResNet-18, quantised and run as the view networks are. It is not trained on views."""
    import timm
    import torch

    from tools.train.views import graphs
    from tools.train.views.job import prepare

    network = timm.create_model(REFERENCE, pretrained=True, num_classes=len(frames.labels))
    pixels = torch.from_numpy(prepare(frames.pictures[:TIMED_FRAMES], REFERENCE_INPUT))
    graph = graphs.int8_graph(network, graphs.centre(pixels.permute(0, 3, 1, 2).float()))
    with tempfile.TemporaryDirectory() as folder:
        write_pack(
            Path(folder),
            name=REFERENCE,
            task=TASK,
            labels=frames.labels,
            graphs={"int8": graph},
            input=REFERENCE_INPUT,
            training={},
            results={},
        )
        return milliseconds(ViewClassifier(folder), frames)


def measure(model: str, folder: Path) -> dict[str, Any]:
    """Return a pack's scores, its time, and its accuracy under each alteration."""
    classifier = ViewClassifier(model)
    frames = read_frames(folder, classifier.labels)
    altered = {}
    for name, alter in ALTERATIONS.items():
        pictures = [shrink(alter(picture), max(THUMBNAIL)) for picture in frames.pictures]
        altered[name] = judge(classifier, replace(frames, pictures=pictures))["accuracy"]
    return {
        "pack": classifier.pack.name,
        "method": classifier.pack.training.get("method"),
        **judge(classifier, frames),
        "milliseconds": milliseconds(classifier, frames),
        "altered": altered,
    }


def print_tables(rows: list[dict[str, Any]]) -> None:
    """Print every pack's scores as Markdown, then the first pack's accuracy when altered."""
    titles = ["Accuracy", "One against rest", "Precision", "Recall", "F1", "ms", "Paper"]
    _print_table(["Method", *titles], map(_cells, rows))
    altered = ([name, f"{accuracy:.1f}"] for name, accuracy in rows[0]["altered"].items())
    _print_table([f"Frames given to {rows[0]['pack']}", "Accuracy"], altered)


def _cells(row: dict[str, Any]) -> list[str]:
    method = METHODS.get(row["method"])
    return [
        f"{method.title}, `{row['method']}`" if method else row["pack"],
        *(f"{row[name]:.1f}" for name in MEASURES),
        f"{row['milliseconds']:.2f}",
        " / ".join(f"{figure:.2f}" for figure in method.published) if method else "",
    ]


def _print_table(titles: list[str], rows: Iterable[list[str]]) -> None:
    for cells in (titles, ["---"] * len(titles), *rows):
        print("|", " | ".join(cells), "|")
    print()


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.evaluate.views", description=__doc__)
    parser.add_argument("frames", type=Path, metavar="FRAMES")
    parser.add_argument("packs", nargs="*", metavar="PACK", help="default: the built-in ones")
    parser.add_argument("--reference", action="store_true", help="time INT8 ResNet-18; needs torch")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args(arguments)
    packs = options.packs or sorted(shipped_packs(TASK), key=lambda name: name != DEFAULT_MODEL)
    folder = options.frames / "test"
    cv2.setNumThreads(1)  # Work on other threads would escape the clock.
    try:
        report: dict[str, Any] = {"packs": [measure(pack, folder) for pack in packs]}
    except EdgesportError as error:
        sys.exit(str(error))
    if options.reference:
        frames = read_frames(folder, ViewClassifier(packs[0]).labels)
        report["resnet18_milliseconds"] = reference_milliseconds(frames)
    if options.json:
        print(json.dumps(report, indent=2))
        return
    print_tables(report["packs"])
    if options.reference:
        print(f"INT8 ResNet-18 at 224×128: {report['resnet18_milliseconds']:.2f} ms")


if __name__ == "__main__":
    main()
