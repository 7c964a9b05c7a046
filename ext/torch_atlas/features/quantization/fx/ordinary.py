"""What comes of a pattern as people write it: default arguments, and PyTorch's own qconfig for each mode."""

from dataclasses import dataclass

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import Mark, Text
from torch_atlas.document.urls import slug
from torch_atlas.features.quantization.fx.outcomes import MODE_LABELS, detail_text, outcome_mark
from torch_atlas.features.quantization.fx.parts import PROBES
from torch_atlas.features.quantization.fx.probes import Observation, PatternProbes, Probes
from torch_atlas.features.quantization.patterns.pattern_text import dtype_label
from torch_atlas.features.quantization.patterns.records import MODES, Mode, PatternConfig


@dataclass(frozen=True)
class OrdinaryCall:
    observation: Observation
    mark: Mark
    #: What follows the mark: kernels and error, or the message, and the form that works.
    detail: Text
    #: Empty if nothing ran.
    script: str


def ordinary_calls(catalog: Catalog, pattern: str, backend: str) -> dict[Mode, OrdinaryCall]:
    """In the order of MODES. A mode that the backend does not declare for the pattern may be absent."""
    probes = catalog.facts.get(PROBES, backend)
    return {
        mode: OrdinaryCall(seen, outcome_mark(seen), detail_text(seen), probes.script(seen))
        for mode, seen in probes.patterns.get(pattern, PatternProbes()).ordinary.items()
    }


def declared_calls(config: PatternConfig, probes: Probes) -> dict[Mode, Observation]:
    """The ordinary calls without the static one of a pattern such as LSTM, for which nobody claims that it works."""
    declared = {each.mode for each in config.dtype_configs} or {"static"}
    calls = probes.patterns.get(config.name, PatternProbes()).ordinary
    return {mode: seen for mode, seen in calls.items() if mode != "static" or mode in declared}


def scripted_calls(config: PatternConfig, probes: Probes) -> list[tuple[str, Observation]]:
    """List the calls whose scripts the pattern's page gives for one backend, each with its label."""
    calls = probes.patterns.get(config.name, PatternProbes()).ordinary
    return [
        *((f"{MODE_LABELS[mode]} with the default qconfig", seen) for mode, seen in calls.items()),
        *((dtype_label(each), probes.cell(config.name, index)) for index, each in enumerate(config.dtype_configs)),
    ]


def script_id(backend: str, place: int) -> str:
    """Return the id of the script of the call at this place in ``scripted_calls``."""
    return f"script-{slug(backend)}-{place}"


def first_answer(config: PatternConfig, probes: Probes) -> tuple[Mode, Observation]:
    """The ordinary call in the first mode that is declared, or else the first dtype config of that mode."""
    if calls := declared_calls(config, probes):
        return next(iter(calls.items()))
    modes = [each.mode for each in config.dtype_configs]
    mode = min(modes, key=MODES.index, default=MODES[0])
    return mode, probes.cell(config.name, modes.index(mode) if modes else 0)
