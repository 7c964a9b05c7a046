"""Finds the Python names whose calls reach an overload."""

import re
from collections import defaultdict
from itertools import product
from typing import NamedTuple

from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.core.names import operator_of
from torch_atlas.document.elements import Text, text
from torch_atlas.features.python_api.index import CALLS, all_names
from torch_atlas.features.python_api.phrases import api_ref, differs_text
from torch_atlas.features.python_api.records import DECOMPOSED, RECORDED, TriedCall

#: How a call reaches an overload, from the most direct way on.
WAYS = ("Export records it for", "The default table leaves it of", "It runs in the backward of")
DIRECT, AFTER_TABLE, IN_BACKWARD = range(3)


class Caller(NamedTuple):
    name: str
    tried: TriedCall
    way: int
    #: How many other overloads the call needs in that way.
    others: int

    @property
    def text(self) -> Text:
        how = differs_text(self.tried.call.differs)
        return text(api_ref(self.name), how and text(" (", how, ")"))


@per_catalog
def _callers(catalog: Catalog) -> dict[str, dict[str, Caller]]:
    found: dict[str, dict[str, Caller]] = defaultdict(dict)
    every = catalog.facts.get(CALLS)
    for name in (each for each in every.targets if each in all_names(catalog)):
        for way, tried in product(range(len(WAYS)), every.of(name).calls):
            operators = (tried.operators(RECORDED), tried.operators(DECOMPOSED), tried.backward.operators)[way] or ()
            for overload in operators:
                found[overload].setdefault(name, Caller(name, tried, way, len(operators) - 1))
    return found


def callers_of(catalog: Catalog, overload: str) -> list[Caller]:
    """List each name that reaches an overload once. Those that stand for the overload come first."""

    def distance(caller: Caller) -> tuple[object, ...]:
        public = all_names(catalog)[caller.name]
        is_main_name = public.documented_as == caller.name or caller.name.endswith("__")
        return (
            caller.way,
            min(caller.others, 3),
            bool(caller.tried.export.warning),
            not is_main_name,
            letters(caller.name) not in letters(operator_of(overload)),
            public.kind != "function",
            len(caller.name),
        )

    return sorted(_callers(catalog).get(overload, {}).values(), key=distance)


def letters(name: str) -> str:
    """Return the letters that a Python name and its operator have in common, as in ``linalgnorm``."""
    return re.sub(r"^(torch\.(nn\.functional|nn|Tensor)|torch|aten)\.|[._]", "", name).lower()
