"""The coverage of a built-in op set, with the runtime's own table."""

from functools import cached_property

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.project import DEFAULT_TABLE
from torch_atlas.features.coverage.analysis import CallVerdict, Coverage
from torch_atlas.features.coverage.exports import default_exports
from torch_atlas.features.op_sets.records import OpSet
from torch_atlas.features.runtimes.parts import deciding_export
from torch_atlas.features.runtimes.records import Declared
from torch_atlas.features.runtimes.standings import Standings


class BuiltInCoverage(Coverage):
    """Its exports are recorded, of the deciding example alone."""

    def __init__(self, catalog: Catalog, declared: Declared) -> None:
        self._runtime = Standings(catalog, declared.op_set.name)
        super().__init__(catalog, declared.op_set, declared.op_set.name, is_built_in=True)
        self.lowering = declared.lowering

    @cached_property
    def entries(self) -> frozenset[str]:
        return self._runtime.declared.lowering.overloads

    def verdicts(self, name: str) -> list[CallVerdict]:
        if not (default := deciding_export(default_exports(self.catalog), name)):
            return []
        export = self._runtime.left(name)
        return [CallVerdict(default.call, export, tuple(each for each in export.operators if each not in self.native))]

    @property
    def kept_whole(self) -> list[str]:
        return list(self._runtime.declared.lowering.preserved)


def coverage_of(catalog: Catalog, op_set: OpSet, declared: Declared | None, table: str) -> Coverage:
    """With no table named, a built-in op set has its runtime's, and any other the default one."""
    if declared and not table:
        return BuiltInCoverage(catalog, declared)
    return Coverage(catalog, op_set, table or DEFAULT_TABLE, is_built_in=declared is not None)
