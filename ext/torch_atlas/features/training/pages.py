"""The page that lists the overloads through which a model cannot be trained."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import (
    Block,
    Code,
    Mark,
    Page,
    Ref,
    Row,
    Section,
    Table,
    Text,
    column,
    counted,
    lines,
    paragraph,
    row,
    text,
)
from torch_atlas.document.phrases import refs, yes_no
from torch_atlas.features.operators.index import all_overloads, is_core, most_wanted_first
from torch_atlas.features.training.index import Gap, at_hand, gaps_in, prominence

PAGE = "derivatives"
CURES_ID, SILENT_ID = "what-to-do", "not-differentiable"
_MISSING = {"first": "derivative", "input": "derivative for one input", "second": "second derivative"}


def pages(catalog: Catalog) -> Iterator[Page]:
    description = "The operators that have no derivative or no second derivative, and what to do about it."
    yield Page(PAGE, "Without a derivative", tuple(_blocks(catalog)), description, parent="operators")


def _blocks(catalog: Catalog) -> Iterator[Block]:
    overloads = all_overloads(catalog)
    observed = {
        name: calls
        for name, calls in at_hand(catalog).items()
        if name in overloads and overloads[name].variant != "out"
    }
    known = {name: calls[0].observation for name, calls in observed.items() if calls[0].observation.is_known}
    if not known:
        yield paragraph(Mark("unknown"), " No backward was observed.")
        yield _cures()
        return
    order = {name: place for place, name in enumerate(most_wanted_first(catalog, observed))}
    # People call the forward operators.
    gaps = sorted(gaps_in(catalog, observed), key=lambda gap: ("backward" in gap.overload, order[gap.overload]))
    # One row for each overload and kind, however many of its inputs lack a derivative, so the counts are of rows too.
    alike = [list(group) for _, group in groupby(gaps, lambda gap: (gap.overload, gap.kind))]
    first, one, second = (sum(group[0].kind == kind for group in alike) for kind in _MISSING)
    tried = sum(each.outcome != "no-input" for each in known.values())
    yield paragraph(
        f"Of the {counted(tried, 'overload')} that we ran with gradients, {first} have no derivative, {one} lack "
        f"it for some input, and {second} have no second derivative.",
        style="lead",
    )
    yield paragraph(
        f"The list leaves out the out= forms, which autograd does not support, and {len(observed) - len(known):,} "
        "overloads that we could not run on the CPU. Another device may pick other kernels, with other gaps."
    )
    yield _cures()
    columns = column("overload"), column("missing", "Has no")
    table = Table(columns, tuple(_row(catalog, each) for each in alike), "gaps", "derivatives")
    yield Section("Missing derivatives", (table,))
    yield _silent(sorted((name for name in known if known[name].outcome == "not-differentiable"), key=prominence))


def _missing(gap: Gap) -> Text:
    return text(
        text("derivative for ", Code(gap.input)) if gap.input else _MISSING[gap.kind],
        text(", with ", Code(gap.differs)) if gap.differs else None,
    )


def _row(catalog: Catalog, alike: Sequence[Gap]) -> Row:
    gap = alike[0]
    facets = {
        "Has no": (_MISSING[gap.kind],),
        "Core ATen": yes_no(is_core(catalog, gap.overload)),
        "Backward operator": yes_no("backward" in gap.overload),
    }
    return row(Ref("op", gap.overload), lines(map(_missing, alike)), key=gap.overload, facets=facets)


def _cures() -> Section:
    return Section(
        "What to do",
        (
            paragraph(
                "If no gradient has to pass through the call, give it ",
                Code("x.detach()"),
                ". If one has to, write the call with operators that have a derivative, or wrap it in a ",
                Code("torch.autograd.Function"),
                ". An operator of your own gets one from ",
                Code("torch.library.register_autograd"),
                ".",
            ),
            paragraph(
                "A message that names a backward operator is about a second derivative, as ",
                Code("create_graph=True"),
                " and a gradient penalty ask for. The call to replace is the forward one.",
            ),
        ),
        id=CURES_ID,
    )


def _silent(names: Sequence[str]) -> Section:
    said = paragraph(
        f"These {counted(len(names), 'overload')} raise nothing. They take a tensor that requires a gradient and give "
        "a result that does not, so a loss that depends on the weights through them alone cannot be trained."
    )
    return Section("Not differentiable", (said, paragraph(refs("op", names))), id=SILENT_ID)
