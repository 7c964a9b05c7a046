"""Compares what FX and PT2E make of one pattern in one mode."""

from typing import Literal, NamedTuple

from torch_atlas.calls.patterns import Pattern
from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import Code, Mark, Text, text
from torch_atlas.features.quantization.fx.matrix_cells import UNLISTED
from torch_atlas.features.quantization.fx.outcomes import outcome_mark
from torch_atlas.features.quantization.fx.parts import PROBES
from torch_atlas.features.quantization.patterns.index import pattern_index
from torch_atlas.features.quantization.patterns.records import Mode
from torch_atlas.features.quantization.pt2e.index import variants_of
from torch_atlas.features.quantization.pt2e.outcomes import NO_MODE, QUANTIZED, answer
from torch_atlas.features.quantization.pt2e.records import Quantizer

#: How much of the pattern runs quantized.
Share = Literal["unknown", "none", "part", "all"]
LossOrGain = Literal["lost", "partly lost", "gained"]


class Side(NamedTuple):
    """Says what one of the two stacks makes of a pattern."""

    mark: Mark
    share: Share
    remark: Text = ()
    is_fused: bool = False

    @property
    def was_probed(self) -> bool:
        return self.mark not in (UNLISTED, NO_MODE) and self.share != "unknown"

    @property
    def text(self) -> Text:
        return text(self.mark, self.remark)


def old_side(catalog: Catalog, backend: str, pattern: Pattern, mode: Mode) -> Side:
    """Say what FX makes of it. Whoever uses FX has found the form of the call that works, so that form counts."""
    configs = pattern_index(catalog).configs
    if not any(backend in each for each in configs.values()):
        return Side(Mark("unknown"), "unknown")
    config = configs.get(pattern.name, {}).get(backend)
    if not config or not (seen := catalog.facts.get(PROBES, backend).of(config).declared.get(mode)):
        return Side(UNLISTED, "none")
    if not seen.was_run:
        return Side(Mark("unknown"), "unknown")
    best = next((each for each in seen.forms if each.runs_quantized), None)
    share: Share = "none" if best is None else "part" if best.float_kernels else "all"
    return Side(outcome_mark(seen), share, text("; works with a change" if best and best is not seen else None))


def new_side(catalog: Catalog, quantizer: Quantizer, pattern: Pattern, mode: Mode) -> Side:
    if not (cells := quantizer.patterns[pattern.name].cells.get(mode)):
        return Side(NO_MODE, "none")
    mark, place = answer(quantizer, cells)
    if mark in QUANTIZED:
        if cells[place].is_partly_float:
            return Side(mark, "part", text(", with a part in float"))
        return Side(mark, "all", is_fused=cells[place].is_fused)
    for setting, variant in variants_of(catalog, quantizer.name).items():
        if (other := new_side(catalog, variant, pattern, mode)).share in ("part", "all"):
            return other._replace(mark=mark, remark=text("; int8 with ", Code(setting)))
    return Side(mark, "unknown" if mark == Mark("unknown") else "none")


def change_between(pattern: Pattern, old: Side, new: Side) -> LossOrGain | None:
    if old.mark == UNLISTED and pattern.inputs:
        # FX takes the parts of such a chain one by one, so only a fusion is new.
        return "gained" if new.is_fused else None
    match old.share, new.share:
        case ("all" | "part", "none"):
            return "lost"
        case ("all", "part"):
            return "partly lost"
        case ("none", "all" | "part") | ("part", "all"):
            return "gained"
    return None
