"""What export leaves of users' models."""

from torch_atlas.core.record import Record


class ModelOrder(Record, frozen=True):
    """What the worker is to export."""

    targets: tuple[str, ...]
    #: Empty for the default: export's table for a module, and none for a program that is exported already.
    table: str = ""
    #: The overloads of the op set. None if there is no op set.
    native: tuple[str, ...] | None = None
    #: For those that it limits to some dtypes.
    dtypes: dict[str, list[str]] = {}


class Use(Record, frozen=True):
    """The calls of one overload in one model."""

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

    @property
    def count(self) -> int:
        return sum(self.calls.values())


class WayOut(Record, frozen=True):
    """Additions to the table with which real export left only the op set of an overload's calls.

    With none, it is enough to apply any table at all.
    """

    #: By table.
    entries: dict[str, tuple[str, ...]] = {}
    #: Overloads that are given an entry that does nothing.
    assertions: tuple[str, ...] = ()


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


class ExportedModels(Record, frozen=True):
    by_target: dict[str, ExportedModel] = {}
