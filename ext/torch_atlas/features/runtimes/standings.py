"""Where an overload stands with a runtime, going by its registry and by export with its table."""

from functools import cached_property
from typing import Literal, NamedTuple

from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.core.part import Only
from torch_atlas.features.decompositions.parts import TORCHS_TRACES
from torch_atlas.features.op_sets.parts import OP_SETS
from torch_atlas.features.op_sets.resolving import Resolved, resolve_op_set
from torch_atlas.features.runtimes.parts import DECLARED, LEFT, deciding_export
from torch_atlas.features.runtimes.records import HOW, Left

Status = Literal["native", "reachable", "missing", "unknown"]


class Standing(NamedTuple):
    status: Status
    #: What its table leaves, and those of them that it lacks.
    left: tuple[str, ...] = ()
    lacking: tuple[str, ...] = ()
    #: How a native one is served, if not by a kernel of the runtime's own. Or why it is unknown.
    note: str = ""


class Standings:
    def __init__(self, catalog: Catalog, runtime: str) -> None:
        self._catalog, self.runtime = catalog, runtime
        self.declared = catalog.facts.get(DECLARED, runtime)
        self._known: dict[str, Standing] = {}

    @cached_property
    def resolved(self) -> Resolved:
        return resolve_op_set(self._catalog, self.declared.op_set, suggest=False)

    def of(self, overload: str, beside: Only = None) -> Standing:
        """``beside`` are the overloads that will be asked about with it, where not all will be."""
        if overload not in self._known:
            self._known[overload] = self._standing(overload, beside)
        return self._known[overload]

    def _standing(self, overload: str, beside: Only) -> Standing:
        if entries := self.resolved.entries.get(overload):
            return Standing("native", note=entries[0].fields.get(HOW, ""))
        left, error = self.left(overload, beside)
        if left is None:
            return Standing("unknown", note=error)
        lacking = tuple(each for each in left if each not in self.resolved.overloads)
        return Standing("missing" if lacking else "reachable", left, lacking)

    def left(self, overload: str, beside: Only = None) -> tuple[tuple[str, ...] | None, str]:
        """The overloads that its table leaves of the deciding example, or else why that is not known."""
        if not self.declared.lowering.decomposes:
            return (overload,), ""
        facts = self._catalog.facts
        default = deciding_export(facts.get(TORCHS_TRACES, only=beside), overload)
        if default is None or not overload.startswith("aten."):
            return None, "It was not exported."
        own = facts.get(LEFT, only=beside).runtimes.get(self.runtime, Left())
        if overload in own.operators:
            return own.operators[overload], ""
        if error := own.errors.get(overload, default.error):
            return None, f"Export fails. {error}"
        return default.operators, ""


@per_catalog
def built_in_standings(catalog: Catalog) -> dict[str, Standings]:
    """Without those whose name an op set of the user's has taken."""
    facts = catalog.facts
    return {name: Standings(catalog, name) for name in facts.names(DECLARED) if name not in facts.names(OP_SETS)}
