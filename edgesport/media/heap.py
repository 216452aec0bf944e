"""Keep one stage's freed memory from adding to the next stage's peak."""

import ctypes

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)


def return_freed_memory() -> None:
    """Have glibc give back what was freed. It keeps a heap a thread, which others cannot reuse."""
    if _trim:
        _trim(0)
