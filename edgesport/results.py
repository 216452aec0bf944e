"""The plain results that callers get. Times are seconds from the first frame; ranges half-open."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, is_dataclass
from typing import Any, NamedTuple

FORMAT = 1  # of every JSON document that holds results
DECIMALS = 6  # kept of each number in such a document
VIEWS = ("long", "medium", "close_up", "out_of_field")


class Span(NamedTuple):
    """A range of time."""

    start: float
    end: float

    @property
    def length(self) -> float:
        return self.end - self.start


def merge_spans(spans: Iterable[Span], gap: float = 0.0) -> list[Span]:
    """Return the spans in order, with those that overlap or lie within `gap` seconds joined."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1].end + gap:
            merged[-1] = Span(merged[-1].start, max(merged[-1].end, end))
        else:
            merged.append(Span(start, end))
    return merged


@dataclass(frozen=True, slots=True)
class Source:
    """One input file, named as it was given, and its place on the timeline."""

    path: str
    offset: float
    duration: float


@dataclass(frozen=True, slots=True)
class ViewLabel:
    """What one picture shows: one of `VIEWS`, or a label of the user's own pack."""

    view: str
    confidence: float


@dataclass(frozen=True, slots=True)
class Shot:
    """An unbroken run of frames from one camera."""

    start: float
    end: float
    view: str
    confidence: float


@dataclass(frozen=True, slots=True)
class Clip:
    """A written file, and the range of the recording that it really holds."""

    path: str
    start: float
    end: float


@dataclass(frozen=True, slots=True)
class Highlight:
    """A moment worth keeping, with its lead-in and follow-through."""

    start: float
    end: float
    peak: float
    score: float
    reasons: tuple[str, ...]
    clip: Clip | None = None


def document(**entries: Any) -> dict[str, Any]:
    """Return results as a JSON document, with its format version."""
    return _plain({"format": FORMAT, **entries})


def _plain(value: Any) -> Any:
    if is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return round(float(value), DECIMALS) if isinstance(value, float) else value
