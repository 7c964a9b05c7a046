"""The reverse index of the traces: what produces an overload."""

from collections import defaultdict
from collections.abc import Iterator

from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.document.elements import Block, Folded, counted, fields, paragraph, text
from torch_atlas.document.phrases import refs
from torch_atlas.features.export.index import entries_of
from torch_atlas.features.export.parts import TABLES, TRACES
from torch_atlas.features.operators.index import functional_form
from torch_atlas.features.operators.records import Overload

#: Stands for real default export where a table's name is expected. No table can have a space in its name.
AFTER_EXPORT = "default export"


@per_catalog
def producers(catalog: Catalog) -> dict[str, dict[str, list[str]]]:
    """For each overload and table, the overloads whose entry produced it, with variants folded."""
    traces = catalog.facts.get(TRACES)
    found: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for name in traces.targets:
        source = functional_form(catalog, name)
        results = {table: traces.entry(table, name).operators for table in entries_of(catalog, name)}
        results[AFTER_EXPORT] = tuple(each for left in traces.exports_to(name) for each in left)
        for table, operators in results.items():
            for operator in operators:
                # A variant that calls its functional form and copies the result tells nobody anything.
                is_plumbing = source != name and operator in (source, *_WRITE_BACK)
                if operator != name and not is_plumbing:
                    found[operator][table].add(source)
    order = (AFTER_EXPORT, *catalog.facts.names(TABLES))
    return {name: {key: sorted(tables[key]) for key in order if key in tables} for name, tables in found.items()}


_WRITE_BACK = ("aten.copy_.default", "aten.copy.default", "aten.resize_.default", "prims.copy_to.default")


def producer_blocks(catalog: Catalog, overload: Overload) -> Iterator[Block]:
    if catalog.whole_site and (by_table := producers(catalog).get(overload.name)):
        total = len({name for names in by_table.values() for name in names})
        listed = fields(*((_producer_label(table), refs("op", names)) for table, names in by_table.items()))
        note = paragraph("In-place and out= forms are listed under their functional form.", style="note")
        yield Folded(text(f"Produced by {counted(total, 'overload')}"), (listed, note))


def _producer_label(table: str) -> str:
    return "After default export" if table == AFTER_EXPORT else f"In {table}"
