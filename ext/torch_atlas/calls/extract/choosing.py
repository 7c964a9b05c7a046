"""Chooses our own typical call of a target, which leads where no model makes one. None is chosen because it exports."""

from collections.abc import Iterable, Sequence
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

#: A sample that eager mode has accepted.
T = TypeVar("T")


class SampleSource(NamedTuple, Generic[T]):
    """The samples of one source that eager mode accepts. It is read only if no source before it has any."""

    accepted: Iterable[T]
    #: Someone chose them, the best first, so they are taken as they are. Other samples are there to test corners.
    is_deliberate: bool = False


class Ranking(Protocol[T]):
    """What makes a call of one kind of target odd, and how to make it less so."""

    def starts(self, accepted: Iterable[T]) -> Sequence[T]:
        """Return the few samples that are worth improving."""

    def improved(self, start: T) -> T:
        """Bring a sample as near to what people write as eager mode allows."""

    def oddness(self, improved: T, start: T) -> tuple[Any, ...]:
        """Return a key by which the call that people are likeliest to write sorts first."""


def typical_call(ranking: Ranking[T], *sources: SampleSource[T]) -> T | None:
    """Return the typical call from the first source that has a sample."""
    for source in sources:
        if source.is_deliberate:
            found = next(iter(source.accepted), None)
        else:
            pairs = [(ranking.improved(each), each) for each in ranking.starts(source.accepted)]
            found = min(pairs, key=lambda pair: ranking.oddness(*pair))[0] if pairs else None
        if found is not None:
            return found
    return None
