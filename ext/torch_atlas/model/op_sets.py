"""The operators that a backend says it implements, as its authors wrote them down."""

from torch_atlas.model.record import Record


class OpSetEntry(Record, frozen=True):
    text: str
    #: Where it stands in a file; 0 for an entry of a Python object.
    line: int = 0


class OpSet(Record, frozen=True):
    name: str
    entries: tuple[OpSetEntry, ...] = ()
