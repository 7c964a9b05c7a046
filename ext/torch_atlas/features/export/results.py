"""What real export left of an overload, and the changes to the table that alter it."""

from collections.abc import Iterator

from torch_atlas.calls.call import Call
from torch_atlas.calls.scripts import python_for
from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import (
    Block,
    Folded,
    Listing,
    Mark,
    Ref,
    Strong,
    Table,
    Text,
    column,
    paragraph,
    row,
    text,
)
from torch_atlas.document.urls import anchor
from torch_atlas.features.export.parts import TABLES
from torch_atlas.features.export.traces import OptIn, Traces
from torch_atlas.features.export.verdicts import differs_text, left_text
from torch_atlas.features.operators.phrases import inputs_text, operator_links
from torch_atlas.features.operators.records import Overload
from torch_atlas.observe.exports import Export

_EXPORT = "program = torch.export.export(model, inputs).run_decompositions(table)"


def blocks(catalog: Catalog, overload: Overload, traces: Traces) -> Iterator[Block]:
    if overload.name not in traces.targets:
        yield paragraph(Mark("unknown"), " Only aten, the keys of tables and a project's own operators are run.")
        return
    if not (exports := traces.exports(overload.name)):
        yield paragraph(Mark("unknown"), " ", traces.reason(overload.name) or "It was not exported.")
        return
    rows = (row(_call(call), _result(catalog, overload.name, each)) for call, each in exports)
    yield Table((column("inputs", "Exported with"), column("left", "Default export leaves")), tuple(rows), "examples")
    if opt_in := traces.opt_in(overload.name):
        leaves = operator_links(catalog, opt_in.operators) or "no operator"
        yield Folded(
            text(Strong("Reach Core ATen"), " by opting in to ", Ref("table", opt_in.table)),
            (
                Listing(opt_in_recipe(catalog, opt_in)),
                paragraph("For ", inputs_text(opt_in.inputs), " this left ", leaves, "."),
            ),
            ids=(f"{anchor('op', overload.name)}--opt-in",),
        )
    if traces.is_kept_without_entry(overload.name):
        note = paragraph("With its key removed from the table, export kept it as one operator.")
        yield Folded(text(Strong("Keep it whole"), " in export"), (Listing(keep_recipe(overload.name)), note))


def _call(call: Call) -> Text:
    inputs = inputs_text(call.text, call.origin)
    return text(Strong("With"), " ", differs_text(call), ": ", inputs) if call.differs else inputs


def _result(catalog: Catalog, name: str, result: Export) -> Text:
    return text(Mark("raises"), " ", result.error) if result.error else left_text(catalog, name, result.operators)


def opt_in_recipe(catalog: Catalog, opt_in: OptIn) -> str:
    source = catalog.facts.get(TABLES, opt_in.table).recipe.replace("\ntable = ", "\nextra = ")
    keys = "".join(f"    {python_for(name)},\n" for name in opt_in.entries)
    return (
        f"import torch\n{source}\ntable = torch.export.default_decompositions()\n"
        f"for op in [\n{keys}]:\n    table[op] = extra[op]\n{_EXPORT}"
    )


def keep_recipe(overload: str) -> str:
    return (
        f"import torch\n\ntable = torch.export.default_decompositions()\ndel table[{python_for(overload)}]\n{_EXPORT}"
    )
