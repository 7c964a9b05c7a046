"""What dtypes add to the page of an operator, and to its JSON."""

from collections.abc import Iterator

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.names import operator_of
from torch_atlas.document.elements import Block
from torch_atlas.features.dtypes import strip
from torch_atlas.features.dtypes.parts import OPERATOR_DTYPES
from torch_atlas.features.dtypes.records import Dtypes
from torch_atlas.features.operators.index import all_operators, overloads_named
from torch_atlas.features.operators.records import Overload


def observed_for(catalog: Catalog, name: str) -> Dtypes:
    """A whole operator at a time, so that its overloads share one run."""
    names = [each.name for each in all_operators(catalog).get(operator_of(name), ())]
    return catalog.facts.get(OPERATOR_DTYPES, only=None if catalog.whole_site else names)


def ending(overload: str) -> str:
    return overload.rpartition(".")[2]


def opening(catalog: Catalog, name: str) -> Iterator[Block]:
    # A higher-order operator takes whatever the functions that it is given take.
    if overloads := [each for each in overloads_named(catalog, name) if each.schema]:
        observed = observed_for(catalog, name)
        overloads.sort(key=lambda each: not each.core)
        yield strip.section({ending(each.name): observed.of(each.name) for each in overloads})


def details(catalog: Catalog, overload: Overload) -> Iterator[Block]:
    if overload.schema:
        observed = observed_for(catalog, overload.name)
        yield from strip.details(observed, observed.of(overload.name))


def json_fields(catalog: Catalog, overload: Overload) -> Iterator[tuple[str, object]]:
    observed = observed_for(catalog, overload.name) if overload.schema else Dtypes()
    yield "dtypes", observed.of(overload.name).outcomes
