"""Spares the garbage collector the millions of objects that importing torch makes."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from torch_atlas.core.machine import collector_paused


@contextmanager
def kept_for_good() -> Iterator[None]:
    """What is made in here stays to the end of the process, so no collection need ever look at it."""
    with collector_paused():
        yield
        gc.freeze()
