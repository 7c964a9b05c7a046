"""The operators that a backend says it implements, as its authors wrote them down."""

from torch_atlas.core.record import Record


class OpSetEntry(Record, frozen=True):
    text: str
    #: Where it stands in a file; 0 for an entry of a Python object.
    line: int = 0
    #: A name with no overload means the default one, as it does to PyTorch's code generators, and not all of them.
    exact: bool = False


class OpSet(Record, frozen=True):
    name: str
    entries: tuple[OpSetEntry, ...] = ()
