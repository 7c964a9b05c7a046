"""What export makes of a Python call when its shapes are dynamic."""

from collections.abc import Iterator

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import Block
from torch_atlas.features.api.records import Observed


def dynamic_section(catalog: Catalog, observed: Observed) -> Iterator[Block]:
    yield from ()
