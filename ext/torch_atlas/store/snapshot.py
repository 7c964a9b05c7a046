"""All the facts about one torch in one file."""

from collections.abc import Collection
from functools import cached_property

from torch_atlas.core.build import Build
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.facts import Facts
from torch_atlas.core.record import Record
from torch_atlas.features.coverage.records import OpSet
from torch_atlas.features.decompositions.tables import Table
from torch_atlas.features.decompositions.traces import Traces
from torch_atlas.features.operators.records import Operators
from torch_atlas.features.quantization.probes import Probes
from torch_atlas.features.quantization.records import Backend, Registries
from torch_atlas.store.formats import StoredFormat


class Snapshot(Record, frozen=True):
    build: Build
    operators: Operators = Operators()
    tables: dict[str, Table] = {}
    backends: dict[str, Backend] = {}
    registries: Registries = Registries()
    op_sets: dict[str, OpSet] = {}
    traces: Traces = Traces()
    probes: dict[str, Probes] = {}


SNAPSHOT = StoredFormat("torch-atlas-snapshot", 1, Snapshot, "snapshot", "torch-atlas snapshot -o FILE")


def snapshot_of(facts: Facts) -> Snapshot:
    return Snapshot(
        facts.build,
        facts.operators,
        {name: facts.table(name) for name in facts.table_names},
        {name: facts.backend(name) for name in facts.backend_names},
        facts.registries,
        {name: facts.op_set(name) for name in facts.op_set_names},
        facts.traces(),
        {name: facts.probes(name) for name in facts.backend_names},
    )


class StoredFacts(Facts):
    def __init__(self, snapshot: Snapshot) -> None:
        if unprobed := snapshot.backends.keys() - snapshot.probes.keys():
            raise AtlasError(
                f"The snapshot has no probes for {min(unprobed)}. Make it again with `{SNAPSHOT.command}`."
            )
        self._snapshot = snapshot
        self.backend_names = tuple(snapshot.backends)
        self.table_names = tuple(snapshot.tables)
        self.op_set_names = tuple(snapshot.op_sets)

    @cached_property
    def build(self) -> Build:
        return self._snapshot.build

    @cached_property
    def operators(self) -> Operators:
        return self._snapshot.operators

    @cached_property
    def registries(self) -> Registries:
        return self._snapshot.registries

    def table(self, name: str) -> Table:
        self._require("table", name, self.table_names)
        return self._snapshot.tables[name]

    def backend(self, name: str) -> Backend:
        self._require("backend", name, self.backend_names)
        return self._snapshot.backends[name]

    def op_set(self, name: str) -> OpSet:
        self._require("op set", name, self.op_set_names)
        return self._snapshot.op_sets[name]

    def traces(self, only: Collection[str] | None = None) -> Traces:
        return self._snapshot.traces

    def probes(self, backend: str, only: Collection[str] | None = None) -> Probes:
        self._require("backend", backend, self.backend_names)
        return self._snapshot.probes[backend]
