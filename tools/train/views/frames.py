"""Read labelled and unlabelled pictures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import cv2
import numpy as np

from edgesport.errors import ArgumentError, MediaError, MissingFileError
from edgesport.results import VIEWS

IMAGE_SUFFIXES = (".bmp", ".jpeg", ".jpg", ".png", ".webp")
LONGEST_SIDE = 400  # pixels; no method reads more, and all the frames are held in memory
FOOTAGE_RATE = 3  # frames a second taken from an unlabelled video
FOOTAGE_LIMIT = 60  # frames from one video, so that a long one does not swamp the others


@dataclass(frozen=True, slots=True)
class Frames:
    """BGR pictures, and for each the index of its label."""

    labels: tuple[str, ...]
    pictures: list[np.ndarray]
    targets: np.ndarray


def find_labels(folder: Path) -> tuple[str, ...]:
    """Return the names of the subfolders that hold images, the usual views first."""
    names = sorted({path.parent.name for path in _labelled_images(folder)})
    if len(names) < 2:
        raise ArgumentError(f"{folder} needs a subfolder of images for each of two or more labels.")
    return (*(view for view in VIEWS if view in names), *(n for n in names if n not in VIEWS))


def read_frames(folder: Path, labels: Sequence[str]) -> Frames:
    """Read `folder/LABEL/IMAGE`."""
    paths = _labelled_images(folder)
    if unknown := {path.parent.name for path in paths} - set(labels):
        raise ArgumentError(
            f"{folder} has frames of {', '.join(sorted(unknown))}, "
            f"but the model's labels are {', '.join(labels)}."
        )
    targets = np.array([labels.index(path.parent.name) for path in paths])
    return Frames(tuple(labels), [_read_image(path) for path in paths], targets)


def read_unlabelled(paths: Sequence[Path]) -> list[np.ndarray]:
    """Read images, and a sample of the frames of videos."""
    pictures = []
    for path in paths:
        if not path.is_file():
            raise MissingFileError(f"{path} is not a file.")
        if path.suffix.lower() in IMAGE_SUFFIXES:
            pictures.append(_read_image(path))
        elif sample := list(_sample_video(path)):
            pictures += sample
        else:
            raise MediaError(f"{path} cannot be read as a video.")
    return pictures


def _labelled_images(folder: Path) -> list[Path]:
    paths = sorted(p for p in folder.glob("[!.]*/[!.]*") if p.suffix.lower() in IMAGE_SUFFIXES)
    if not paths:
        raise MissingFileError(f"{folder} has no frames. Put them in {folder / 'LABEL'}.")
    return paths


def _read_image(path: Path) -> np.ndarray:
    picture = cv2.imread(str(path))
    if picture is None:
        raise MediaError(f"{path} cannot be read as an image.")
    return shrink(picture, LONGEST_SIDE)


def _sample_video(path: Path) -> Iterator[np.ndarray]:
    video = cv2.VideoCapture(str(path.resolve()))
    rate, length = video.get(cv2.CAP_PROP_FPS), video.get(cv2.CAP_PROP_FRAME_COUNT)
    step = max(1, round(rate / FOOTAGE_RATE), round(length / FOOTAGE_LIMIT))
    for number in count():
        if not video.grab():
            return
        if number % step == 0:
            yield shrink(video.retrieve()[1], LONGEST_SIDE)


def shrink(picture: np.ndarray, longest_side: int) -> np.ndarray:
    """Return the picture, box-shrunk if it is larger than `longest_side`."""
    scale = min(1.0, longest_side / max(picture.shape[:2]))
    height, width = (max(1, round(side * scale)) for side in picture.shape[:2])
    return cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)
