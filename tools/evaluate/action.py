"""How many labelled peaks the action scorer keeps, beside a random choice of the same length."""

import argparse
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import numpy as np

import edgesport
from tools.labels import read_table

# The clips with waiting in them; in the others nearly any choice holds the action.
CLIPS = (
    "amateur-0e8a48",
    "amateur-6d2aa8",
    "amateur-aae31e",
    "golf-f5bcfa",
    "kendo-6ff5b6",
    "lift-80f32b",
)
ALLOWANCE = 1.5  # the reel's length, as a multiple of the labelled actions'
RANDOM_DRAWS = 2000


@dataclass(frozen=True, slots=True)
class Outcome:
    clip: str
    peaks: int
    kept: float  # share of the peaks
    by_chance: float


def evaluate(data: Path, clip: str) -> Outcome:
    actions = [row for row in read_table(data / "clips/actions.csv") if row["clip"] == clip]
    peaks = np.array([float(row["peak"]) for row in actions])
    length = ALLOWANCE * sum(float(row["end"]) - float(row["start"]) for row in actions)
    summary = edgesport.find_highlights(data / f"clips/{clip}.mp4", length=length, model="action")
    kept = [any(h.start <= peak < h.end for h in summary.highlights) for peak in peaks]
    return Outcome(clip, len(peaks), mean(kept), _by_chance(peaks, length, summary.duration))


def _by_chance(peaks: np.ndarray, length: float, duration: float) -> float:
    """Return the share kept by as many equal, separate pieces as there are peaks."""
    count, length = len(peaks), min(length, duration)
    gaps = np.random.default_rng(0).uniform(0, duration - length, (RANDOM_DRAWS, count, 1))
    starts = np.sort(gaps, axis=1) + np.arange(count)[:, None] * length / count
    return float(((starts <= peaks) & (peaks < starts + length / count)).any(axis=1).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    others = sorted({row["clip"] for row in read_table(data / "clips/actions.csv")} - set(CLIPS))
    print("| Clip | Peaks | Kept | Random choice |\n|---|---|---|---|")
    for title, clips in (("these", CLIPS), ("the other clips", others)):
        outcomes = [evaluate(data, clip) for clip in clips]
        for each in outcomes if clips is CLIPS else []:
            print(f"| `{each.clip}` | {each.peaks} | {each.kept:.0%} | {each.by_chance:.0%} |")
        kept, chance = mean(o.kept for o in outcomes), mean(o.by_chance for o in outcomes)
        peaks = sum(each.peaks for each in outcomes)
        print(f"| **Mean of {title} ({len(clips)})** | {peaks} | **{kept:.1%}** | {chance:.1%} |")


if __name__ == "__main__":
    main()
