"""Defines the parts that hold the Python names and their calls, and the places where a feature may add to a page."""

from collections import defaultdict
from collections.abc import Hashable, Iterator

from torch_atlas.calls.call import Call
from torch_atlas.core.catalog import Catalog, Slot, per_catalog
from torch_atlas.core.part import Only, OtherParts, Part
from torch_atlas.core.spellings import rankless_spelling
from torch_atlas.document.elements import Block, Piece
from torch_atlas.document.phrases import Fact
from torch_atlas.features.export.parts import TRACES
from torch_atlas.features.operators.records import BESIDE_OPERATORS, OPERATORS, with_tables
from torch_atlas.features.python_api.records import DynamicExports, PublicName, PublicNames, PythonCalls, TriedName
from torch_atlas.observe.foreign import checked_calls
from torch_atlas.observe.parts import probe_part

PUBLIC_NAMES = Part(
    "public_names",
    PublicNames,
    "torch_atlas.features.python_api.extract.docs:extract",
    settings=with_tables,
    process=BESIDE_OPERATORS,
    loader=OPERATORS.loader,
)
CALLS = Part(
    "calls",
    PythonCalls,
    "torch_atlas.features.python_api.extract.pipeline:extract",
    packages=TRACES.packages,
    loader=OPERATORS.loader,
    recorded=True,
    checked=checked_calls,
)


def _typical_calls(parts: OtherParts, only: Only) -> Iterator[tuple[Hashable, Call]]:
    """Yield each typical call that export takes, after a key that is equal for those that are the same program."""
    tried, public = parts.get(CALLS, only=only), parts.get(PUBLIC_NAMES).names
    for name in tried.targets if only is None else sorted(tried.targets.keys() & set(only)):
        for first in (each for each in tried.of(name).calls[:1] if each.export.graph):
            # A binding in C++ only passes its arguments on, so a function and its method are the same program.
            only_passes_on = any(first.export.stages[:1]) and name in public and public[name].binds_operator
            yield (first.export.graph, *first.call.inputs) if only_passes_on else name, first.call


DYNAMIC_EXPORTS = probe_part(
    "dynamic_shapes",
    DynamicExports,
    "torch_atlas.features.python_api.extract.dynamic:extract",
    _typical_calls,
    packages=CALLS.packages,
    loader=CALLS.loader,
    recorded=True,
)


def all_names(catalog: Catalog) -> dict[str, PublicName]:
    return catalog.facts.get(PUBLIC_NAMES).names


def observed_of(catalog: Catalog, name: str) -> TriedName:
    return catalog.facts.get(CALLS, only=[name]).of(name)


def has_all_calls(catalog: Catalog) -> bool:
    """Say whether all calls are at hand. A command about one operator must not spend minutes on observing them."""
    return catalog.whole_site or catalog.facts.recording(CALLS) is not None


def relatives(catalog: Catalog, name: str) -> list[str]:
    """List the other functions, methods and modules that go by the same name, in every rank and in place."""
    return [each for each in _by_spelling(catalog)[rankless_spelling(name)] if each != name]


@per_catalog
def _by_spelling(catalog: Catalog) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for name in all_names(catalog):
        groups[rankless_spelling(name)].append(name)
    return groups


#: These go into the card on the typical call.
API_CARD = Slot[str, Fact]()
#: These go below the arguments that change its path.
API_DETAILS = Slot[str, Block]()
#: These go under "See also", each as a label and a value.
API_RELATED = Slot[str, tuple[str, Piece]]()
#: These go into the JSON of one call, each as a key and a value.
API_CALL_JSON = Slot[Call, tuple[str, object]]()
