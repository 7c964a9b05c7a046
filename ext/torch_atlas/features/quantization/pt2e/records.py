"""What one PT2E quantizer did with each pattern."""

from collections.abc import Iterator
from typing import Literal

from torch_atlas.calls.patterns import Pattern
from torch_atlas.core.record import Record
from torch_atlas.features.quantization.fx.probes import NOISE_DB, ProbeOutcome
from torch_atlas.features.quantization.patterns.records import Mode

Place = Literal["alone", "between"]
PLACES: tuple[Place, ...] = ("alone", "between")
Stage = Literal["export", "prepare", "calibrate", "convert", "run"]
#: In the place of a neighbour, beside an input or an output that no layer takes.
NO_LAYER = "Identity()"
#: Opens the detail of a cell whose later parts are not quantized.
IN_FLOAT = "In float: "


class Lowered(Record, frozen=True):
    """The converted model after its compiler or delegate."""

    #: In running order, each with the dtype of its first input. Quantize and dequantize are left out.
    kernels: tuple[tuple[str, str], ...] = ()
    #: The message, if lowering it or running it raised.
    raised: str = ""
    #: Against the float model. None where the kernels are those seen for the same graph with other scales.
    error_db: float | None = None


class Cell(Record, frozen=True):
    #: Read from the converted graph.
    outcome: ProbeOutcome
    #: The message for "raises", the reason for "not-run", and otherwise a remark or nothing.
    detail: str = ""
    step: Stage | None = None
    #: Signal to noise ratio against the float model. None if there was no output, or if it was ``exact``.
    error_db: float | None = None
    exact: bool = False
    #: The converted graph as one expression, in which ``int8(x)`` stands for a quantize and a dequantize.
    graph: str = ""
    #: The layer before each input, and then the one after the output, as written after ``torch.nn.``.
    neighbours: tuple[str, ...] = ()
    lowered: Lowered | None = None

    @property
    def is_quantized(self) -> bool:
        return self.outcome in ("quantized", "fused")

    @property
    def wrong(self) -> bool:
        has_run = self.is_quantized or self.outcome == "float"
        return has_run and not self.exact and (self.error_db is None or self.error_db <= NOISE_DB)


class Probed(Record, frozen=True):
    pattern: Pattern
    #: Python that leaves ``model`` and the function ``inputs``. Empty if we could write none.
    model: str = ""
    #: All in it that is neither required nor a default.
    departures: tuple[str, ...] = ()
    cells: dict[Mode, dict[Place, Cell]] = {}

    def each_cell(self) -> Iterator[tuple[Mode, Place, Cell]]:
        return ((mode, place, cell) for mode, placed in self.cells.items() for place, cell in placed.items())


class Quantizer(Record, frozen=True):
    name: str
    #: For each mode, Python that leaves it in a variable called ``quantizer``.
    recipes: dict[Mode, str] = {}
    #: Its models are exported with ``strict=True``.
    strict: bool = False
    #: A key of scripts.LOWERINGS, or nothing.
    lowering: str = ""
    #: The lowered models ran on an x86 CPU without the instructions that sum 8-bit products in 32 bits.
    lacks_vnni: bool = False
    torch: str = ""
    cpu: str = ""
    versions: dict[str, str] = {}
    patterns: dict[str, Probed] = {}
