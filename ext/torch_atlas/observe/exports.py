"""What export left of a call, and the tables with which runtimes export."""

from collections.abc import Iterable, Mapping

from torch_atlas.calls.call import Call, Change, Choice
from torch_atlas.core.record import Record
from torch_atlas.observe.observation import Observation
from torch_atlas.observe.report import Seen, Survey

OperatorSet = tuple[str, ...]

#: The name of the probe that exports with the default table.
EXPORT = "export"
#: In ``Export.met``, it stands for every entry of the table.
WHOLE_TABLE = "*"
#: What a result has met if nobody could note it, as after a crash. It holds for no other table.
UNKNOWN_ENTRIES = {WHOLE_TABLE: "unknown"}
#: In the place of a table's name: the kernels of the composites that export keeps whole.
KEPT_COMPOSITES = "composite kernels"


class Export(Observation, frozen=True, tag="export"):
    """Says what ``torch.export.export(...).run_decompositions(table)`` left of one call."""

    #: They are sorted. Python's own functions, such as ``getitem``, are left out.
    operators: OperatorSet = ()
    #: The entries that export applied, in order.
    applied: tuple[str, ...] = ()
    #: The other operators for which it looked for an entry, and that are not left, as they were dead code.
    seen: tuple[str, ...] = ()
    #: Each operator for which export asked the table, with the version of the entry, which is empty where there was
    #: none. With the default table it follows from the other fields, and is left out.
    met: dict[str, str] = {}

    @property
    def error(self) -> str:
        return "" if self.outcome == "runs" else self.message

    def holds_for(self, versions: Mapping[str, str]) -> bool:
        """Say whether another table gives the same. Export learns nothing of one but the entries that it asks for."""
        return all(versions.get(name, "") == version for name, version in self.met.items())


class Exports(Survey[Choice, Export], frozen=True):
    """Holds exports with other tables than the default one. Each table is a probe."""

    def holding_for(self, calls: Iterable[Call], versions: Mapping[str, str]) -> dict[str, Seen[Export]]:
        """Find, by call id, an export that holds for this table, whichever table it was made with."""
        wanted = {call.id: call for call in calls}
        return {
            key: Seen(wanted[key], seen[key])
            for seen in self.observations.values()
            for key in wanted.keys() & seen.keys()
            if seen[key].holds_for(versions)
        }


class GraphStep(Record, frozen=True, array_like=True):
    """Describes a node of an exported graph by its overload and the arguments on which support often turns."""

    overload: str
    #: The rank of its first tensor, unless the overload is pointwise.
    rank: int | None = None
    #: The widest dtype of its tensors, unless that is float32.
    dtype: str = ""
    #: Its words and flags that are not at their defaults.
    options: tuple[Change, ...] = ()
    #: What else sets it apart, each as a name and a value: other dtypes and ranks, a stride, a negative padding.
    traits: tuple[tuple[str, str], ...] = ()

    @property
    def text(self) -> str:
        """Write it for a reader, as in ``aten.scatter_reduce.two(2-D, reduce='mean')``."""
        details = ["" if self.rank is None else f"{self.rank}-D", self.dtype, *(each.label for each in self.options)]
        return f"{self.overload}({', '.join(filter(None, details))})" if any(details) else self.overload


class RuntimeTable(Record, frozen=True):
    """Says how a runtime prepares an exported program. It names PyTorch's entries, so it needs no other package."""

    #: False if it takes the program as export recorded it.
    decomposes: bool = True
    #: The overloads that it takes from each of PyTorch's tables.
    entries: dict[str, tuple[str, ...]] = {}
    #: Those for which it has a function of its own, which we cannot apply.
    own: tuple[str, ...] = ()
    #: Those that the default table decomposes and it keeps whole.
    preserved: tuple[str, ...] = ()
    drops_assertions: bool = False

    @property
    def overloads(self) -> frozenset[str]:
        return frozenset(name for names in self.entries.values() for name in names)
