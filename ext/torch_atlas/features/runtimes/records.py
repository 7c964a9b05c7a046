"""What a runtime declares, and what its table leaves of each overload."""

from torch_atlas.core.record import Record
from torch_atlas.features.op_sets.records import OpSet

#: The title of an entry's field that says how the runtime serves it, where that is not with a kernel of its own.
HOW = "How"
EAGER_FALLBACK = "falls back to the eager kernel"
DEFAULT_KERNEL = "PyTorch's default kernel, which may call others"

#: In the place of a table's name: the kernels of the composites that export keeps whole.
KEPT_COMPOSITES = "composite kernels"


class Lowering(Record, frozen=True):
    """How a runtime prepares an exported program. It names PyTorch's own entries, so it needs no other package."""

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


class Declared(Record, frozen=True):
    op_set: OpSet
    lowering: Lowering = Lowering()
    #: The version of each package that was read.
    versions: dict[str, str] = {}
    #: How many keys its registry has.
    keys: int = 0


class Left(Record, frozen=True):
    """What a runtime's table leaves of the deciding example of each overload, where default export does not tell."""

    operators: dict[str, tuple[str, ...]] = {}
    errors: dict[str, str] = {}


class LeftByRuntime(Record, frozen=True):
    runtimes: dict[str, Left] = {}


class Example(Record, frozen=True, array_like=True):
    overload: str
    inputs: str
    dynamic: bool


class LoweringOrder(Record, frozen=True):
    lowering: Lowering
    examples: tuple[Example, ...]
