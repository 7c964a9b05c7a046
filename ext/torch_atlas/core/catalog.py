"""Indexes over the facts. Each is built when a view first asks for it."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

from torch_atlas.core.facts import Facts
from torch_atlas.core.names import operator_of
from torch_atlas.features.benchmarks.records import Benchmarks
from torch_atlas.features.decompositions.tables import Entry
from torch_atlas.features.history.releases import Release, stored_releases
from torch_atlas.features.operators.records import Overload
from torch_atlas.features.quantization.patterns import PatternIndex

T = TypeVar("T")


class Catalog:
    def __init__(self, facts: Facts, benchmarks: Benchmarks | None = None, *, whole_site: bool = False) -> None:
        self.facts = facts
        self.benchmarks = benchmarks
        #: Every part is at hand, so a view may use what needs all traces, such as the reverse index.
        self.whole_site = whole_site
        self._derived: dict[Callable[[Catalog], Any], Any] = {}

    def derived(self, build: Callable[["Catalog"], T]) -> T:
        """``build(self)``, made once: for an index that many pages share."""
        if build not in self._derived:
            self._derived[build] = build(self)
        value: T = self._derived[build]
        return value

    @cached_property
    def overloads(self) -> dict[str, Overload]:
        return {overload.name: overload for overload in self.facts.operators.overloads}

    @cached_property
    def operators(self) -> dict[str, list[Overload]]:
        """The overloads of each operator: the default one first, out= forms last."""
        groups = defaultdict(list)
        for overload in sorted(self.overloads.values(), key=_reading_order):
            groups[overload.operator].append(overload)
        return dict(groups)

    @cached_property
    def _entries(self) -> dict[str, dict[str, Entry]]:
        entries: dict[str, dict[str, Entry]] = defaultdict(dict)
        for name in self.facts.table_names:
            for entry in self.facts.table(name).entries:
                entries[entry.overload][name] = entry
        return entries

    def entries(self, overload: str) -> dict[str, Entry]:
        """An overload's entry in each table that has one."""
        return self._entries.get(overload, {})

    def is_outside_core(self, overload: str) -> bool:
        """False for an overload that we know nothing of."""
        return overload in self.overloads and not self.overloads[overload].core

    def is_core(self, overload: str) -> bool:
        return overload in self.overloads and self.overloads[overload].core

    @cached_property
    def releases(self) -> list[Release]:
        return stored_releases()

    @cached_property
    def elsewhere(self) -> dict[str, list[str]]:
        """By operator, the overloads that other releases have and this torch lacks."""
        sets = [set(release.overloads) for release in self.releases] or [set()]
        groups = defaultdict(list)
        for name in sorted(set.union(*sets) - set.intersection(*sets) - self.overloads.keys()):
            groups[operator_of(name)].append(name)
        return dict(groups)

    @cached_property
    def patterns(self) -> PatternIndex:
        return PatternIndex(self.facts)


def _reading_order(overload: Overload) -> tuple[str, bool, bool, str]:
    return overload.operator, overload.variant == "out", not overload.name.endswith(".default"), overload.name.lower()
