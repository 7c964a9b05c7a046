"""One line on what an operator does. Few have a docstring, so that of a Python name has to speak for them."""

from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher

from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.document.elements import Text, text
from torch_atlas.features.python_api.callers import DIRECT, IN_BACKWARD, Caller, letters
from torch_atlas.features.python_api.index import all_names
from torch_atlas.features.python_api.parts import PUBLIC_NAMES
from torch_atlas.features.python_api.phrases import api_ref

#: Names that start with this many equal letters are taken to speak of one operation: conv2d and convolution.
_SHARED_START = 4


def summary_of(catalog: Catalog, operator: str, callers: Sequence[Caller]) -> Text:
    """It says whose sentence it is."""
    if own := catalog.facts.get(PUBLIC_NAMES).operators.get(operator):
        return text(own)
    names, wanted = all_names(catalog), letters(operator)
    described = [each for each in callers if names[each.name].summary]
    if reaching := [each for each in described if _is_namesake(each.name, operator) and each.way != IN_BACKWARD]:
        name = min(reaching, key=lambda each: each.way).name
        return text(api_ref(name), f": {names[name].summary}")
    if namesake := next((each for each in _by_letters(catalog).get(wanted, ()) if _is_namesake(each, operator)), None):
        return text("Its namesake ", api_ref(namesake), f": {names[namesake].summary}")

    def distance(caller: Caller) -> tuple[object, ...]:
        likeness = SequenceMatcher(None, letters(caller.name), wanted).ratio()
        return (
            caller.way,
            bool(caller.others),
            bool(caller.tried.export.warning),
            -round(likeness, 1),
            "2d" not in caller.name,
        )

    if not (best := min((each for each in described if _stands_for(each, wanted)), key=distance, default=None)):
        return ()
    role = "In the backward of " if best.way == IN_BACKWARD else "Part of " if best.others else "For "
    return text(role, best.text, f": {names[best.name].summary}")


def _is_namesake(name: str, operator: str) -> bool:
    return (
        operator.startswith("aten.")
        and letters(name) == letters(operator)
        and name.endswith("_") == operator.endswith("_")
    )


def _stands_for(caller: Caller, operator: str) -> bool:
    own = letters(caller.name)
    if caller.way == IN_BACKWARD:
        return "backward" in operator and (own in operator or not caller.others)
    if caller.others:
        return len(own) > _SHARED_START and own in operator
    return caller.way == DIRECT or own in operator or own[:_SHARED_START] == operator[:_SHARED_START]


@per_catalog
def _by_letters(catalog: Catalog) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for name, public in sorted(all_names(catalog).items(), key=lambda pair: len(pair[0])):
        # A function in Python may share a name by chance, as Tensor.index does.
        if public.summary and (public.binds_operator or public.kind == "module"):
            groups[letters(name)].append(name)
    return groups
