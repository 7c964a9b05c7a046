"""Works out where an overload stands with a runtime, and tells a built-in op set from one of the user's."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec.structs import replace

from torch_atlas.core.catalog import Catalog, Slot, per_catalog
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.facts import Facts
from torch_atlas.core.part import Only
from torch_atlas.core.spellings import HIGHER_ORDER
from torch_atlas.features.export.parts import TORCHS_TRACES
from torch_atlas.features.op_sets.arguments import named_op_set
from torch_atlas.features.op_sets.parts import OP_SETS
from torch_atlas.features.op_sets.records import OpSet
from torch_atlas.features.op_sets.resolving import Resolved, resolve_op_set
from torch_atlas.features.operators.index import all_overloads
from torch_atlas.features.runtimes.parts import DECLARED, RUNTIME_EXPORTS, deciding_export
from torch_atlas.features.runtimes.records import HOW, RUNTIMES, Declared
from torch_atlas.observe.exports import Export
from torch_atlas.terminal.reader import Reader

Status = Literal["native", "reachable", "missing", "unknown"]
_NOT_EXPORTED = Export("not-run", "It was not exported.")
OP_SET_HELP = f"{', '.join(RUNTIMES)}, a file or package.module:attribute; to choose a column, add #supported:TITLE"


class Standing(NamedTuple):
    status: Status
    #: What its table leaves, and those of them that it lacks.
    left: tuple[str, ...] = ()
    lacking: tuple[str, ...] = ()
    #: How a native one is served, if not by a kernel of the runtime's own. Or why it is unknown.
    note: str = ""


#: The user's op sets, each with a function that gives an overload's standing in it.
OWN_OP_SETS = Slot[None, tuple[str, Callable[[str], Standing]]]()


class Standings:
    def __init__(self, catalog: Catalog, runtime: str) -> None:
        self._catalog, self.runtime = catalog, runtime
        self.declared = catalog.facts.get(DECLARED, runtime)
        self._known: dict[str, Standing] = {}

    @cached_property
    def resolved(self) -> Resolved:
        return resolve_op_set(self._catalog, self.declared.op_set, suggest=False)

    def of(self, overload: str, beside: Only = None) -> Standing:
        """Return an overload's standing. A command that asks about few overloads names them all in ``beside``."""
        if overload not in self._known:
            self._known[overload] = self._standing(overload, beside)
        return self._known[overload]

    def _standing(self, overload: str, beside: Only) -> Standing:
        if entries := self.resolved.entries.get(overload):
            return Standing("native", note=entries[0].fields.get(HOW, ""))
        export = self.left(overload, beside)
        if error := export.error:
            return Standing("unknown", note=error if export is _NOT_EXPORTED else f"Export fails. {error}")
        lacking = tuple(each for each in export.operators if each not in self.resolved.overloads)
        return Standing("missing" if lacking else "reachable", export.operators, lacking)

    def takes_unlisted(self, overload: str, beside: Only = None) -> bool:
        """Say whether nothing speaks against an overload in a model, although the runtime does not list it."""
        if self.declared.falls_back:
            return not overload.startswith(HIGHER_ORDER)
        return RUNTIMES[self.runtime].skips_table and self.of(overload, beside).status == "reachable"

    def left(self, overload: str, beside: Only = None) -> Export:
        """Return what the runtime's table leaves of the overload's deciding call."""
        if not self.declared.lowering.decomposes or (self.declared.keeps_mutations and self._mutates(overload)):
            return Export("runs", operators=(overload,))
        facts = self._catalog.facts
        default = deciding_export(facts.get(TORCHS_TRACES, only=beside), overload)
        if default is None or not overload.startswith("aten."):
            return _NOT_EXPORTED
        found = facts.get(RUNTIME_EXPORTS, only=beside).find(self.runtime, default.call, Export) or default.observation
        return replace(found, applied=())

    def _mutates(self, overload: str) -> bool:
        known = all_overloads(self._catalog).get(overload)
        return bool(known and known.variant != "functional")


@per_catalog
def built_in_standings(catalog: Catalog) -> dict[str, Standings]:
    """Return the standings of each built-in op set, unless an op set of the user's has taken its name."""
    facts = catalog.facts
    return {name: Standings(catalog, name) for name in facts.names(DECLARED) if name not in facts.names(OP_SETS)}


def built_in(facts: Facts, name: str) -> Declared | None:
    if name not in RUNTIMES or name in facts.names(OP_SETS):
        return None
    if name not in facts.names(DECLARED):
        raise AtlasError(f"The snapshot has no op set {name}. Make it again with `torch-atlas snapshot -o FILE`.")
    return facts.get(DECLARED, name)


def op_set_argument(reader: Reader, target: str, facts: Facts) -> tuple[OpSet, Declared | None]:
    """Return the op set that a command names, and its runtime's record if it is a built-in one."""
    declared = None if target in RUNTIMES and Path(target).is_file() else built_in(facts, target)
    return declared.op_set if declared else named_op_set(reader, target, facts), declared
