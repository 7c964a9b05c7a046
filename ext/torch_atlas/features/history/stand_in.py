"""Says above an operator's card what is known to differ from the release that stands in for this torch."""

from collections.abc import Iterator

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.environment import minor_of
from torch_atlas.document.elements import Block, bullets, paragraph, text
from torch_atlas.features.export.parts import TORCHS_TRACES
from torch_atlas.features.history.pages import change_text
from torch_atlas.features.history.records import overload_changes
from torch_atlas.features.history.stored import known_releases
from torch_atlas.features.operators.index import overloads_named
from torch_atlas.features.operators.phrases import op_ref


def known_differences(catalog: Catalog, name: str) -> Iterator[Block]:
    if not (stand_in := catalog.facts.stand_in(TORCHS_TRACES)):
        return
    releases = {each.name: each for each in known_releases(catalog)}
    theirs, ours = releases.get(minor_of(stand_in)), releases.get(catalog.facts.build.release)
    if not (theirs and ours):
        return
    changes = [
        text(op_ref(each.name), ": ", change_text(theirs, ours, change))
        for each in overloads_named(catalog, name)
        if each.name in theirs.overloads and each.name in ours.overloads
        for change in overload_changes(each.name, theirs.overloads[each.name], ours.overloads[each.name])
        if change.kind in ("export", "table")
    ]
    if changes:
        said = f"What is observed below is of torch {stand_in}. Going from that to your {ours.name}, we know of this:"
        yield paragraph(said, style="warning")
        yield bullets(changes)
