"""Makes the list of all Python names."""

import json
from collections.abc import Iterable, Iterator

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import Mark, Page, Piece, Row, Short, Table, column, paragraph, row, text
from torch_atlas.document.phrases import the_rest, yes_no
from torch_atlas.document.table_data import PYTHON_NAMES_FILE
from torch_atlas.features.operators.index import is_outside_core
from torch_atlas.features.operators.phrases import op_ref
from torch_atlas.features.operators.usage import USED_BY_COLUMN, used_by
from torch_atlas.features.python_api.index import CALLS, all_names, observed_of
from torch_atlas.features.python_api.phrases import api_ref, failure_mark
from torch_atlas.features.python_api.records import DECOMPOSED, RECORDED, TriedCall

_TITLE = "Python functions and modules"
#: What most readers look for comes first.
_ORDER = ("torch.nn", "torch.nn.functional", "torch")
_MOST_IN_A_CELL = 4
_EXPORT_FACETS = {"runs": "succeeds", "raises": "raises"}


def pages(catalog: Catalog) -> Iterator[Page]:
    if not (names := all_names(catalog)):
        return
    ran = sum(bool(each.calls) for name, each in catalog.facts.get(CALLS).targets.items() if name in names)
    lead = paragraph(
        f"This torch has {len(names):,} public functions, Tensor methods and modules. "
        f"We ran and exported the ordinary call of {ran:,}, and the page of each other one says why not.",
        style="lead",
    )
    stages = column("recorded", "Export records"), column("decomposed", "The default table leaves")
    columns = column("name"), *stages, USED_BY_COLUMN
    table = Table(columns, tuple(_row(catalog, name) for name in most_wanted_names(names)), "names", "python")
    yield Page("python", _TITLE, (lead, table), "What each Python function, method and module exports to.", rank=15)


def most_wanted_names(names: Iterable[str]) -> list[str]:
    """Sort names for a table: the most used first, and then by namespace."""

    def place(name: str) -> tuple[int, bool, int]:
        return -used_by(name), "._" in name, (*_ORDER, _namespace(name)).index(_namespace(name))

    return sorted(names, key=place)


def _namespace(name: str) -> str:
    return name.rpartition(".")[0]


def _row(catalog: Catalog, name: str) -> Row:
    facets, users = {"Namespace": (_namespace(name),)}, str(used_by(name))
    if not (calls := observed_of(catalog, name).calls):
        return row(api_ref(name), Mark("unknown"), None, users, key=name, facets=facets | {"Export": ("not run",)})
    facets["Export"] = (_EXPORT_FACETS.get(calls[0].export.plain_outcome, "not run"),)
    if (left := calls[0].operators(DECOMPOSED)) is not None:
        facets["Ends in Core ATen"] = yes_no(not any(is_outside_core(catalog, each) for each in left))
    cells = _cell(calls[0], RECORDED), _cell(calls[0], DECOMPOSED)
    return row(api_ref(name), *cells, users, key=name, facets=facets)


def _cell(tried: TriedCall, stage: int) -> Piece:
    """List a stage's operators as plain text, since links for all would double the size of the page."""
    if not (operators := tried.operators(stage)):
        return failure_mark(tried.export) if operators is None else "no operator"
    shown = operators[:_MOST_IN_A_CELL]
    labels = ", ".join(op_ref(name, short=True).label for name in shown)
    return text(Short(labels, ", ".join(shown)), the_rest(operators[_MOST_IN_A_CELL:]))


def filter_files(catalog: Catalog) -> dict[str, str]:
    """Return the file with which a table of operators finds a Python name by the overloads that it reaches.

    A name has three lists, which share no overload: what export records for its typical call, what the default table
    leaves of that, and what its other calls reach in either way.
    """
    numbers: dict[str, int] = {}
    names: dict[str, list[list[int]]] = {}
    for name in all_names(catalog):
        calls, ways = observed_of(catalog, name).calls, dict[str, int]()
        for place, tried in enumerate(calls):
            for way, stage in enumerate((RECORDED, DECOMPOSED)):
                for overload in tried.operators(stage) or ():
                    ways.setdefault(overload, 2 if place else way)
        lists = ([each for each in ways if ways[each] == way] for way in range(3))
        names[name] = [[numbers.setdefault(each, len(numbers)) for each in listed] for listed in lists]
    reached = json.dumps({"names": names, "overloads": list(numbers)}, separators=(",", ":"))
    return {PYTHON_NAMES_FILE: f"(self.atlasTables ??= {{}}).reached={reached}\n"}
