"""This makes operators objects that can be linked to. Their pages need more features, and so are in ``site``."""

from torch_atlas.calls.higher_order import FUNCTIONS
from torch_atlas.core.answers import Answer
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.feature import Feature
from torch_atlas.features.operators import torchscript
from torch_atlas.features.operators.index import all_overloads
from torch_atlas.features.operators.records import OPERATORS, SCRIPT_OVERLOADS
from torch_atlas.features.operators.slots import OPERATOR, OVERLOAD_FIELDS


def _aliases(catalog: Catalog) -> dict[str, Answer]:
    """Return the functions that people call for higher-order operators, and TorchScript's own overloads."""
    functions = {name: each for name, each in FUNCTIONS.items() if name in all_overloads(catalog)}
    found = {each.replace(":", "."): Answer(OPERATOR.kind, name) for name, each in functions.items()}
    return found | torchscript.aliases(catalog)


FEATURE = Feature(
    parts=(OPERATORS, SCRIPT_OVERLOADS),
    additions=(OVERLOAD_FIELDS.filled_by(torchscript.twin_field),),
    object_types=(OPERATOR,),
    aliases=_aliases,
)
