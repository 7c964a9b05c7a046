"""Holds what one PT2E quantizer did with each pattern."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from torch_atlas.calls.call import Call, Choice
from torch_atlas.calls.patterns import Pattern, passed_inputs, seeded_model
from torch_atlas.calls.scripts import as_tuple
from torch_atlas.features.quantization.patterns.index import reading_order
from torch_atlas.features.quantization.patterns.records import Mode
from torch_atlas.features.quantization.patterns.surveys import NOISE_DB, NOT_STORED, Measured, PatternSurvey

#: A pattern stands alone, or between quantized layers.
Placement = Literal["alone", "between"]
PLACES: tuple[Placement, ...] = ("alone", "between")
#: In the place of a neighbour, beside an input or an output that no layer takes.
NO_LAYER = "Identity()"
_OF_A_LAYER = re.compile(r"conv(?!ert)|linear|FullyConnected|\.(add|b)?mm\.", re.IGNORECASE)
_ONLY_MOVES_DATA = re.compile(r"convert_element_type|clone|copy\.|Transpose$|Reshape$")


def probe_name(mode: Mode, place: Placement) -> str:
    return f"{mode} {place}"


class Lowered(Measured, frozen=True):
    """Says how a converted model ran after its compiler or delegate.

    It has no ``error_db`` where the kernels are those seen for the same graph with other scales.
    """

    #: In running order, each with the dtype of its first input. Quantize and dequantize are left out.
    kernels: tuple[tuple[str, str], ...] = ()


class Converted(Measured, frozen=True):
    """Says what a quantizer made of one model. The outcome is read from the converted graph."""

    #: That graph as one expression, in which ``int8(x)`` stands for a quantize and a dequantize.
    graph: str = ""
    #: The later operators of a quantized pattern that the graph leaves in float.
    float_steps: tuple[str, ...] = ()
    #: The layer before each input, and then the one after the output, as written after ``torch.nn.``.
    neighbours: tuple[str, ...] = ()
    lowered: Lowered | None = None

    @property
    def wrong(self) -> bool:
        has_run = self.is_quantized or self.outcome == "float"
        return has_run and not self.exact and (self.error_db is None or self.error_db <= NOISE_DB)

    @property
    def own_kernels(self) -> list[tuple[str, str]]:
        """List the lowered model's kernels without those of the neighbours, which run first and last."""
        kernels = list(self.lowered.kernels) if self.lowered else []
        if self.neighbours:
            layers = [place for place, (name, _) in enumerate(kernels) if _OF_A_LAYER.search(name)]
            before = sum(each != NO_LAYER for each in self.neighbours[:-1])
            theirs = {*layers[:before], *(layers[-1:] if self.neighbours[-1] != NO_LAYER else ())}
            kernels = [each for place, each in enumerate(kernels) if place not in theirs]
        return kernels

    @property
    def _working_dtypes(self) -> list[str]:
        return [dtype for name, dtype in self.own_kernels if not _ONLY_MOVES_DATA.search(name)]

    @property
    def runs_in_int8(self) -> bool | None:
        """Say whether the pattern itself ran in an int8 kernel, or give None unless it was lowered and run."""
        if self.lowered is None or self.lowered.outcome != "runs":
            return None
        if working := self._working_dtypes:
            return any(each.endswith("int8") for each in working)
        # A pattern with no kernel of its own goes by its neighbours'.
        are_int8 = [dtype.endswith("int8") for _, dtype in self.own_kernels or self.lowered.kernels]
        # A view leaves no kernel at all, and the quantizer may have had no part in that.
        return bool(are_int8) and all(are_int8) and (self.is_quantized or bool(self.own_kernels))

    @property
    def is_partly_float(self) -> bool:
        # The kernels decide where we have them: a compiler may fuse more than its quantizer marks, or less.
        if self.runs_in_int8 is None:
            return bool(self.float_steps)
        return any(each.startswith("f") for each in self._working_dtypes)

    @property
    def is_fused(self) -> bool:
        return self.outcome == "fused" and not self.is_partly_float


class PatternCall(Choice, frozen=True):
    """Holds the one model of a pattern that every probe starts from."""

    pattern: Pattern = Pattern("")

    @property
    def call(self) -> Call:
        return self.calls[0] if self.calls else Call(self.pattern.name)

    @property
    def model(self) -> str:
        """Give Python that leaves ``model``, and a function ``inputs`` that returns its arguments."""
        inputs = f"def inputs():\n    return {as_tuple(passed_inputs(self.call, self.pattern))}"
        return "\n\n\n".join(filter(None, [self.call.preamble, seeded_model(self.call), inputs]))


class Probed(NamedTuple):
    """Puts a pattern together with all that one quantizer did with it."""

    pattern: Pattern
    call: Call
    cells: dict[Mode, dict[Placement, Converted]]

    def each_cell(self) -> Iterator[tuple[Mode, Placement, Converted]]:
        return ((mode, place, cell) for mode, placed in self.cells.items() for place, cell in placed.items())


class Quantizer(PatternSurvey[PatternCall, Converted], frozen=True):
    #: For each mode, the name of the code that leaves it in a variable called ``quantizer``.
    recipes: dict[Mode, str] = {}
    #: Its models are exported with ``strict=True``.
    strict: bool = False
    #: A key of scripts.LOWERINGS, or nothing.
    lowering: str = ""

    def recipe(self, mode: Mode) -> str:
        return self.code.get(self.recipes[mode], "")

    def models(self) -> dict[str, str]:
        return {each.call.id: each.model for each in self.targets.values() if each.calls}

    @cached_property
    def patterns(self) -> dict[str, Probed]:
        """Give each pattern in reading order, with a cell for every mode and place."""
        patterns = {}
        for name, each in sorted(self.targets.items(), key=lambda target: reading_order(target[1].pattern)):
            found, missing = self.results[name], Converted("not-run", each.reason or NOT_STORED)
            cells = {
                mode: {place: found.get(probe_name(mode, place), missing) for place in PLACES} for mode in self.recipes
            }
            patterns[each.pattern.name] = Probed(each.pattern, each.call, cells)
        return patterns

    @cached_property
    def without_vnni(self) -> frozenset[Converted]:
        """Give the cells that are from a CPU without VNNI, if this quantizer's kernels saturate on such a CPU."""
        reports = (each for each in self.reports if each.environment.cpu_features.get("vnni") is False)
        cells = (cell for each in reports for seen in each.observations.values() for cell in seen.values())
        return frozenset(cells if self.lowering == "inductor" else ())
