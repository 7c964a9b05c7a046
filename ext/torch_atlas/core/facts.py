"""What the upper layers may ask about a torch, whether it is installed or stored in a snapshot."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from functools import cached_property

from torch_atlas.core.build import Build
from torch_atlas.core.names import unknown_name
from torch_atlas.features.coverage.records import OpSet
from torch_atlas.features.decompositions.tables import Table
from torch_atlas.features.decompositions.traces import Traces
from torch_atlas.features.operators.records import Operators
from torch_atlas.features.quantization.probes import Probes
from torch_atlas.features.quantization.records import Backend, Registries

_SETTINGS = {"backend": "atlas_backends", "table": "atlas_tables", "op set": "atlas_op_sets"}


class Facts(ABC):
    """Each part is fetched when it is first asked for, so nobody pays for what they do not show."""

    backend_names: tuple[str, ...]
    table_names: tuple[str, ...]
    op_set_names: tuple[str, ...]

    @cached_property
    @abstractmethod
    def build(self) -> Build: ...

    @cached_property
    @abstractmethod
    def operators(self) -> Operators: ...

    @cached_property
    @abstractmethod
    def registries(self) -> Registries: ...

    @abstractmethod
    def table(self, name: str) -> Table: ...

    @abstractmethod
    def backend(self, name: str) -> Backend: ...

    @abstractmethod
    def op_set(self, name: str) -> OpSet: ...

    @abstractmethod
    def traces(self, only: Collection[str] | None = None) -> Traces:
        """The traces of at least these overloads, or of all."""

    @abstractmethod
    def probes(self, backend: str, only: Collection[str] | None = None) -> Probes:
        """The probes of at least these patterns, or of all."""

    @staticmethod
    def _require(what: str, name: str, known: Collection[str]) -> None:
        if name not in known:
            raise unknown_name(what, name, known, f"For one of your own, see {_SETTINGS[what]}.")
