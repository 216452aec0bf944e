"""What the network is shown: a match's edit as an imperfect survey sees it, and its events."""

from dataclasses import replace

import numpy as np

from edgesport.highlights.broadcast import network_input
from edgesport.results import VIEWS
from tools.soccernet import LONG, Match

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

RETIMING = 0.2  # the standard deviation of the logarithm by which a shot is stretched
BREAKS = 2  # in a match, in which the network sees nothing
BREAK_CELLS = (30, 200)
SAMPLE_GAPS = (1.0, 2.0, 2.0, 2.0, 2.0, 2.0, 3.0, 4.0, 5.0, 6.0)  # seconds
# The worst that a survey gets. Each survey draws its own rates, from none up to these.
WRONG_SHOTS = 0.3
WRONG_SAMPLES = 0.1
DOUBT = 0.5  # the mean share of a view's probability that goes to other views
MISSED_CUTS = 0.4
SPURIOUS_CUTS = 0.1  # of the gaps between samples


def example(match: Match, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return the network's input and targets for one new variation of a match."""
    match = _retimed(match, rng)
    signals = imperfect_signals(match, rng)
    seen = network_input(signals["views"], signals["cuts"], CELL)
    for first in rng.integers(seen.shape[1], size=BREAKS):
        seen[:, first : first + rng.integers(*BREAK_CELLS)] = 0
    return seen, targets(match, seen.shape[1])


def targets(match: Match, cells: int) -> np.ndarray:
    """Return how near each cell is to each kind of event, if it is a replay, and if it is long."""
    times = (np.arange(cells) + 0.5) * CELL
    rows = []
    for events in (*KINDS.values(), *SIDE_KINDS):
        moments = np.sort([-np.inf, *match.times_of(events), np.inf])
        later = np.searchsorted(moments, times)
        distance = np.minimum(moments[later] - times, times - moments[later - 1])
        rows.append(np.interp(distance, NEAR_EVENT, (1.0, 0.0)))
    shots = match.shots_at(times)
    return np.array([*rows, match.replays[shots], match.cameras[shots] == LONG], np.float32)


def imperfect_signals(match: Match, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Return the signals of one survey of a match, with faults of its own."""
    gap = rng.choice(SAMPLE_GAPS)
    times = np.arange(rng.uniform(0, gap), match.duration, gap)
    return match.signals(_views(match, times, rng), *_cuts(match, times, rng))


def _retimed(match: Match, rng: np.random.Generator) -> Match:
    """Stretch each shot by its own factor, so that no goal can be learnt by heart."""
    old = np.append(match.starts, match.duration)
    new = np.cumsum([0, *(np.diff(old) * rng.lognormal(0, RETIMING, len(match.starts)))])
    events = {event: np.interp(times, old, new).tolist() for event, times in match.events.items()}
    return replace(match, duration=new[-1], starts=new[:-1], events=events)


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
