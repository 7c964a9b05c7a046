"""What comes of a pattern as people write it: default arguments, and PyTorch's own qconfig for each mode."""

from dataclasses import dataclass

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import Mark, Text
from torch_atlas.features.quantization.outcomes import detail_text, outcome_mark
from torch_atlas.features.quantization.parts import PROBES
from torch_atlas.features.quantization.probes import Mode, Observation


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
    found = probes.patterns.get(pattern)
    calls: dict[Mode, Observation] = {"static": found.usual} if found and found.usual else {}
    return {
        mode: OrdinaryCall(seen, outcome_mark(seen), detail_text(seen), probes.script(seen))
        for mode, seen in calls.items()
    }
