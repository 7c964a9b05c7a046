"""Decomposition tables: which function each one holds for an overload."""

from typing import Literal

from torch_atlas.core.record import Record
from torch_atlas.core.sources import Source

#: python: has source. torchscript: has source as TorchScript prints it. composite: runs the overload's C++
#: CompositeImplicitAutograd kernel. operator: calls another operator. opaque: a callable with no source.
EntryKind = Literal["python", "torchscript", "composite", "operator", "opaque"]


class TableEntry(Record, frozen=True):
    overload: str
    kind: EntryKind
    #: The name under which Python finds the function, or else the name of its definition.
    function: str = ""
    #: Index into DecompositionTable.sources.
    source: int | None = None
    #: The operator that an "operator" entry calls.
    target: str = ""
    #: The functions that made the wrappers around the source, outermost first.
    wrappers: tuple[str, ...] = ()
    #: What a factory or functools.partial fixed, by variable.
    bound: dict[str, str] = {}
    #: The key as the table spells it, where that is a schema string.
    key: str = ""


class DecompositionTable(Record, frozen=True):
    name: str
    #: Python that leaves the table in a variable called ``table``.
    recipe: str = ""
    entries: tuple[TableEntry, ...] = ()
    sources: tuple[Source, ...] = ()
    #: Keys that are no operator.
    unrecognised: tuple[str, ...] = ()
    #: Why this torch has no such table.
    absent: str = ""
    #: The overloads whose entry is the user's own.
    own: tuple[str, ...] = ()
    #: In a user's table, for each other overload, the table of PyTorch's that holds the very same function.
    taken_from: dict[str, str] = {}

    def __post_init__(self) -> None:
        if any(entry.source is not None and not 0 <= entry.source < len(self.sources) for entry in self.entries):
            raise ValueError("an entry points to a source that is not there")

    def versions(self) -> dict[str, str]:
        """Say whose each entry is: the name of one of PyTorch's tables, or another word if it is the user's own."""
        others = dict.fromkeys(self.own, f"own in {self.name}") | self.taken_from
        return {entry.overload: others.get(entry.overload, self.name) for entry in self.entries}

    def source_of(self, entry: TableEntry) -> Source | None:
        return None if entry.source is None else self.sources[entry.source]
