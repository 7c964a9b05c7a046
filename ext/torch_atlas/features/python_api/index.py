"""Finds public names, their calls, and the names that go with them."""

from collections import defaultdict

from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.core.spellings import rankless_spelling
from torch_atlas.features.python_api.parts import CALLS, PUBLIC_NAMES
from torch_atlas.features.python_api.records import PublicName, TriedName


def all_names(catalog: Catalog) -> dict[str, PublicName]:
    return catalog.facts.get(PUBLIC_NAMES).names


def observed_of(catalog: Catalog, name: str) -> TriedName:
    return catalog.facts.get(CALLS, only=[name]).of(name)


def has_all_calls(catalog: Catalog) -> bool:
    """Observing them takes minutes, which a command about one operator must not spend."""
    return catalog.whole_site or catalog.facts.recording(CALLS) is not None


def relatives(catalog: Catalog, name: str) -> list[str]:
    """The function, method and module that go by the same name, in every rank and in place."""
    return [each for each in _by_spelling(catalog)[rankless_spelling(name)] if each != name]


@per_catalog
def _by_spelling(catalog: Catalog) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for name in all_names(catalog):
        groups[rankless_spelling(name)].append(name)
    return groups
