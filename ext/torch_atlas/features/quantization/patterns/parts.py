"""Defines the parts that hold the backend configs and the other registries."""

from collections.abc import Sequence

from msgspec.structs import replace

from torch_atlas.core.foreign_code import backend_recipe, known_or_commented_out
from torch_atlas.core.part import Names, Part
from torch_atlas.core.project import BUILTIN_BACKENDS, Project
from torch_atlas.features.quantization.patterns.records import Backend, Registries

_EXTRACT = "torch_atlas.features.quantization.patterns.extract"
BACKEND_NAMES = Names("backend", "backends", BUILTIN_BACKENDS)
BACKEND_RECIPES = frozenset(map(backend_recipe, BUILTIN_BACKENDS))


def _checked(backend: Backend, recordings: Sequence[Backend]) -> Backend:
    return replace(backend, recipe=known_or_commented_out(backend.recipe, BACKEND_RECIPES))


def with_backend(project: Project, name: str) -> Project:
    own = project.own("backends")
    return project.narrowed(backends={name: own[name]}) if name in own else Project()


BACKENDS = Part(
    "backends",
    Backend,
    f"{_EXTRACT}.backends:extract",
    BACKEND_NAMES,
    with_backend,
    process="quantization",
    checked=_checked,
)
REGISTRIES = Part(
    "registries",
    Registries,
    f"{_EXTRACT}.registries:extract",
    settings=lambda project, name: project.narrowed(),
    process=BACKENDS.process,
)
