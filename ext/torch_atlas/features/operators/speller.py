"""Turns the many ways to write an operator into its canonical name."""

import re
from collections import defaultdict
from collections.abc import Iterable

from torch_atlas.core import limits
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.names import OPERATOR_PREFIX, operator_of
from torch_atlas.features.coverage.records import OpSetEntry

_PREFIX = re.compile(OPERATOR_PREFIX, re.IGNORECASE)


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
        name = text[: limits.NAME_LENGTH].partition("(")[0].strip(" \t`'\"*-").replace("::", ".")
        return _PREFIX.sub("", name)

    def canonical(self, text: str) -> str | None:
        """An operator or an overload. A name with no namespace is one of aten."""
        name = self.cleaned(text)
        for candidate in (name, f"aten.{name}"):
            if candidate in self._exact:
                return candidate
        return self._folded.get(name.lower()) or self._folded.get(f"aten.{name.lower()}")

    def nearest(self, text: str) -> str:
        import difflib

        name = self.cleaned(text)
        name = name if re.match(r"(aten|prims|quantized)\w*\.", name) else f"aten.{name}"
        likely = [each for each in self._names if each[:6] == name[:6] or each[-4:] == name[-4:]]
        return next(iter(difflib.get_close_matches(name, likely, 1, 0.85)), "")


def speller_of(catalog: Catalog) -> Speller:
    return Speller(catalog.overloads)


def overloads_for(entry: OpSetEntry, speller: Speller) -> list[str]:
    """An operator's name counts for all its overloads, unless it stands in a schema or a code generator's file."""
    name = speller.canonical(entry.text)
    if name not in speller.operators:
        return [name] if name else []
    overloads, default = speller.operators[name], f"{name}.default"
    return [default] if (entry.exact or "(" in entry.text) and default in overloads else overloads
