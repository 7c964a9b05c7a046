"""Finds the models that have a page: the project's own, and then the well-known architectures."""

from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.core.names import unknown_name
from torch_atlas.document.urls import slug
from torch_atlas.features.models.outlooks import Outlook
from torch_atlas.features.models.parts import MODELS
from torch_atlas.features.models.records import ExaminedModel
from torch_atlas.features.models.shipped import architecture_names, known_architectures
from torch_atlas.features.runtimes.results import tried_runtimes

MATRIX_PATH, SCORE_PATH = "models", "models/foresight"


def model_names(catalog: Catalog) -> list[str]:
    """List the models. A snapshot from before the runtimes were observed can say nothing of an architecture."""
    return [*catalog.facts.names(MODELS), *(architecture_names() if runtime_names(catalog) else ())]


def model_path(name: str) -> str:
    source, _, rest = name.partition(":")
    return f"{MATRIX_PATH}/{source}/{rest}" if name in architecture_names() else f"{MATRIX_PATH}/own/{slug(name)}"


def model_of(catalog: Catalog, name: str) -> ExaminedModel:
    if name not in model_names(catalog):
        raise unknown_name("model", name, model_names(catalog), "For one of your own, see atlas_models.")
    return known_architectures(catalog).get(name) or catalog.facts.get(MODELS, name)


def runtime_names(catalog: Catalog) -> tuple[str, ...]:
    """List the runtimes on which calls were tried. Of the others nothing can be foreseen."""
    return tried_runtimes(catalog.facts)


@per_catalog
def outlooks_of(catalog: Catalog, name: str) -> dict[str, Outlook]:
    model = model_of(catalog, name)
    return {runtime: Outlook(catalog, runtime, model) for runtime in runtime_names(catalog)}
