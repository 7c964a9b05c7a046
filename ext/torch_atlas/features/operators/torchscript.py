"""TorchScript's own overloads get a page and aliases here, and a twin gets a line on its overload's page."""

from collections import defaultdict
from collections.abc import Iterator

from torch_atlas.core.answers import Answer
from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.core.names import operator_of
from torch_atlas.document.elements import (
    Block,
    Code,
    Folded,
    Listing,
    Page,
    PageRef,
    Piece,
    Ref,
    Section,
    Table,
    column,
    counted,
    paragraph,
    row,
    text,
)
from torch_atlas.document.phrases import codes
from torch_atlas.document.urls import anchor
from torch_atlas.features.operators.index import all_operators, all_overloads
from torch_atlas.features.operators.records import SCRIPT_OVERLOADS, Overload, ScriptOverload

_PAGE = "operators/torchscript"
_OWN = "Only TorchScript's interpreter has it. The dispatcher does not, so a backend registers no kernel for it."


@per_catalog
def _by_operator(catalog: Catalog) -> dict[str, list[ScriptOverload]]:
    """Group TorchScript's overloads, but for those that a table names, which are on their operator's page."""
    found = defaultdict(list)
    for each in catalog.facts.get(SCRIPT_OVERLOADS).overloads:
        if each.name not in all_overloads(catalog):
            found[operator_of(each.name)].append(each)
    return dict(found)


def aliases(catalog: Catalog) -> dict[str, Answer]:
    found = {}
    for operator, overloads in _by_operator(catalog).items():
        own = Answer("page", _PAGE, _OWN, anchor("script", operator))
        if operator not in all_operators(catalog):
            found[operator] = own
        for each in overloads:
            twin = (
                f"{each.name} is a twin of {each.twin_of} that exists only for TorchScript. Treat it as that overload."
            )
            found[each.name] = Answer("op", each.twin_of, twin) if each.twin_of else own
    return found


def twin_field(catalog: Catalog, overload: Overload) -> Iterator[tuple[str, Piece]]:
    scripted = _by_operator(catalog).get(overload.operator, ())
    if twins := codes(each.name for each in scripted if each.twin_of == overload.name):
        link = PageRef(_PAGE, "only for TorchScript")
        yield "Twin", text(twins, ", which exists ", link, ". Treat it as this overload.")


def pages(catalog: Catalog) -> Iterator[Page]:
    listed = _by_operator(catalog)
    if not (overloads := [each for group in listed.values() for each in group]):
        return
    twin_count = sum(bool(each.twin_of) for each in overloads)
    lead = paragraph(
        f"TorchScript's interpreter has {counted(len(overloads), 'overload')} that the dispatcher lacks: "
        f"{counted(twin_count, 'twin')} and {counted(len(overloads) - twin_count, 'other')}. They turn up "
        "in TorchScript graphs and in the compilers that read those. A backend registers no kernel for them.",
        style="lead",
    )
    meaning = paragraph(
        "A twin has the arguments and results of an overload of the dispatcher, except that its lists of tensors may "
        "not hold None. Treat it as that overload."
    )
    public_first = sorted(overloads, key=lambda each: "._" in each.name)
    rows = tuple(row(Code(each.name), Ref("op", each.twin_of)) for each in public_first if each.twin_of)
    twins = Section("Twins", (meaning, Table((column("twin"), column("overload", "Treat it as")), rows, "twins")))
    others = Section("The others", tuple(fold for pair in listed.items() for fold in _fold(catalog, *pair)))
    description = "The overloads that TorchScript has and the dispatcher lacks."
    yield Page(_PAGE, "Only in TorchScript", (lead, twins, others), description, parent="operators")


def _fold(catalog: Catalog, operator: str, overloads: list[ScriptOverload]) -> Iterator[Block]:
    if schemas := [each.schema for each in overloads if not each.twin_of]:
        content: list[Block] = [Listing("\n".join(schemas), "text")]
        if operator in all_operators(catalog):
            content.append(paragraph("For the dispatcher's overloads, see ", Ref("op", operator), "."))
        yield Folded(text(Code(operator)), tuple(content), ids=(anchor("script", operator),))
