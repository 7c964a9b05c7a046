"""What dtypes add to the page and the JSON of an operator, and to the page of a Python name."""

from collections.abc import Iterator

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.names import operator_of
from torch_atlas.document.elements import Block, Mark, joined
from torch_atlas.document.phrases import Fact
from torch_atlas.features.dtypes import strip
from torch_atlas.features.dtypes.records import OPERATOR_DTYPES, PYTHON_DTYPES, Dtypes, Support
from torch_atlas.features.dtypes.strip import outcome_mark
from torch_atlas.features.operators.index import all_operators, overloads_named
from torch_atlas.features.operators.records import Overload
from torch_atlas.observe.observation import Outcome


def observed_for(catalog: Catalog, name: str) -> Dtypes:
    """A whole operator at a time, so that its overloads share one run."""
    names = [each.name for each in all_operators(catalog).get(operator_of(name), ())]
    return catalog.facts.get(OPERATOR_DTYPES, only=None if catalog.whole_site else names)


def supports_of(catalog: Catalog, name: str) -> dict[str, Support]:
    """By the last part of each overload's name, those that people call first. A higher-order operator has none."""
    overloads = [each for each in overloads_named(catalog, name) if each.schema]
    observed = observed_for(catalog, name) if overloads else Dtypes()
    overloads.sort(key=lambda each: (each.variant == "out", not observed.of(each.name).declared.dtypes, not each.core))
    return {each.name.rpartition(".")[2]: observed.of(each.name) for each in overloads}


def opening(catalog: Catalog, name: str) -> Iterator[Block]:
    if supports := supports_of(catalog, name):
        yield strip.section(supports)


def details(catalog: Catalog, overload: Overload) -> Iterator[Block]:
    if overload.schema:
        observed = observed_for(catalog, overload.name)
        yield from strip.details(observed, observed.of(overload.name), strip.details_id(overload.name))


def json_fields(catalog: Catalog, overload: Overload) -> Iterator[tuple[str, object]]:
    observed = observed_for(catalog, overload.name) if overload.schema else Dtypes()
    yield "dtypes", observed.of(overload.name).outcomes


def python_details(catalog: Catalog, name: str) -> Iterator[Block]:
    observed = catalog.facts.get(PYTHON_DTYPES, only=None if catalog.whole_site else [name])
    support = observed.of(name)
    yield strip.section({name: support}, *strip.details(observed, support))


#: The strip below the card has the others.
_MOST_ASKED = ("float64", "float32", "float16", "bfloat16", "int64", "int32", "int8", "bool", "complex64")
_OBSERVED: tuple[Outcome, ...] = ("runs", "some", "raises")


def of_overload(catalog: Catalog, overload: Overload) -> Iterator[Fact]:
    if overload.schema:
        yield _fact(observed_for(catalog, overload.name).of(overload.name))


def of_name(catalog: Catalog, name: str) -> Iterator[Fact]:
    yield _fact(catalog.facts.get(PYTHON_DTYPES, only=None if catalog.whole_site else [name]).of(name))


def _fact(support: Support) -> Fact:
    outcomes = support.outcomes
    groups = {each: ", ".join(dtype for dtype in _MOST_ASKED if outcomes[dtype] == each) for each in _OBSERVED}
    said = joined(((outcome_mark(outcome), f" {dtypes}") for outcome, dtypes in groups.items() if dtypes), "; ")
    return Fact("dtype", "Dtypes on the CPU", said or Mark("unknown"))
