"""The other way round: what an operator does, and which Python calls reach it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.core.names import operator_of
from torch_atlas.document.elements import Block, Folded, Text, counted, fields, joined, paragraph, text
from torch_atlas.document.phrases import and_more
from torch_atlas.features.api.index import all_names, has_all_calls
from torch_atlas.features.api.parts import CALLS, PUBLIC_NAMES
from torch_atlas.features.api.phrases import api_ref, differs_text
from torch_atlas.features.api.records import DECOMPOSED, RECORDED, Call
from torch_atlas.features.operators.index import overloads_named
from torch_atlas.features.operators.records import Overload

_MOST_AT_THE_TOP = 4
#: How a call reaches an overload, from the most direct way on.
_WAYS = ("Export records it for", "The default table leaves it of", "It runs in the backward of")
_DIRECT, _AFTER_TABLE, _IN_BACKWARD = range(3)
_PREFIXES = ("", "after the default table: ", "in the backward of: ")
#: From here on, two names are taken to speak of one operation.
_ALIKE = 0.6


class Caller(NamedTuple):
    name: str
    call: Call
    way: int
    #: How many other overloads the call needs in that way.
    others: int

    @property
    def text(self) -> Text:
        return text(api_ref(self.name), text(" (", differs_text(self.call), ")") if self.call.differs else None)


@per_catalog
def _callers(catalog: Catalog) -> dict[str, list[Caller]]:
    found = defaultdict(list)
    for name, observed in catalog.facts.get(CALLS).names.items():
        first: dict[str, Caller] = {}
        for way in range(len(_WAYS)):
            for call in observed.calls if name in all_names(catalog) else ():
                operators = (call.operators(RECORDED), call.operators(DECOMPOSED), call.backward.operators)[way] or ()
                for overload in operators:
                    first.setdefault(overload, Caller(name, call, way, len(operators) - 1))
        for overload, caller in first.items():
            found[overload].append(caller)
    return found


def callers_of(catalog: Catalog, overload: str) -> list[Caller]:
    """Each name once, those that stand for the overload first."""

    def distance(caller: Caller) -> tuple[object, ...]:
        public = all_names(catalog)[caller.name]
        is_main_name = public.documented_as == caller.name or caller.name.endswith("__")
        return (
            caller.way,
            min(caller.others, 3),
            bool(caller.call.warning),
            not is_main_name,
            _letters(caller.name) not in _letters(operator_of(overload)),
            public.kind != "function",
            len(caller.name),
        )

    return sorted(_callers(catalog).get(overload, ()), key=distance)


def _letters(name: str) -> str:
    return re.sub(r"^(torch\.(nn\.functional|nn|Tensor)|torch|aten)\.|[._]", "", name).lower()


def lead(catalog: Catalog, name: str) -> Iterator[Block]:
    """``name`` is an operator, or one overload."""
    overloads = overloads_named(catalog, name)
    found = {each.name: callers_of(catalog, each.name) for each in overloads} if has_all_calls(catalog) else {}
    if summary := _summary(catalog, overloads, [each for callers in found.values() for each in callers]):
        yield paragraph(summary, style="lead")
    rows = [(overload.split(".", 2)[-1], _nearest(callers)) for overload, callers in found.items() if callers]
    if rows:
        yield fields(
            *((f"From Python, as .{label}" if len(found) > 1 else "From Python", value) for label, value in rows)
        )


def _summary(catalog: Catalog, overloads: Sequence[Overload], callers: Sequence[Caller]) -> Text:
    """Few operators have a docstring, so that of a function which is just this operator speaks for it."""
    if own := catalog.facts.get(PUBLIC_NAMES).operators.get(overloads[0].operator):
        return text(own)
    letters = _letters(overloads[0].operator)

    def likeness(caller: Caller) -> float:
        return SequenceMatcher(None, _letters(caller.name), letters).ratio()

    def stands_for_it(caller: Caller) -> bool:
        if caller.way == _IN_BACKWARD:
            return "backward" in letters and not caller.others
        return not caller.others and (caller.way == _DIRECT or likeness(caller) >= _ALIKE)

    def distance(caller: Caller) -> tuple[object, ...]:
        return caller.way, _letters(caller.name) != letters and bool(caller.call.warning), -round(likeness(caller), 1)

    described = [each for each in callers if all_names(catalog)[each.name].summary]
    named_alike = [each for each in described if each.way and likeness(each) >= _ALIKE + 0.1]
    if not (best := min(list(filter(stands_for_it, described)) or named_alike, key=distance, default=None)):
        return ()
    sentence = all_names(catalog)[best.name].summary
    if best.way == _IN_BACKWARD:
        return text("In the backward of ", best.text, f": {sentence}")
    return text("Part of " if best.others else None, best.text, f": {sentence}")


def _nearest(callers: Sequence[Caller]) -> Text:
    direct = [each for each in callers if each.way == callers[0].way]
    shown = direct[:_MOST_AT_THE_TOP]
    return text(_PREFIXES[callers[0].way], joined(each.text for each in shown), and_more(len(callers), len(shown)))


def caller_blocks(catalog: Catalog, overload: Overload) -> Iterator[Block]:
    callers = callers_of(catalog, overload.name) if catalog.whole_site else []
    if len(callers) > _MOST_AT_THE_TOP or len({each.way for each in callers}) > 1:
        ways = ((label, joined(each.text for each in callers if each.way == way)) for way, label in enumerate(_WAYS))
        yield Folded(text(f"Reached from {counted(len(callers), 'Python name')}"), (fields(*ways),))
