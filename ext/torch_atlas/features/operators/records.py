"""These records and parts hold operators as the dispatcher and PyTorch's code generator declare them."""

from torch_atlas.core.names import COMPOSITE_KEY, Variant, operator_of
from torch_atlas.core.part import Part
from torch_atlas.core.project import Project
from torch_atlas.core.record import Record
from torch_atlas.core.sources import Location

QUANTIZED_KEY = "QuantizedCPU"


class Lowering(Record, frozen=True):
    """This says what Inductor does with an overload."""

    #: Inductor calls the eager kernel instead of generating code.
    fallback: bool = False
    function: str = ""
    location: Location | None = None


class Overload(Record, frozen=True):
    name: str
    #: Empty for a higher-order operator, which has no schema and no overloads.
    schema: str
    variant: Variant = "functional"
    tags: tuple[str, ...] = ()
    #: Keys with a kernel in this build.
    dispatch_keys: tuple[str, ...] = ()
    #: Keys with a kernel in native_functions.yaml, whatever the build; None if the file does not list it.
    declared_keys: tuple[str, ...] | None = None
    #: The out= overload whose kernels a structured operator runs.
    delegate: str = ""
    #: Whether an eager backend has to register it, as it has no default kernel; None if PyTorch does not say.
    needs_kernel: bool | None = None
    lowering: Lowering | None = None
    #: Its functional, in-place and out= forms.
    siblings: tuple[str, ...] = ()
    from_project: bool = False
    #: The docstring of a user's own operator, or of a higher-order one.
    doc: str = ""
    #: The function that ``doc`` is from, where a higher-order operator has none of its own.
    doc_of: str = ""
    #: How Python calls a higher-order operator, and where that is defined.
    signature: str = ""
    location: Location | None = None
    #: What its default kernel raised, if that is all it does. It is observed, and has no bearing on ``needs_kernel``.
    default_kernel_error: str = ""

    @property
    def operator(self) -> str:
        return operator_of(self.name)

    @property
    def core(self) -> bool:
        return "core" in self.tags

    @property
    def composite(self) -> bool:
        return COMPOSITE_KEY in self.dispatch_keys

    @property
    def quantized(self) -> bool:
        return QUANTIZED_KEY in self.dispatch_keys


class Operators(Record, frozen=True):
    overloads: tuple[Overload, ...] = ()
    #: Why a source of facts could not be read, by the field of Overload that it fills.
    absent: dict[str, str] = {}


class ScriptOverload(Record, frozen=True):
    name: str
    schema: str
    #: The dispatcher's overload that takes and returns the same, but for whether a list may hold None.
    twin_of: str = ""


class ScriptOverloads(Record, frozen=True):
    overloads: tuple[ScriptOverload, ...] = ()


def with_tables(project: Project, name: str) -> Project:
    """Keep a project's tables, whose modules may register operators and whose keys may name unknown ones."""
    return project.narrowed(tables=project.own("tables"))


OPERATORS = Part(
    "operators",
    Operators,
    "torch_atlas.features.operators.extract.operators:extract",
    settings=with_tables,
    loader="torch_atlas.worker.live_tables:live_tables",
)
#: The process of the other quick parts that have its loader. Together they take about as long as it does.
BESIDE_OPERATORS = "beside operators"


SCRIPT_OVERLOADS = Part(
    "script_overloads",
    ScriptOverloads,
    "torch_atlas.features.operators.extract.operators:extract_torchscript",
    settings=OPERATORS.settings,
    process=BESIDE_OPERATORS,
    loader=OPERATORS.loader,
)
