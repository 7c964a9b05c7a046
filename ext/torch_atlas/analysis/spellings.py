"""Turns the many ways to write an operator into its canonical name."""

import re

from torch_atlas.analysis.catalog import Catalog
from torch_atlas.model import limits

_PREFIX = re.compile(r"^(torch\.ops\.|(executorch\.exir\.dialects\.|exir_ops\.|ops\.)?edge\.(_ops\.)?)", re.IGNORECASE)


class Speller:
    def __init__(self, catalog: Catalog) -> None:
        self._names = [*catalog.operators, *catalog.overloads]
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
