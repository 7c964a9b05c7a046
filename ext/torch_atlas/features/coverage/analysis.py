"""Sorts operators by whether a backend with a given op set, or a built-in runtime, can run them."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from torch_atlas.calls.call import Call
from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.core.project import DEFAULT_TABLE
from torch_atlas.core.spellings import HIGHER_ORDER
from torch_atlas.features.coverage.exports import default_exports, exported
from torch_atlas.features.export.parts import TABLES
from torch_atlas.features.op_sets.parts import OP_SETS
from torch_atlas.features.op_sets.records import OpSet
from torch_atlas.features.op_sets.resolving import resolve_op_set
from torch_atlas.features.operators.index import all_overloads, is_core
from torch_atlas.features.runtimes.parts import deciding_export
from torch_atlas.features.runtimes.records import Declared
from torch_atlas.features.runtimes.standings import Standing, Standings, Status
from torch_atlas.observe.exports import Export, RuntimeTable
from torch_atlas.observe.report import Seen

STATUSES: tuple[Status, ...] = ("native", "reachable", "missing", "unknown")
_SHOWN_NAMESPACES = ("aten.", HIGHER_ORDER)
NOT_IN_SNAPSHOT = "The snapshot holds no export of it with this op set and table."
_NOT_HELD = Export("not-run", NOT_IN_SNAPSHOT)


class CallVerdict(NamedTuple):
    """How one call fares with the op set."""

    call: Call
    export: Export
    #: What export left that the op set lacks.
    lacking: tuple[str, ...]

    @property
    def status(self) -> Status:
        return "unknown" if self.export.error else "missing" if self.lacking else "reachable"


class Judgement(NamedTuple):
    """How an overload fares with the op set, over all its calls."""

    status: Status
    #: The verdict on the call that decides. It is None if there is no call.
    main: CallVerdict | None = None
    #: The other examples that end the other way: missing for an overload that is reachable, and the reverse.
    exceptions: tuple[CallVerdict, ...] = ()
    #: Why it is unknown.
    reason: str = ""

    @property
    def blockers(self) -> tuple[str, ...]:
        """List what has to be implemented, if only for some inputs."""
        verdicts = [self.main] if self.status == "missing" else self.exceptions
        return tuple(sorted({name for each in verdicts if each for name in each.lacking}))


UNSETTLED = Judgement("unknown", reason=NOT_IN_SNAPSHOT)


class Coverage:
    """An overload is reachable when export, with the table and the op set kept whole, leaves only the op set of it."""

    def __init__(
        self,
        catalog: Catalog,
        op_set: OpSet,
        table: str,
        about: Iterable[str] | None = None,
        *,
        is_built_in: bool = False,
    ) -> None:
        """With ``about``, only those overloads are exported and listed."""
        self.catalog, self.name, self.table = catalog, op_set.name, table
        self.resolved = resolve_op_set(catalog, op_set, suggest=not is_built_in)
        #: What its registry has besides operators is then nobody's mistake.
        self.is_built_in = is_built_in
        #: Set if the table is a runtime's, and not one that has a name.
        self.lowering: RuntimeTable | None = None
        self.native = self.resolved.overloads
        # Here, so that a table that cannot be loaded is reported at once.
        _ = self.entries
        known = all_overloads(catalog)
        shown = (name for name, each in known.items() if name.startswith(_SHOWN_NAMESPACES) or each.from_project)
        self._names = sorted(
            {*shown, *self.native, *self.resolved.unsupported} if about is None else known.keys() & about
        )

    @cached_property
    def entries(self) -> frozenset[str]:
        return frozenset(entry.overload for entry in self.catalog.facts.get(TABLES, self.table).entries)

    @cached_property
    def exports(self) -> dict[str, Seen[Export]]:
        return exported(self.catalog, self.table, self.native, self._names)

    @cached_property
    def standings(self) -> dict[str, Judgement]:
        """Judge aten, the higher-order operators, and whatever else the op set or the user's project has."""
        return {name: self._standing(name) for name in self._names}

    @property
    def unsettled(self) -> list[str]:
        """List the overloads that are unknown only because a snapshot does not hold their exports."""
        return [name for name, each in self.standings.items() if each is UNSETTLED]

    def verdicts(self, name: str) -> list[CallVerdict]:
        """Judge each call of an overload, starting with the one that decides its status."""
        found = []
        # A question about a shape vanishes with static shapes, but a backend must be ready for it.
        for call, _ in sorted(default_exports(self.catalog).exports(name), key=lambda each: not each.call.dynamic):
            export = self.exports[key].observation if (key := call.id) in self.exports else _NOT_HELD
            found.append(self._verdict(call, export))
        return found

    def _verdict(self, call: Call, export: Export) -> CallVerdict:
        return CallVerdict(call, export, tuple(each for each in export.operators if each not in self.native))

    def _standing(self, name: str) -> Judgement:
        verdicts = self.verdicts(name)
        main = next(iter(verdicts), None)
        if name in self.native:
            return Judgement("native", main)
        if main is None:
            return Judgement("unknown", reason=default_exports(self.catalog).reason(name) or "It has no example.")
        # One example that is not settled may be the one that makes it reachable for some inputs only.
        if any(each.export is _NOT_HELD for each in verdicts):
            return UNSETTLED
        if main.export.error:
            return Judgement("unknown", main, reason=f"Export fails. {main.export.error}")
        exceptions = tuple(each for each in verdicts if each.status not in (main.status, "unknown"))
        return Judgement(main.status, main, exceptions)

    def standing_of(self, name: str) -> Standing:
        """Return the overload's standing in the form that it has with a built-in runtime."""
        found = self.standings.get(name)
        return Standing(found.status, lacking=found.blockers) if found else Standing("unknown")

    def names(self, status: Status, *, core_only: bool = False) -> list[str]:
        return [
            name
            for name, standing in self.standings.items()
            if standing.status == status and (not core_only or is_core(self.catalog, name))
        ]

    @property
    def kept_whole(self) -> list[str]:
        """List the overloads of the op set whose entry is taken out of the table."""
        return sorted(self.entries & self.native)


@per_catalog
def project_coverages(catalog: Catalog) -> dict[str, Coverage]:
    """Give the coverage of each of the project's op sets, through the table of the same name if there is one."""
    tables = catalog.facts.names(TABLES)
    return {
        name: Coverage(catalog, catalog.facts.get(OP_SETS, name), name if name in tables else DEFAULT_TABLE)
        for name in catalog.facts.names(OP_SETS)
    }


class BuiltInCoverage(Coverage):
    """The coverage of a runtime with its own table, from the recorded export of each deciding call."""

    def __init__(self, catalog: Catalog, declared: Declared) -> None:
        self._runtime = Standings(catalog, declared.op_set.name)
        super().__init__(catalog, declared.op_set, declared.op_set.name, is_built_in=True)
        self.lowering = declared.lowering

    @cached_property
    def entries(self) -> frozenset[str]:
        return self._runtime.declared.lowering.overloads

    def verdicts(self, name: str) -> list[CallVerdict]:
        default = deciding_export(default_exports(self.catalog), name)
        return [self._verdict(default.call, self._runtime.left(name))] if default else []

    @property
    def kept_whole(self) -> list[str]:
        return list(self._runtime.declared.lowering.preserved)


def coverage_of(catalog: Catalog, op_set: OpSet, declared: Declared | None, table: str) -> Coverage:
    """Make the coverage of an op set. With no table named, a runtime has its own, and any other the default one."""
    if declared and not table:
        return BuiltInCoverage(catalog, declared)
    return Coverage(catalog, op_set, table or DEFAULT_TABLE, is_built_in=declared is not None)
