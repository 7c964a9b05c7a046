"""Orders the overloads that a backend lacks by the real architectures that each one completes."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

#: The overloads that one architecture lacks.
Needs = frozenset[str]


class Step(NamedTuple):
    overload: str
    #: How many architectures need it.
    needed_by: int = 0
    #: How many lack nothing once it and the steps before it are written, and lacked something before.
    completes: int = 0


def steps_for(needs: Iterable[Needs]) -> Iterator[Step]:
    """Yield every overload that is needed, in the order in which to write them.

    Next come the overloads that one architecture still lacks, chosen so that they complete the most architectures for
    each overload written. Among them the most needed come first. So there is an order even where no single step helps.
    """
    left = Counter(filter(None, needs))
    needed_by = Counter(name for each in left.elements() for name in each)

    def worth(group: Needs) -> tuple[float, float, list[str]]:
        completed = sum(count for other, count in left.items() if other <= group)
        return -completed / len(group), -sum(needed_by[name] for name in group) / len(group), sorted(group)

    while left:
        for name in sorted(min(left, key=worth), key=lambda name: (-needed_by[name], name)):
            left = Counter(each - {name} for each in left.elements())
            yield Step(name, needed_by[name], left.pop(frozenset(), 0))
