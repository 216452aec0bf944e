"""What a scorer is: something that reads signals and gives a score for each step."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from edgesport.signals.grid import Signals

STANDS_OUT = 0.5  # the score from which a moment stands out, at the usual sensitivity


@dataclass(frozen=True, slots=True)
class Margin:
    """Seconds kept beside a moment: the least that will do, and what is kept if there is room."""

    least: float
    wanted: float


@dataclass(frozen=True, slots=True)
class Pacing:
    """How a scorer's moments become whole highlights."""

    lead_in: Margin
    follow_through: Margin
    extent: float  # a moment lasts while the score stays above this share of its peak
    longest_moment: float  # seconds
    merge_gap: float  # seconds; highlights nearer than this become one
    floor: float  # the lowest score worth showing, however long the reel may be


@dataclass(frozen=True, slots=True, eq=False)
class Scores:
    """A score from 0 to 1 for each step, and the evidence behind it."""

    curve: np.ndarray
    # For each reason, in plain words, how well it holds at each step, from 0 to 1. A highlight
    # gives those that reach a half within it or, if none does, the strongest.
    evidence: Mapping[str, np.ndarray]


class Scorer(Protocol):
    name: str
    note: str | None  # a limit of this scorer that users of its results should know
    signals: frozenset[str]
    look_back: float  # seconds of signal before a step that its score depends on
    look_ahead: float
    pacing: Pacing

    def score(self, signals: Signals) -> Scores: ...
