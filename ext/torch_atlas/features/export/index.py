"""Finds the entries of an overload."""

from collections import defaultdict

from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.features.export.parts import TABLES
from torch_atlas.features.export.tables import Entry


@per_catalog
def _by_overload(catalog: Catalog) -> dict[str, dict[str, Entry]]:
    entries: dict[str, dict[str, Entry]] = defaultdict(dict)
    for name in catalog.facts.names(TABLES):
        for entry in catalog.facts.get(TABLES, name).entries:
            entries[entry.overload][name] = entry
    return entries


def entries_of(catalog: Catalog, overload: str) -> dict[str, Entry]:
    """An overload's entry in each table that has one."""
    return _by_overload(catalog).get(overload, {})
