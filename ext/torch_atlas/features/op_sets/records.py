"""The operators that a backend says it implements, as its authors wrote them down."""

from torch_atlas.core.record import Record


class OpSetEntry(Record, frozen=True):
    text: str
    #: Where it stands in a file; 0 for an entry of a Python object.
    line: int = 0
    #: A name with no overload means the default one, as it does to PyTorch's code generators, and not all of them.
    exact: bool = False
    #: False where the op set says that the backend does not have it.
    supported: bool = True
    #: The dtypes that it is limited to, as in ``float32``. Empty if the op set does not say.
    dtypes: tuple[str, ...] = ()
    #: Every other column or field, as written, by its title. That of the dtypes is among them.
    fields: dict[str, str] = {}


class OpSet(Record, frozen=True):
    name: str
    entries: tuple[OpSetEntry, ...] = ()
