"""Turns a spelling of an operator into its canonical name, where no guess will do."""

import re
from collections import defaultdict
from collections.abc import Iterable

from torch_atlas.core import limits
from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.core.names import operator_of
from torch_atlas.core.spellings import HIGHER_ORDER, RULES, rewritten
from torch_atlas.features.operators.index import all_overloads


class Speller:
    def __init__(self, overloads: Iterable[str]) -> None:
        self.operators: dict[str, list[str]] = defaultdict(list)
        for name in overloads:
            self.operators[operator_of(name)].append(name)
        self._names = [*self.operators, *(name for names in self.operators.values() for name in names)]
        self._exact = set(self._names)
        self._folded = {name.lower(): name for name in reversed(self._names)}

    @staticmethod
    def cleaned(text: str) -> str:
        name = text[: limits.NAME_LENGTH].partition("(")[0].strip(" \t`'\"*-")
        return rewritten(name)

    def canonical(self, text: str) -> str | None:
        """An operator or an overload. A name with no namespace is one of aten, or else a higher-order one."""
        # A registry has thousands of names, and nearly all need no cleaning.
        if (name := text.replace("::", ".")) in self._exact and name.startswith(RULES.default_namespace):
            return name
        name = self.cleaned(text)
        for candidate in (name, RULES.default_namespace + name, HIGHER_ORDER + name.removeprefix(RULES.python_root)):
            if candidate in self._exact:
                return candidate
        return self._folded.get(name.lower()) or self._folded.get(RULES.default_namespace + name.lower())

    def nearest(self, text: str) -> str:
        import difflib

        name = self.cleaned(text)
        name = name if re.match(r"(aten|prims|quantized|higher_order)\w*\.", name) else RULES.default_namespace + name
        likely = [each for each in self._names if each[:6] == name[:6] or each[-4:] == name[-4:]]
        return next(iter(difflib.get_close_matches(name, likely, 1, 0.85)), "")


@per_catalog
def speller_of(catalog: Catalog) -> Speller:
    return Speller(all_overloads(catalog))
