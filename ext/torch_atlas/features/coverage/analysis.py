"""Sorts operators by whether a backend with a given op set can run them."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from torch_atlas.core.catalog import Catalog
from torch_atlas.features.decompositions.index import entries_of
from torch_atlas.features.decompositions.parts import TABLES, TRACES
from torch_atlas.features.decompositions.traces import OperatorSet, Traces
from torch_atlas.features.op_sets.records import OpSet
from torch_atlas.features.op_sets.resolving import resolve_op_set
from torch_atlas.features.operators.index import all_overloads, functional_form, is_core

Status = Literal["native", "reachable", "missing", "unknown"]
STATUSES: tuple[Status, ...] = ("native", "reachable", "missing", "unknown")

#: Which of an overload's graphs must be covered: ``all``, ``any``, or ``next`` for the main one.
_Rule = Callable[[Iterator[bool]], bool]


@dataclass(frozen=True)
class Standing:
    status: Status
    #: For "reachable", the overloads that are decomposed on the way, itself first.
    through: tuple[str, ...] = ()
    #: What has to be implemented, if only for some inputs; or for "unknown", what we could not run.
    blockers: tuple[str, ...] = ()
    #: Some of its examples reach the op set and others do not. The status is that of the main example.
    for_some_inputs: bool = False


class Coverage:
    """An overload is reachable when the main graph of its entry holds only native and reachable overloads."""

    def __init__(self, catalog: Catalog, op_set: OpSet, table: str, about: Iterable[str] | None = None) -> None:
        """With ``about``, only those overloads and what they lead to are traced, and only they may be asked about."""
        self.catalog, self.name, self.table = catalog, op_set.name, table
        resolved = resolve_op_set(catalog, op_set)
        self.native, self.unrecognised = resolved.overloads, resolved.unrecognised
        self.entries = frozenset(entry.overload for entry in catalog.facts.get(TABLES, table).entries)
        self._traces = catalog.facts.get(TRACES) if about is None else self._traces_below(about)
        self._graphs = {name: found for name in all_overloads(catalog) if (found := self._graphs_of(name))}
        self._reachable = self._closure(self.native)
        self._partly = self._closure(self.native, any)
        self._wholly = self._closure(self.native, all)
        # What would be reachable if all that we could not run turned out well.
        self._reachable_at_best = self._closure(self.native | set(filter(self._is_untried, all_overloads(catalog))))

    def _traces_below(self, names: Iterable[str]) -> Traces:
        traces, seen, wanted = Traces(), set[str](), set(names)
        while wanted := (wanted & self.entries) - self.native - seen:
            seen |= wanted
            traces = traces.merged(self.catalog.facts.get(TRACES, only=wanted))
            if self.entries <= traces.overloads.keys():
                break
            wanted = {each for name in wanted for graph in traces.operator_sets(self.table, name) for each in graph}
        return traces

    def _graphs_of(self, name: str) -> tuple[OperatorSet, ...]:
        """An entry that declines leaves the overload itself, and we take that for its usual case."""
        if name in self.entries:
            entry = self._traces.entry(self.table, name)
            declined = entry is not None and any(failure.outcome == "declines" for failure in entry.failures)
            return (*([(name,)] if declined else []), *(entry.operator_sets if entry else ()))
        overload = all_overloads(self.catalog)[name]
        if overload.variant in ("inplace", "out") and (functional := functional_form(self.catalog, name)) != name:
            # Export makes these functional before any table applies.
            return ((functional,),)
        # It also opens the composites that no table lists.
        opened = self._traces.exports_to(name) if overload.composite else ()
        return opened if self._is_opened_by_export(name) else ()

    def _is_opened_by_export(self, name: str) -> bool:
        return "export" not in entries_of(self.catalog, name) and not is_core(self.catalog, name)

    def _is_untried(self, name: str) -> bool:
        expands = name in self.entries or (
            all_overloads(self.catalog)[name].composite and self._is_opened_by_export(name)
        )
        return expands and name not in self._graphs

    def _closure(self, start: Iterable[str], rule: _Rule = next) -> set[str]:
        """Grows from the op set upwards, so an entry that only leads back to itself never counts."""
        done = set(start)
        pending = list(done)
        pending += (name for name, graphs in self._graphs.items() if not all(graphs) and name not in done)
        while pending:
            ready = pending.pop()
            for name in (ready, *self._users.get(ready, ())):
                if name not in done and self._is_covered(name, done, rule):
                    done.add(name)
                    pending.append(name)
        return done

    def _is_covered(self, name: str, done: set[str], rule: _Rule = next) -> bool:
        return rule(done.issuperset(graph) for graph in self._graphs[name])

    @cached_property
    def _users(self) -> dict[str, list[str]]:
        users = defaultdict(list)
        for name in self._graphs:
            for each in self._products(name):
                users[each].append(name)
        return users

    def _products(self, name: str) -> list[str]:
        return sorted({each for graph in self._graphs.get(name, ()) for each in graph})

    def _descendants(self, name: str, stop: Container[str], *, main_only: bool = True) -> list[str]:
        seen, pending = {name: None}, [name]
        while pending:
            parent = pending.pop(0)
            for each in self._graphs.get(parent, [()])[0] if main_only else self._products(parent):
                if each not in seen and each not in stop:
                    seen[each] = None
                    pending.append(each)
        return list(seen)

    def _dead_ends(self, names: Iterable[str]) -> tuple[str, ...]:
        return tuple(sorted(each for each in names if each not in self._graphs or each in self._products(each)))

    def standing(self, name: str) -> Standing:
        if name in self.native:
            return Standing("native")
        if name in self._reachable:
            through = tuple(self._descendants(name, self.native))
            if name in self._wholly:
                return Standing("reachable", through)
            others = self._descendants(name, self._wholly, main_only=False)
            return Standing("reachable", through, self._dead_ends(others) or (name,), for_some_inputs=True)
        if name in self._reachable_at_best:
            return Standing("unknown", blockers=self._dead_ends(self._descendants(name, self._reachable)))
        blockers = self._dead_ends(self._descendants(name, self._reachable_at_best)) or (name,)
        return Standing("missing", blockers=blockers, for_some_inputs=name in self._partly)

    @cached_property
    def standings(self) -> dict[str, Standing]:
        """For all of aten, and whatever else the op set or the user's project has."""
        names = (
            name for name, each in all_overloads(self.catalog).items() if name.startswith("aten.") or each.from_project
        )
        return {name: self.standing(name) for name in sorted({*names, *self.native})}

    def names(self, status: Status, *, core_only: bool = False) -> list[str]:
        return [
            name
            for name, standing in self.standings.items()
            if standing.status == status and (not core_only or is_core(self.catalog, name))
        ]

    def next_steps(self, most: int = 20) -> list[tuple[str, list[str]]]:
        """The missing overloads that would make the most others reachable, each with those others."""
        gains = []
        for name in self._users.keys() - self._reachable:
            done, pending = {*self._reachable, name}, [name]
            while pending:
                for user in self._users.get(pending.pop(), ()):
                    if user not in done and self._is_covered(user, done):
                        done.add(user)
                        pending.append(user)
            gained = {functional_form(self.catalog, each) for each in done - self._reachable if each in self.standings}
            if gained := gained - self._reachable - {name}:
                gains.append((name, sorted(gained)))
        return sorted(gains, key=lambda pair: (-len(pair[1]), pair[0]))[:most]

    @cached_property
    def useful_entries(self) -> list[str]:
        """The entries that lead to the op set. Any other would take apart what is native, or gain nothing."""
        return sorted((self.entries & self._reachable) - self.native)
