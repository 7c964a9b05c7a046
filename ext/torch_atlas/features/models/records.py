"""Holds what export leaves of users' models."""

from collections import Counter
from typing import Literal

from torch_atlas.core.record import Record
from torch_atlas.observe.dimensions import Dimensions
from torch_atlas.observe.exports import Export, GraphStep, RuntimeTable

Half = Literal["forward", "backward"]
HALVES: tuple[Half, ...] = ("forward", "backward")


class ModelRequest(Record, frozen=True):
    """This tells the worker what to export."""

    targets: list[str]
    #: Empty for the default: export's table for a module, and none for a program that is exported already.
    table: str = ""
    #: The overloads of the op set. None if there is no op set.
    native: tuple[str, ...] | None = None
    #: For those that it limits to some dtypes.
    dtypes: dict[str, list[str]] = {}
    backward: bool = False
    dynamic: bool = False
    #: The built-in op sets to prepare each model for.
    runtimes: dict[str, RuntimeTable] = {}
    #: The one of them whose table takes the place of ``table``.
    runtime: str = ""


class Use(Record, frozen=True):
    """These are the calls of one overload in one model."""

    #: The number of calls in each submodule. The model itself is the empty path.
    calls: dict[str, int] = {}
    #: The lines of the user's ``forward`` methods behind them, as ``file:number: code``.
    lines: tuple[str, ...] = ()
    #: The overloads that the model itself called, and that the table turned into this one.
    sources: tuple[str, ...] = ()
    #: It only asks about a shape, and so takes no kernel.
    asks_about_shape: bool = False
    #: For each dtype that it computes in, the first such line or else the submodule.
    dtypes: dict[str, str] = {}
    #: Of ``calls``, those in the backward of a training step.
    backward_calls: dict[str, int] = {}

    @property
    def count(self) -> int:
        return sum(self.calls.values())

    def calls_in(self, half: Half) -> dict[str, int]:
        if half == "backward":
            return self.backward_calls
        return dict(Counter(self.calls) - Counter(self.backward_calls))


class WayOut(Record, frozen=True):
    """With these additions to the table, real export left only the op set of an overload's calls.

    If there is none, it is enough to apply any table at all.
    """

    #: By table.
    entries: dict[str, tuple[str, ...]] = {}
    #: Overloads that are given an entry that does nothing.
    assertions: tuple[str, ...] = ()


class Training(Record, frozen=True):
    """This says how a training step was traced."""

    #: The number of parameters that get a gradient, and the names of those that require one and get none.
    parameters: int = 0
    unreached: tuple[str, ...] = ()
    #: The inputs that get one.
    inputs: tuple[str, ...] = ()
    #: The module came in eval mode, and we called ``train()``.
    was_in_eval: bool = False
    #: The program was exported by the user, in whatever mode it then had.
    is_given: bool = False
    #: The composites that the model calls and that autograd opened, though the op set has them.
    opened: tuple[str, ...] = ()


class DynamicShapes(Record, frozen=True):
    dimensions: Dimensions = Dimensions()
    #: The overloads that only the dynamic export has, and those that only the static one has. None for a program that
    #: was exported by the user, which has no static twin.
    added: tuple[str, ...] | None = None
    dropped: tuple[str, ...] = ()
    #: Python's own functions that the graph applies to sizes, such as ``floordiv``.
    arithmetic: tuple[str, ...] = ()


class ExportedModel(Record, frozen=True):
    #: Empty if no table was applied.
    table: str = ""
    uses: dict[str, Use] = {}
    #: The overloads that the model called or that export passed through, and that are not left.
    passed: tuple[str, ...] = ()
    #: Those of the op set that are left only because their entry was taken out.
    kept_whole: tuple[str, ...] = ()
    ways_out: dict[str, WayOut] = {}
    #: For each higher-order operator that only wraps the call of an overload, those overloads.
    wrapped: dict[str, tuple[str, ...]] = {}
    #: Set if ``uses`` are those of a training step, or of an export with dynamic shapes.
    training: Training | None = None
    dynamic: DynamicShapes | None = None
    #: The calls that export records, with their words and flags.
    steps: tuple[GraphStep, ...] = ()
    #: What each runtime's table leaves of the model.
    for_runtimes: dict[str, Export] = {}

    def counts_in(self, half: Half) -> dict[str, int]:
        return {name: count for name, use in self.uses.items() if (count := sum(use.calls_in(half).values()))}


class ExportedModels(Record, frozen=True):
    by_target: dict[str, ExportedModel] = {}


def is_saved(target: str) -> bool:
    return target.lower().endswith(".pt2")
