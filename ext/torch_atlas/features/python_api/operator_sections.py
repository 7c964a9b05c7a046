"""Adds to an operator's page one line on what it does, and the Python names that call it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.document.elements import Block, Folded, Text, counted, fields, joined, paragraph, text
from torch_atlas.document.phrases import Fact, and_more
from torch_atlas.features.operators.index import overloads_named
from torch_atlas.features.operators.records import Overload
from torch_atlas.features.python_api.callers import AFTER_TABLE, DIRECT, IN_BACKWARD, WAYS, Caller, callers_of, letters
from torch_atlas.features.python_api.index import PUBLIC_NAMES, all_names, has_all_calls
from torch_atlas.features.python_api.phrases import api_ref

#: Names that start with this many equal letters are taken to speak of one operation: conv2d and convolution.
_SHARED_START = 4
_MOST_AT_THE_TOP = 4
_PREFIXES = ("", "after the default table: ", "in the backward of: ")


def summary_of(catalog: Catalog, operator: str, callers: Sequence[Caller]) -> Text:
    """Return a sentence on what an operator does. If it is from a Python name's docstring, say which."""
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
        warns = bool(caller.tried.export.warning)
        return caller.way, bool(caller.others), warns, -round(likeness, 1), "2d" not in caller.name

    if not (best := min((each for each in described if _stands_for(each, wanted)), key=distance, default=None)):
        return ()
    role = "In the backward of " if best.way == IN_BACKWARD else "Part of " if best.others else "For "
    return text(role, best.text, f": {names[best.name].summary}")


def _is_namesake(name: str, operator: str) -> bool:
    is_same_variant = name.endswith("_") == operator.endswith("_")
    return operator.startswith("aten.") and letters(name) == letters(operator) and is_same_variant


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


def _callers(catalog: Catalog, name: str) -> dict[str, list[Caller]]:
    """Return the callers of each overload of an operator, or of one overload."""
    overloads = overloads_named(catalog, name) if has_all_calls(catalog) else ()
    return {each.name: callers_of(catalog, each.name) for each in overloads}


def lead(catalog: Catalog, name: str) -> Iterator[Block]:
    callers = [each for found in _callers(catalog, name).values() for each in found]
    if summary := summary_of(catalog, overloads_named(catalog, name)[0].operator, callers):
        yield paragraph(summary, style="lead")


def card_facts(catalog: Catalog, overload: Overload) -> Iterator[Fact]:
    if callers := _callers(catalog, overload.name).get(overload.name):
        yield Fact("python-name", "From Python", _nearest(callers))


def selecting_calls(catalog: Catalog, name: str) -> Iterator[Block]:
    """Where Python reaches several overloads of an operator, show the calls that select each."""
    found = _callers(catalog, name)
    # Where people call the operator itself, its own section is soon enough for an overload that only a backward uses.
    farthest = max(AFTER_TABLE, min((callers[0].way for callers in found.values() if callers), default=0))
    rows = [
        (f"From Python, as .{overload.split('.', 2)[-1]}", _nearest(callers))
        for overload, callers in found.items()
        if callers and callers[0].way <= farthest
    ]
    if len(rows) > 1:
        yield fields(*rows)


def _nearest(callers: Sequence[Caller]) -> Text:
    direct = [each for each in callers if each.way == callers[0].way]
    shown = ([each for each in direct if not each.others] or direct)[:_MOST_AT_THE_TOP]
    return text(_PREFIXES[callers[0].way], joined(each.text for each in shown), and_more(len(callers), len(shown)))


def caller_blocks(catalog: Catalog, overload: Overload) -> Iterator[Block]:
    callers = callers_of(catalog, overload.name) if catalog.whole_site else []
    if callers:
        ways = ((label, joined(each.text for each in callers if each.way == way)) for way, label in enumerate(WAYS))
        yield Folded(text(f"Reached from {counted(len(callers), 'Python name')}"), (fields(*ways),))
