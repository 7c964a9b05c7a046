"""This adds the search box and its page. The indexes are made in ``sphinxext``, which alone knows every page."""

from collections.abc import Iterator

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.directive import Directive, DirectiveCall
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.feature import Feature
from torch_atlas.document.elements import Block, Page, Widget, paragraph

RESULTS_PAGE = "results"


def _pages(catalog: Catalog) -> Iterator[Page]:
    note = paragraph("The search runs in your browser, and sends nothing.", style="note")
    results = Widget("results", otherwise="The search needs JavaScript.")
    yield Page(RESULTS_PAGE, "Search", (results, note), "All results of a search.", in_navigation=False)


def _box(catalog: Catalog, call: DirectiveCall) -> tuple[Block, ...]:
    if not catalog.whole_site:
        raise AtlasError('The box searches the whole reference. Set atlas_pages = "reference" in conf.py to build it.')
    return (Widget("lookup"),)


FEATURE = Feature(pages=(_pages,), directives=(Directive("lookup", _box, names_its_torch=True),))
