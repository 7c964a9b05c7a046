"""The line on dtypes in the card of an operator or of a Python name."""

from collections.abc import Iterator

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.cards import Fact
from torch_atlas.document.elements import Mark, joined
from torch_atlas.features.dtypes.cells import outcome_mark
from torch_atlas.features.dtypes.operator_pages import observed_for
from torch_atlas.features.dtypes.parts import PYTHON_DTYPES
from torch_atlas.features.dtypes.records import Support
from torch_atlas.features.operators.records import Overload
from torch_atlas.observe.observation import Outcome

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
