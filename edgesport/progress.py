"""How long calls say how far they have come."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

# Called on the caller's thread with a stage's name and the share of it that is done, 0 to 1.
Progress = Callable[[str, float], None]


def track(items: Iterable[T], total: int, stage: str, progress: Progress | None) -> Iterator[T]:
    """Yield the items, of which there are about `total`, reporting each."""
    for done, item in enumerate(items, 1):
        if progress:
            progress(stage, min(1.0, done / total))
        yield item
