"""Holds what one PT2E quantizer did with each pattern."""

from __future__ import annotations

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
#: The usual way to run a pattern has no name. The others export it strictly, or give its required arguments alone.
Way = Literal["", "strict", "bare"]
#: In the place of a neighbour, beside an input or an output that no layer takes.
NO_LAYER = "Identity()"
_OF_A_LAYER = re.compile(r"conv(?!ert)|linear|FullyConnected|\.(add|b)?mm\.", re.IGNORECASE)
_ONLY_MOVES_DATA = re.compile(r"convert_element_type|clone|copy\.|Transpose$|Reshape$")


def probe_name(mode: Mode, place: Placement, *, strict: bool = False) -> str:
    return f"{mode} {place}{' strict' * strict}"


class Lowered(Measured, frozen=True):
    """Says how a converted model ran after its compiler or delegate."""

    #: In running order, each with the dtype of its first input. Quantize and dequantize are left out.
    kernels: tuple[tuple[str, str], ...] = ()
    #: It is the result of the same graph with other weights or scales.
    borrowed: bool = False


class Converted(Measured, frozen=True):
    """Says what a quantizer made of one model. The outcome is read from the converted graph."""

    #: That graph as one expression, in which ``int8(x)`` stands for a quantize and a dequantize.
    graph: str = ""
    #: The operators of a quantized pattern that the graph leaves in float.
    float_steps: tuple[str, ...] = ()
    #: The layer before each input, and then the one after the output, as written after ``torch.nn.``.
    neighbours: tuple[str, ...] = ()
    lowered: Lowered | None = None
    #: What a CPU without VNNI gave, if that differs. Like ``lacked_vnni``, it is filled in by the survey.
    without_vnni: Converted | None = None

    @property
    def may_saturate(self) -> bool:
        return self.lowered is not None and any(dtype.endswith("int8") for _, dtype in self.lowered.kernels)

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
            # A delegate's partitions come in no order, so a float layer among the neighbours' is still the pattern's.
            in_int8 = [place for place in layers if kernels[place][1].endswith("int8")]
            layers = in_int8 if len(in_int8) >= before + (self.neighbours[-1] != NO_LAYER) else layers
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
    """Holds a pattern's typical model, and then the one with its required arguments alone, if that is another."""

    pattern: Pattern = Pattern("")

    @property
    def call(self) -> Call:
        return self.calls[0] if self.calls else Call(self.pattern.name)


def model_of(call: Call, pattern: Pattern) -> str:
    """Return Python that leaves ``model``, and a function ``inputs`` that returns its arguments."""
    inputs = f"def inputs():\n    return {as_tuple(passed_inputs(call, pattern))}"
    return "\n\n\n".join(filter(None, [call.preamble, seeded_model(call), inputs]))


class Probed(NamedTuple):
    """Puts a pattern together with all that one quantizer did with it."""

    pattern: Pattern
    call: Call
    cells: dict[Mode, dict[Placement, Converted]]
    way: Way = ""
    #: What came of it in the other ways, for the modes in which they were tried.
    others: tuple[Probed, ...] = ()

    def each_cell(self) -> Iterator[tuple[Mode, Placement, Converted]]:
        return ((mode, place, cell) for mode, placed in self.cells.items() for place, cell in placed.items())


class Quantizer(PatternSurvey[PatternCall, Converted], frozen=True):
    #: For each mode, the name of the code that leaves it in a variable called ``quantizer``.
    recipes: dict[Mode, str] = {}
    #: Its models are exported with ``strict=True``.
    strict: bool = False
    #: A key of scripts.FLOWS, if it has stages of its own.
    flow: str = ""
    #: A key of scripts.LOWERINGS, or nothing.
    lowering: str = ""

    def recipe(self, mode: Mode) -> str:
        return self.code.get(self.recipes[mode], "")

    @property
    def depends_on_vnni(self) -> bool:
        return self.lowering == "inductor"

    def models(self) -> dict[str, str]:
        return {call.id: model_of(call, each.pattern) for each in self.targets.values() for call in each.calls}

    @cached_property
    def patterns(self) -> dict[str, Probed]:
        """Give each pattern in reading order, with a cell for every mode and place."""
        chosen = sorted(self.targets.values(), key=lambda each: reading_order(each.pattern))
        return {each.pattern.name: self._probed(each) for each in chosen}

    def _probed(self, chosen: PatternCall) -> Probed:
        def probed(call: Call, way: Way) -> Probed:
            found, missing = self.shown.get(call.id, {}), Converted("not-run", chosen.reason or NOT_STORED)
            cells = {
                mode: {place: found.get(probe_name(mode, place, strict=way == "strict"), missing) for place in PLACES}
                for mode in self.recipes
            }
            ran = {mode: each for mode, each in cells.items() if any(c.outcome != "not-run" for c in each.values())}
            return Probed(chosen.pattern, call, ran if way else cells, way)

        others = probed(chosen.call, "strict"), *(probed(call, "bare") for call in chosen.calls[1:2])
        return probed(chosen.call, "")._replace(others=tuple(each for each in others if each.cells))
