"""Operators as objects that can be linked to. Their pages need more features, and so are one of their own."""

from torch_atlas.core.answers import Answer
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.feature import Feature
from torch_atlas.features.operators.higher_order_calls import CALLS
from torch_atlas.features.operators.index import all_overloads
from torch_atlas.features.operators.object_type import OPERATOR
from torch_atlas.features.operators.parts import OPERATORS


def _aliases(catalog: Catalog) -> dict[str, Answer]:
    """The functions that people call for higher-order operators."""
    functions = {name: calls[0].function for name, calls in CALLS.items() if name in all_overloads(catalog)}
    return {each.replace(":", "."): Answer(OPERATOR.kind, name) for name, each in functions.items() if each}


FEATURE = Feature(parts=(OPERATORS,), object_types=(OPERATOR,), aliases=_aliases)
