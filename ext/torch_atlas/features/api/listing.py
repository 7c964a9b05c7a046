"""The list of all Python names."""

from collections.abc import Iterator

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import Mark, Page, Row, Table, column, paragraph, row
from torch_atlas.document.phrases import yes_no
from torch_atlas.features.api.index import all_names, observed_of
from torch_atlas.features.api.parts import CALLS
from torch_atlas.features.api.phrases import api_ref, names_in_short
from torch_atlas.features.api.records import DECOMPOSED, RECORDED, Call
from torch_atlas.features.operators.index import is_outside_core

_TITLE = "Python functions and modules"
#: What most readers look for comes first.
_ORDER = ("torch.nn", "torch.nn.functional", "torch")


def pages(catalog: Catalog) -> Iterator[Page]:
    if not (names := all_names(catalog)):
        return
    ran = sum(bool(each.calls) for name, each in catalog.facts.get(CALLS).names.items() if name in names)
    lead = paragraph(
        f"This torch has {len(names):,} public functions, Tensor methods and modules. "
        f"We ran and exported the ordinary call of {ran:,}, and the page of each other one says why not.",
        style="lead",
    )
    columns = column("name"), column("recorded", "Export records"), column("decomposed", "The default table leaves")
    ordered = sorted(names, key=lambda name: (*_ORDER, _namespace(name)).index(_namespace(name)))
    table = Table(columns, tuple(_row(catalog, name) for name in ordered), "names", "python")
    yield Page("python", _TITLE, (lead, table), "What each Python function, method and module exports to.", rank=15)


def _namespace(name: str) -> str:
    return name.rpartition(".")[0]


def _row(catalog: Catalog, name: str) -> Row:
    facets = {"Namespace": (_namespace(name),)}
    if not (calls := observed_of(catalog, name).calls):
        return row(api_ref(name), Mark("unknown"), None, key=name, facets=facets | {"Export": ("not run",)})
    facets["Export"] = ("raises" if calls[0].error else "succeeds",)
    if (left := calls[0].operators(DECOMPOSED)) is not None:
        facets["Ends in Core ATen"] = yes_no(not any(is_outside_core(catalog, each) for each in left))
    return row(api_ref(name), _cell(calls[0], RECORDED), _cell(calls[0], DECOMPOSED), key=name, facets=facets)


def _cell(call: Call, stage: int) -> str | Mark:
    """Plain text, since links for all would double the size of the page."""
    operators = call.operators(stage)
    return Mark("raises") if operators is None else names_in_short(operators)
