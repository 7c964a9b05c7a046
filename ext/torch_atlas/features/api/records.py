"""PyTorch's public Python names, and the calls of them that were run."""

from collections.abc import Iterable
from typing import Literal

from torch_atlas.core.record import Record
from torch_atlas.features.models.dimensions import Dimensions
from torch_atlas.features.training.records import Backward

Kind = Literal["function", "method", "property", "module"]

#: The stages of a path, as indexes into ``Call.stages``.
RECORDED, FUNCTIONAL, DECOMPOSED = range(3)


class PublicName(Record, frozen=True):
    """Read from the installed torch, and never recorded, since it quotes PyTorch's text."""

    kind: Kind = "function"
    #: Those that can be passed by position.
    parameters: tuple[str, ...] = ()
    #: It is written in C++, as the binding of the operator of the same name.
    binds_operator: bool = False
    #: The first sentence of its docstring.
    summary: str = ""
    #: The name under which PyTorch documents this very object; empty if it has no docstring.
    documented_as: str = ""


class PublicNames(Record, frozen=True):
    names: dict[str, PublicName] = {}
    #: The first sentence of the docstring of each operator that has one, as those of ``prims`` do.
    operators: dict[str, str] = {}


class Call(Record, frozen=True):
    """A call as Python text, which is what was run."""

    #: For a module, only the parentheses of its call.
    expression: str
    #: The expression that makes each tensor, by its variable.
    inputs: dict[str, str] = {}
    #: The expression that makes the module.
    module: str = ""
    #: The module has to run once before it has weights.
    lazy: bool = False
    #: By name, as Python text. Tensors are left out.
    arguments: dict[str, str] = {}
    #: How it differs from the ordinary call.
    differs: tuple[str, ...] = ()
    #: The first warning of eager mode, such as that the function is deprecated.
    warning: str = ""
    #: The overloads after each stage that succeeded.
    stages: tuple[tuple[str, ...], ...] = ()
    #: A digest of the graph that export records, with its shapes and constants.
    graph: str = ""
    #: What the next stage raised.
    error: str = ""
    backward: Backward = Backward()

    @property
    def text(self) -> str:
        return self.module + self.expression

    @property
    def path(self) -> tuple[object, ...]:
        """Equal for calls that ask the same of a backend."""
        return self.stages, self.error, self.backward_path

    @property
    def backward_path(self) -> tuple[object, ...]:
        return self.backward.outcome, frozenset(self.backward.operators)

    def operators(self, stage: int) -> tuple[str, ...] | None:
        """None if export did not get that far."""
        return self.stages[stage] if stage < len(self.stages) else None


class Dynamic(Record, frozen=True):
    """The ordinary call, exported with ``Dim.AUTO`` for every dimension."""

    #: The overloads that export records, and those that the default table leaves, as far as it got.
    stages: tuple[tuple[str, ...], ...] = ()
    error: str = ""
    dimensions: Dimensions = Dimensions()


class Observed(Record, frozen=True):
    #: The ordinary call comes first.
    calls: tuple[Call, ...] = ()
    #: Other changes to the ordinary call that were exported, and took its path.
    same_path: tuple[tuple[str, ...], ...] = ()
    #: None if no input has a dimension, or if export refuses the call anyway.
    dynamic: Dynamic | None = None
    #: Why there is no call.
    reason: str = ""


class Calls(Record, frozen=True):
    names: dict[str, Observed] = {}

    def restricted(self, names: Iterable[str]) -> "Calls":
        wanted = set(names)
        return Calls({name: each for name, each in self.names.items() if name in wanted})
