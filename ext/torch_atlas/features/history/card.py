"""The line on releases in the card of an operator or of a Python name."""

from collections.abc import Iterator

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.cards import Fact
from torch_atlas.document.elements import text
from torch_atlas.features.history.stored import known_releases
from torch_atlas.features.history.timeline import when
from torch_atlas.features.operators.phrases import op_ref
from torch_atlas.features.operators.records import Overload
from torch_atlas.features.python_api.index import observed_of
from torch_atlas.features.python_api.records import RECORDED


def of_overload(catalog: Catalog, overload: Overload) -> Iterator[Fact]:
    if exists := when(catalog, overload.name, lambda _: True):
        core = when(catalog, overload.name, lambda facts: facts.core)
        yield Fact("release", "Releases", f"exists {exists}" + (f"; Core ATen {core}" if core else ""))


def of_name(catalog: Catalog, name: str) -> Iterator[Fact]:
    """Releases hold operators and no Python names, so this is about the newest operator that export records."""
    releases = known_releases(catalog)
    firsts = {
        overload: next(place for place, each in enumerate(releases) if overload in each.overloads)
        for overload in observed_of(catalog, name).calls[0].operators(RECORDED) or ()
        if any(overload in each.overloads for each in releases)
    }
    if firsts:
        newest = max(firsts, key=firsts.__getitem__)
        which = ", the newest of its operators," if len(firsts) > 1 else ""
        yield Fact(
            "release", "Releases", text(op_ref(newest), f"{which} exists {when(catalog, newest, lambda _: True)}")
        )
