"""Makes the grid of all overloads against all dtypes, for each device."""

from collections.abc import Iterator, Sequence

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.directive import DirectiveCall, chosen_rows, named_by_content, words
from torch_atlas.core.names import unknown_name
from torch_atlas.document.elements import Block, Evidence, Grid, GridRow, Page, PageRef, Target, counted, paragraph
from torch_atlas.document.phrases import yes_no
from torch_atlas.features.dtypes.records import DTYPES, OPERATOR_DTYPES, OWN, OWN_IN_CPP, Dtypes
from torch_atlas.features.dtypes.sections import details_id
from torch_atlas.features.dtypes.strip import DEVICE_LAYERS, LAYERS, MARKS, UNKNOWN, layers_of, notes_of
from torch_atlas.features.operators.index import all_overloads, is_core, most_wanted_first
from torch_atlas.features.operators.phrases import op_ref, operator_path

_AXES = ("Device", "Dtype", "Outcome")


def pages(catalog: Catalog) -> Iterator[Page]:
    observed = catalog.facts.get(OPERATOR_DTYPES)
    names = _with_results(catalog, observed)
    lead = paragraph(
        f"{counted(len(names), 'overload')} were run in each dtype on the CPU. For CUDA, MPS and XPU this shows what "
        "PyTorch's tests declare: a dtype that they leave out is unknown, and often runs. Core ATen comes first. "
        "Click a cell for its message. ",
        PageRef("legend", "Legend"),
        style="lead",
    )
    blocks = (lead, _grid(catalog, observed, names, DTYPES)) if names else (paragraph("No dtype was observed."),)
    description = "The dtypes that each operator takes: observed on the CPU, and declared for CUDA, MPS and XPU."
    yield Page("dtypes", "Operators by dtype", blocks, description, rank=35)


def embedded(catalog: Catalog, call: DirectiveCall) -> tuple[Block, ...]:
    columns = list(dict.fromkeys(word.lower().removeprefix("torch.") for word in words(call.columns))) or list(DTYPES)
    if strangers := [each for each in columns if each not in DTYPES]:
        raise unknown_name("column", strangers[0], DTYPES, "The columns are dtypes, such as bfloat16.")
    only = chosen_rows(call.rows, _in_reading_order(catalog))
    observed = catalog.facts.get(OPERATOR_DTYPES, only=only)
    return (named_by_content(_grid(catalog, observed, only or _with_results(catalog, observed), columns)),)


def _in_reading_order(catalog: Catalog) -> list[str]:
    return most_wanted_first(catalog, all_overloads(catalog), core_first=True)


def _with_results(catalog: Catalog, observed: Dtypes) -> list[str]:
    return [name for name in _in_reading_order(catalog) if observed.of(name).results]


def _grid(catalog: Catalog, observed: Dtypes, names: Sequence[str], columns: Sequence[str]) -> Grid:
    places = [DTYPES.index(each) for each in columns]

    def grid_row(overload: str) -> GridRow:
        forward, backward, *declared = layers_of(observed.of(overload))
        reported = list(catalog.additions(DEVICE_LAYERS, Target("op", overload)))
        every = (forward, backward, *(keys or UNKNOWN for keys in declared), *(each.keys for each in reported))
        layers = (keys and "".join([keys[place] for place in places]) for keys in every)
        said = notes_of(observed.of(overload))
        if reported:
            said = (*said, *[()] * len(declared), *(each.notes for each in reported))
        notes = tuple(each and tuple([each[place] for place in places]) for each in said)
        facets: dict[str, tuple[str, ...]] = {"Core": yes_no(is_core(catalog, overload))}
        fold = PageRef(operator_path(overload), "", details_id(overload))
        evidence = Evidence((fold,) if observed.of(overload).results else ())
        return GridRow((op_ref(overload),), tuple(layers), notes, facets=facets, evidence=evidence)

    rows = tuple(map(grid_row, names))
    spellings = {word: tuple(observed.spelled(word, dtype) for dtype in columns) for word in (OWN, OWN_IN_CPP)}
    titles = (*LAYERS, *(each.title for each in catalog.additions(DEVICE_LAYERS, Target("op", ""))))
    return Grid("Overload", tuple(columns), rows, MARKS, titles, _AXES, "overloads", "dtypes", spellings)
