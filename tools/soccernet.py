"""SoccerNet-v2's camera shots and events, and what a survey of such a match would see."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edgesport.results import VIEWS
from edgesport.signals.edit import expected_cuts, hold_samples
from tools.labels import read_table

LONG, MEDIUM, CLOSE_UP, OUT_OF_FIELD = range(len(VIEWS))
NEAR = -1  # a close-up camera, which gives medium shots and close-ups alike


@dataclass(frozen=True, slots=True, eq=False)
class Match:
    """Both halves on one timeline. `starts`, `cameras` and `replays` have one entry a shot."""

    name: str
    duration: float
    starts: np.ndarray
    cameras: np.ndarray  # an index into VIEWS, or NEAR
    replays: np.ndarray
    events: dict[str, list[float]]

    def times_of(self, events: Iterable[str]) -> list[float]:
        return [time for event in events for time in self.events.get(event, [])]

    def shots_at(self, times: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.starts, times, "right") - 1

    def views(self, wrong: float, rng: np.random.Generator) -> np.ndarray:
        """Return each shot's view, after giving a share of the shots a random one."""
        count = len(self.starts)
        views = np.where(self.cameras == NEAR, rng.choice([MEDIUM, CLOSE_UP], count), self.cameras)
        return np.where(rng.random(count) < wrong, rng.integers(len(VIEWS), size=count), views)

    def cuts_between(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return whether each gap between samples holds a cut, and its first cut or its middle."""
        shots = self.shots_at(times)
        has_cut = np.diff(shots) > 0
        first = self.starts[np.minimum(shots[:-1] + 1, len(self.starts) - 1)]
        return has_cut, np.where(has_cut, first, (times[:-1] + times[1:]) / 2)

    def signals(
        self, views: np.ndarray, cut_chance: np.ndarray, cut_times: np.ndarray
    ) -> dict[str, np.ndarray]:
        """Return the signals of a survey that has these samples, no pictures and no sound."""
        cuts = expected_cuts(cut_chance, cut_times, self.duration)
        unknown = np.full_like(cuts, np.nan)
        held = hold_samples(views, cut_times, self.duration)
        return {"views": held, "cuts": cuts, "field": unknown, "loudness": unknown}


def read_matches(data: Path, split: str) -> list[Match]:
    """Return the matches of one split of `data`/soccernet."""
    folder = data / "soccernet"
    shots, events = (_by_half(folder / name) for name in ("shots.csv.gz", "events.csv.gz"))
    matches = []
    for name in (r["match"] for r in read_table(folder / "matches.csv") if r["split"] == split):
        offset, starts, rows, times = 0.0, [], [], defaultdict(list)
        for half in "12":
            rows += shots[name, half]
            starts += [offset + float(row["start"]) for row in shots[name, half]]
            length = float(shots[name, half][-1]["end"])
            for row in events[name, half]:
                if float(row["time"]) < length:
                    times[row["event"]].append(offset + float(row["time"]))
            offset += length
        cameras = np.array([_view_of(row["camera"]) for row in rows])
        replays = np.array([row["replay"] == "1" for row in rows])
        matches.append(Match(name, offset, np.array(starts), cameras, replays, dict(times)))
    return matches


def _by_half(path: Path) -> dict[tuple[str, str], list[dict[str, str]]]:
    halves = defaultdict(list)
    for row in read_table(path):
        halves[row["match"], row["half"]].append(row)
    return halves


def _view_of(camera: str) -> int:
    if camera.startswith(("Main", "Spider")):
        return LONG
    if camera in ("Public", "Other", ""):
        return OUT_OF_FIELD
    return CLOSE_UP if camera.endswith("staff") else NEAR
