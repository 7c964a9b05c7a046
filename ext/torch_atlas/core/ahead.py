"""A fork on a second core makes the next result while this process uses the last."""

import multiprocessing
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from typing import TypeVar

from torch_atlas.core.machine import usable_cores

T = TypeVar("T")
R = TypeVar("R")


def made_ahead(make: Callable[[T], R], items: Sequence[T], *, is_worth_a_fork: bool) -> Generator[R, None, None]:
    """Yield what ``make`` gives for each item, in order. ``make`` must be safe to call twice for an item.

    If the fork fails or is killed, this process makes the rest, and so meets any error itself.
    """
    if not is_worth_a_fork or usable_cores() < 2:
        yield from map(make, items)
        return
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def run() -> None:
        # With no reader left but its parent, the fork ends at its next result if the parent is killed.
        receiver.close()
        with suppress(BaseException):
            for item in items:
                sender.send(make(item))

    fork = multiprocessing.get_context("fork").Process(target=run)
    with sender:
        fork.start()
    try:
        for item in items:
            try:
                result = receiver.recv()
            except (EOFError, OSError):
                result = make(item)
            yield result
    finally:
        receiver.close()
        fork.join()
