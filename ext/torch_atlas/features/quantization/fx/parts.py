"""Defines the part that holds what the FX probes observed, and checks the scripts of a snapshot."""

from collections.abc import Sequence

from msgspec.structs import replace

from torch_atlas.calls.patterns import Pattern
from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.core.foreign_code import Vocabulary
from torch_atlas.core.part import Part
from torch_atlas.core.project import Project
from torch_atlas.features.quantization.fx.probes import PatternProbes, Probes
from torch_atlas.features.quantization.patterns.index import pattern_index
from torch_atlas.features.quantization.patterns.parts import BACKEND_NAMES, BACKEND_RECIPES, with_backend

#: What no recorded probe has: the words for the engine ``reference``, and the lines of older snapshots.
_UNRECORDED = """\
quantize_fx.convert_to_reference_fx, quantize_fx._convert_to_reference_decomposed_fx, quantized.code
torch.uint8, torch.int8, torch.int16, torch.int32, torch.qint32, torch.bfloat16, torch.channels_last
# For speed, take the range as it was seen. Without this line the observer searches for a tighter one.
tq.HistogramObserver.calculate_qparams = tq.MinMaxObserver.calculate_qparams"""


def _checked(probes: Probes, recordings: Sequence[Probes]) -> Probes:
    ours = (code for each in recordings for code in each.pieces.values())
    vocabulary = Vocabulary([*BACKEND_RECIPES, _UNRECORDED, *ours])
    code = {name: vocabulary.checked(each) for name, each in probes.code.items()}
    return replace(probes, code=probes.foreign_models(vocabulary) | code)


def _with_backend_and_engine(project: Project, name: str) -> Project:
    engines = {name: project.own("engines")[name]} if name in project.own("engines") else {}
    return with_backend(project, name).with_settings(engines=engines)


PROBES = Part(
    "probes",
    Probes,
    "torch_atlas.features.quantization.fx.extract.backend:extract",
    BACKEND_NAMES,
    _with_backend_and_engine,
    process="probes",
    recorded=True,
    checked=_checked,
)


def on_each_backend(catalog: Catalog, pattern: str) -> dict[str, PatternProbes]:
    """Return what was observed of a pattern on each backend that lists it."""
    configs = pattern_index(catalog).configs.get(pattern, {})
    return {backend: catalog.facts.get(PROBES, backend).of(config) for backend, config in configs.items()}


@per_catalog
def _tried(catalog: Catalog) -> dict[str, dict[str, PatternProbes]]:
    return {}


def wherever_tried(catalog: Catalog, pattern: Pattern) -> dict[str, PatternProbes]:
    """Return the same, but also for each backend on which it was run without being listed."""
    if pattern.name not in (known := _tried(catalog)):
        listed = on_each_backend(catalog, pattern.name)
        found = (
            (name, listed.get(name) or catalog.facts.get(PROBES, name).of_unlisted(pattern))
            for name in catalog.facts.names(PROBES)
        )
        known[pattern.name] = {name: each for name, each in found if each.is_listed or each.ordinary}
    return known[pattern.name]
