"""The parts that hold the backend configs, the other registries, and what the probes observed."""

from msgspec.structs import replace

from torch_atlas.core.part import Names, Part
from torch_atlas.core.project import BUILTIN_BACKENDS, Project
from torch_atlas.features.quantization.foreign import checked_backend, checked_probes
from torch_atlas.features.quantization.probes import Probes
from torch_atlas.features.quantization.records import Backend, Registries

_EXTRACT = "torch_atlas.features.quantization.extract"
_NAMES = Names("backend", "backends", BUILTIN_BACKENDS)


def _with_backend(project: Project, name: str) -> Project:
    return project.narrowed(backends={name: project.backends[name]}) if name in project.backends else Project()


def _with_backend_and_engine(project: Project, name: str) -> Project:
    engines = {name: project.engines[name]} if name in project.engines else {}
    return replace(_with_backend(project, name), engines=engines)


BACKENDS = Part(
    "backends",
    Backend,
    f"{_EXTRACT}.backends:extract",
    _NAMES,
    _with_backend,
    process="quantization",
    checked=checked_backend,
)
REGISTRIES = Part(
    "registries",
    Registries,
    f"{_EXTRACT}.registries:extract",
    settings=lambda project, name: project.narrowed(),
    process=BACKENDS.process,
)
PROBES = Part(
    "probes",
    Probes,
    f"{_EXTRACT}.probing.backend:extract",
    _NAMES,
    _with_backend_and_engine,
    process="probes",
    recorded=True,
    checked=checked_probes,
)
