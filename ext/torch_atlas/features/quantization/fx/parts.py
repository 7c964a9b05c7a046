"""The part that holds what the FX probes observed."""

from msgspec.structs import replace

from torch_atlas.core.part import Part
from torch_atlas.core.project import Project
from torch_atlas.features.quantization.fx.foreign import checked_probes
from torch_atlas.features.quantization.fx.probes import Probes
from torch_atlas.features.quantization.patterns.parts import BACKEND_NAMES, with_backend


def _with_backend_and_engine(project: Project, name: str) -> Project:
    engines = {name: project.engines[name]} if name in project.engines else {}
    return replace(with_backend(project, name), engines=engines)


PROBES = Part(
    "probes",
    Probes,
    "torch_atlas.features.quantization.fx.extract.backend:extract",
    BACKEND_NAMES,
    _with_backend_and_engine,
    process="probes",
    recorded=True,
    checked=checked_probes,
)
