"""What the network is shown: a match's edit as an imperfect survey sees it, and its events."""

import numpy as np

from edgesport.results import VIEWS
from tools.soccernet import Match

CELL = 1.0  # seconds; the network's time grid
KINDS = {
    "goal": ("Goal",),
    "penalty": ("Penalty",),
    "card": ("Yellow card", "Red card", "Yellow->red card"),
    "chance": ("Shots on target", "Shots off target"),
}
# Learnt and then dropped. Goals are few, and these teach what else stops play.
SIDE_KINDS = (
    ("Kick-off",),
    ("Foul",),
    ("Offside",),
    ("Substitution",),
    ("Corner",),
    ("Ball out of play",),
    ("Direct free-kick", "Indirect free-kick"),
    ("Clearance",),
)
NEAR_EVENT = (2.0, 4.0)  # seconds from an event, over which its target falls from 1 to 0

SAMPLE_GAPS = (1.0, 2.0, 2.0, 2.0, 2.0, 2.0, 3.0, 4.0, 5.0, 6.0)  # seconds
# The worst that a survey gets. Each survey draws its own rates, from none up to these.
WRONG_SHOTS = 0.3
WRONG_SAMPLES = 0.1
DOUBT = 0.5  # the mean share of a view's probability that goes to other views
MISSED_CUTS = 0.4
SPURIOUS_CUTS = 0.1  # of the gaps between samples


def targets(match: Match, cells: int) -> np.ndarray:
    """Return how near each cell is to each kind of event; in the last row, if it is a replay."""
    times = (np.arange(cells) + 0.5) * CELL
    rows = []
    for events in (*KINDS.values(), *SIDE_KINDS):
        moments = np.array([time for event in events for time in match.events.get(event, [])])
        distance = np.abs(times[:, None] - moments).min(axis=1, initial=np.inf)
        rows.append(np.interp(distance, NEAR_EVENT, (1.0, 0.0)))
    return np.array([*rows, match.replays[match.shots_at(times)]], np.float32)


def imperfect_signals(match: Match, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Return the signals of one survey of a match, with faults of its own."""
    gap = rng.choice(SAMPLE_GAPS)
    times = np.arange(rng.uniform(0, gap), match.duration, gap)
    return match.signals(_views(match, times, rng), *_cuts(match, times, rng))


def _rate(worst: float, rng: np.random.Generator) -> float:
    """Draw a rate of faults: low ones more often than high ones."""
    return worst * rng.random() ** 2


def _views(match: Match, times: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    shots, count = match.shots_at(times), len(times)
    views = match.views(_rate(WRONG_SHOTS, rng), rng)[shots]
    slips = rng.random(count) < _rate(WRONG_SAMPLES, rng)
    views = np.where(slips, rng.integers(len(VIEWS), size=count), views)
    # A classifier's doubt lasts for a shot, and leans the same way throughout it.
    doubt = _rate(DOUBT, rng) * rng.exponential(size=len(match.starts))[shots]
    doubt = np.minimum(doubt * rng.uniform(0.5, 1.5, count), 0.8)[:, None]
    leaning = rng.dirichlet(np.full(len(VIEWS), 0.5), len(match.starts))[shots]
    return (1 - doubt) * np.eye(len(VIEWS))[views] + doubt * leaning


def _cuts(
    match: Match, times: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    has_cut, cut_times = match.cuts_between(times)
    count = len(has_cut)
    wrong = np.where(has_cut, _rate(MISSED_CUTS, rng), _rate(SPURIOUS_CUTS, rng))
    seen = has_cut ^ (rng.random(count) < wrong)
    doubt = np.minimum(_rate(DOUBT, rng) * rng.exponential(size=count), 1.0)
    chance = np.where(seen, 1 - doubt, doubt * rng.uniform(0, 0.5))
    misplaced = rng.random(count) < _rate(1.0, rng)
    return chance, np.where(misplaced, rng.uniform(times[:-1], times[1:]), cut_times)
