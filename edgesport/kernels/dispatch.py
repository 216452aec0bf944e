"""The choice among the compiled variants of the kernels."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from edgesport._native import VARIANTS, Kernels
from edgesport.errors import ArgumentError

_BY_NAME = {kernels.name: kernels for kernels in VARIANTS}
_chosen: ContextVar[Kernels] = ContextVar("kernels", default=VARIANTS[-1])


def native() -> Kernels:
    """Return the active variant's compiled functions."""
    return _chosen.get()


def variants() -> tuple[str, ...]:
    """Return the names of the variants that this processor can run, slowest first."""
    return tuple(_BY_NAME)


def active_variant() -> str:
    """Return the name of the variant in use: the fastest, outside `use_variant`."""
    return native().name


@contextmanager
def use_variant(name: str) -> Iterator[None]:
    """Run kernels with the named variant inside the block. Other threads are not affected."""
    if name not in _BY_NAME:
        raise ArgumentError(f"variant must be one of {', '.join(_BY_NAME)} here, not {name!r}.")
    token = _chosen.set(_BY_NAME[name])
    try:
        yield
    finally:
        _chosen.reset(token)
