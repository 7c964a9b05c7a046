"""What dtypes add to the page of a Python function, method or module."""

from collections.abc import Iterator

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import Block
from torch_atlas.features.dtypes import strip
from torch_atlas.features.dtypes.parts import PYTHON_DTYPES


def details(catalog: Catalog, name: str) -> Iterator[Block]:
    observed = catalog.facts.get(PYTHON_DTYPES, only=None if catalog.whole_site else [name])
    support = observed.of(name)
    yield strip.section({name: support}, *strip.details(observed, support))
