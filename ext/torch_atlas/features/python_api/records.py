"""Holds PyTorch's public Python names, and what was observed of their calls."""

from functools import cached_property
from typing import NamedTuple

from torch_atlas.calls.call import Call, Change, Choice, PublicKind
from torch_atlas.core.record import Record
from torch_atlas.observe.backward import BACKWARD, Backward
from torch_atlas.observe.dimensions import Dimensions
from torch_atlas.observe.exports import EXPORT, OperatorSet
from torch_atlas.observe.observation import Observation
from torch_atlas.observe.report import Survey

#: The stages of a path, as indexes into ``ExportPath.stages``.
RECORDED, FUNCTIONAL, DECOMPOSED = range(3)


class PublicName(Record, frozen=True):
    """This is read from the installed torch and never recorded, since it quotes PyTorch's text."""

    kind: PublicKind = "function"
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


class ExportPath(Observation, frozen=True, tag="path"):
    """This is what each stage of export left of a call. If one raised, the message is its error."""

    #: The overloads after each stage that succeeded.
    stages: tuple[OperatorSet, ...] = ()
    #: A digest of the graph that export records, with its shapes, its constants and its outputs.
    graph: str = ""
    #: The first warning of eager mode, such as that the function is deprecated.
    warning: str = ""


class DynamicExport(Observation, frozen=True):
    """This is a typical call's export with ``Dim.AUTO``. It is not run if no input has a dimension."""

    #: The overloads that export records, and those that the default table leaves, as far as it got.
    stages: tuple[OperatorSet, ...] = ()
    dimensions: Dimensions = Dimensions()


class DynamicExports(Survey[Choice, DynamicExport], frozen=True):
    """This holds the dynamic export of each typical call."""


class PythonChoice(Choice, frozen=True):
    #: Other changes to the typical call that were exported, and took its path.
    same_path: tuple[tuple[Change, ...], ...] = ()
    #: The id of the call that stands for the name in its backward. It is empty unless the typical
    #: call does nothing, has no float32 data, or is not the one of training.
    working: str = ""


class TriedCall(NamedTuple):
    """This joins a call with what export and autograd made of it."""

    call: Call
    export: ExportPath
    backward: Backward

    @property
    def export_path(self) -> tuple[object, ...]:
        return self.export.stages, self.export.message

    @property
    def backward_path(self) -> tuple[object, ...]:
        return self.backward.outcome, frozenset(self.backward.operators)

    @property
    def path(self) -> tuple[object, ...]:
        """Give a value that is equal for calls that ask the same of a backend."""
        return self.export_path, self.backward_path

    def operators(self, stage: int) -> OperatorSet | None:
        """Return the overloads after a stage, or None if export did not get that far."""
        return self.export.stages[stage] if stage < len(self.export.stages) else None


class TriedName(NamedTuple):
    """This joins the calls of one name with what was observed of each."""

    calls: tuple[TriedCall, ...] = ()
    same_path: tuple[tuple[Change, ...], ...] = ()
    reason: str = ""
    working_id: str = ""

    @property
    def working(self) -> TriedCall:
        """Give the call that stands for the name in its backward."""
        return next((each for each in self.calls if self.working_id and each.call.id == self.working_id), self.calls[0])


class PythonCalls(Survey[PythonChoice, ExportPath | Backward], frozen=True):
    def of(self, name: str) -> TriedName:
        if name not in self._tried:
            choice = self.targets.get(name, PythonChoice(reason="It was not observed."))
            backwards = {call.id: each for call, each in self.seen(BACKWARD, name, Backward)}
            paths = self.seen(EXPORT, name, ExportPath)
            calls = tuple(TriedCall(call, path, backwards.get(call.id, Backward())) for call, path in paths)
            self._tried[name] = TriedName(calls, choice.same_path, choice.reason, choice.working)
        return self._tried[name]

    @cached_property
    def _tried(self) -> dict[str, TriedName]:
        return {}
