"""Labelled frames with their sources, so that colours are learnt for each video as in use."""

import csv
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from edgesport.errors import ArgumentError, MissingFileError
from edgesport.results import VIEWS
from edgesport.shots.field import COLOUR_FRAMES, Colours, field_features, learn_colours
from tools.train.views.frames import read_frames, shrink

INDEX = "views.csv"
COLUMNS = ("file", "sport", "origin", "repo", "path", "frame")
THUMBNAIL_SIDE = 320  # pixels, at which a video's frames reach the classifier


@dataclass(frozen=True, slots=True, eq=False)
class SourcedFrames:
    """One split's thumbnails, in the order of `read_frames`. Each array has an entry a frame."""

    pictures: list[np.ndarray]
    targets: np.ndarray
    sports: np.ndarray
    photos: np.ndarray  # whether it is a press photo
    videos: np.ndarray  # frames with one name share their colours
    sources: np.ndarray  # frames with one name may be of one match, so they share a fold

    def samples(self) -> dict[str, np.ndarray]:
        """Return, for each video, the indices of a few frames from across it."""
        frames = {video: np.flatnonzero(self.videos == video) for video in np.unique(self.videos)}
        return {video: own[:: math.ceil(len(own) / COLOUR_FRAMES)] for video, own in frames.items()}

    def colours(self) -> list[Colours]:
        """Return the colours of each frame's video."""
        learnt = {
            video: learn_colours(self.pictures[index] for index in sample)
            for video, sample in self.samples().items()
        }
        return [learnt[video] for video in self.videos]

    def features(self, settings: Mapping[str, Any]) -> np.ndarray:
        """Return a row of features for each frame."""
        pairs = zip(self.pictures, self.colours(), strict=True)
        return np.stack([field_features(picture, settings, colours) for picture, colours in pairs])


def read_sourced(folder: Path, split: str) -> SourcedFrames:
    """Read `folder/split/VIEW/IMAGE`, and what `folder/views.csv` says of each."""
    rows = _read_index(folder / INDEX, split)
    frames = read_frames(folder / split, VIEWS)
    if [Path(row["file"]).parent.name for row in rows] != [VIEWS[t] for t in frames.targets]:
        raise ArgumentError(f"{folder / INDEX} must list each frame of {folder / split} once.")
    sports, origins, repos, paths, numbers = (
        np.array([row[column] for row in rows]) for column in COLUMNS[1:]
    )
    photos, files = origins == "photo", np.char.add(np.char.add(repos, "/"), paths)
    return SourcedFrames(
        [shrink(picture, THUMBNAIL_SIDE) for picture in frames.pictures],
        frames.targets,
        sports,
        photos,
        # A source's broadcast stills have no frame numbers, and are taken as one video.
        videos=np.where(photos | (numbers != ""), files, repos),
        sources=np.where(photos, files, repos),
    )


def _read_index(path: Path, split: str) -> list[dict[str, str]]:
    if not path.is_file():
        raise MissingFileError(f"{path} is missing. It needs the columns {', '.join(COLUMNS)}.")
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    reader = csv.DictReader(text.splitlines(), restval="")
    if missing := [column for column in COLUMNS if column not in (reader.fieldnames or ())]:
        raise ArgumentError(f"{path} lacks the columns {', '.join(missing)}.")
    rows = [row for row in reader if row["file"].startswith(f"{split}/")]
    return sorted(rows, key=lambda row: Path(row["file"]))
