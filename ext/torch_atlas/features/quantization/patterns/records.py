"""Describes the backend configs and the other registries of PyTorch's quantization stack as data."""

from typing import Literal

from torch_atlas.calls.patterns import Pattern
from torch_atlas.core.record import Record

Mode = Literal["static", "dynamic", "qat", "weight-only"]
MODE_LABELS: dict[Mode, str] = {"static": "static", "dynamic": "dynamic", "qat": "QAT", "weight-only": "weight-only"}
MODES = tuple(MODE_LABELS)


class DType(Record, frozen=True):
    name: str
    #: The fields of PyTorch's DTypeWithConstraints that are set.
    constraints: dict[str, int | float] = {}


class DTypeConfig(Record, frozen=True):
    input: DType | None = None
    output: DType | None = None
    weight: DType | None = None
    bias: DType | None = None
    dynamic: bool = False

    @property
    def roles(self) -> dict[str, DType | None]:
        return {"input": self.input, "output": self.output, "weight": self.weight, "bias": self.bias}

    @property
    def mode(self) -> Mode:
        if self.dynamic:
            return "dynamic"
        return "weight-only" if self.input and self.input.name == "float32" and self.weight else "static"

    @property
    def label(self) -> str:
        """Give the one dtype that tells it from its neighbours, as in ``quint8`` or ``dynamic float16``."""
        activation, weight = self.input or self.output, self.weight.name if self.weight else "any"
        if self.dynamic:
            return f"dynamic {weight}"
        if activation and activation.name == "float32" and self.weight:
            return f"weight-only {weight}"
        return activation.name if activation else "any"

    @property
    def line(self) -> str:
        """Give all of it in one line, as in ``input quint8, weight qint8 (quant_min_lower_bound=-127)``."""
        parts = []
        for role, dtype in self.roles.items():
            if dtype:
                limits = ", ".join(f"{name}={value}" for name, value in dtype.constraints.items())
                parts.append(f"{role} {dtype.name}" + (f" ({limits})" if limits else ""))
        return ", ".join([*parts, *(["dynamic"] if self.dynamic else [])])


class PatternConfig(Record, frozen=True):
    pattern: Pattern
    dtype_configs: tuple[DTypeConfig, ...] = ()
    observation_type: str = ""
    #: Every other field of PyTorch's BackendPatternConfig that is set, such as root_module or fuser_method.
    fields: dict[str, str] = {}

    @property
    def name(self) -> str:
        return self.pattern.name


class Match(Record, frozen=True):
    """Holds one entry of a registry that FX derives from a backend config."""

    pattern: Pattern
    handler: str


class Backend(Record, frozen=True):
    name: str
    #: Python that leaves the BackendConfig in a variable called ``config``.
    recipe: str = ""
    patterns: tuple[PatternConfig, ...] = ()
    #: Both in the order in which FX tries them; None if this torch no longer has the function that makes them.
    fusion_order: tuple[Match, ...] | None = None
    quantize_order: tuple[Match, ...] | None = None
    #: Why this torch has no such backend.
    absent: str = ""


class RegistryValue(Record, frozen=True):
    """A value in a registry is the name of a Python object, the name of an operator, or plain text."""

    kind: Literal["python", "op", "text"]
    text: str


class RegistryRow(Record, frozen=True):
    key: Pattern
    cells: tuple[tuple[RegistryValue, ...], ...] = ()


RegistryGroup = Literal["pattern_utils", "fixed", "fusion", "swap", "lowering"]


class Registry(Record, frozen=True):
    name: str
    group: RegistryGroup
    #: The variable that holds it, with its module.
    variable: str
    #: Headings of the cells that follow each key.
    columns: tuple[str, ...] = ()
    rows: tuple[RegistryRow, ...] = ()
    absent: str = ""


class Registries(Record, frozen=True):
    registries: tuple[Registry, ...] = ()
