"""The operators that a backend says it implements, as its authors wrote them down."""

from typing import Literal

from torch_atlas.core.record import Record

#: The tool that a file is written for, which decides what else an out= kernel serves.
Dialect = Literal["", "torchgen", "executorch", "selective-build"]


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
    dialect: Dialect = ""
    #: Why we cannot tell whether the backend has it, and what settles that. ``supported`` is then False.
    doubt: str = ""
    #: It stands outside the lists of operators, so it is reported only if it names one.
    aside: bool = False
    #: It stands among the backend's own operators, where a name that torch has too need not mean torch's.
    custom: bool = False
    #: Its only kernel is for this kind of tensor, such as ``sparse``. That is then its ``doubt``.
    only_for: str = ""


class OpSet(Record, frozen=True):
    name: str
    entries: tuple[OpSetEntry, ...] = ()
