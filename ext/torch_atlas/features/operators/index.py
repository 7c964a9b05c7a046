"""These functions find overloads by name, by operator and by any spelling."""

import re
from collections import defaultdict
from collections.abc import Iterable

from torch_atlas.core import limits
from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.core.names import is_private, operator_of, unknown_name
from torch_atlas.core.spellings import HIGHER_ORDER, RULES, rewritten
from torch_atlas.features.operators.records import OPERATORS, Overload
from torch_atlas.features.operators.usage import used_by


@per_catalog
def all_overloads(catalog: Catalog) -> dict[str, Overload]:
    return {overload.name: overload for overload in catalog.facts.get(OPERATORS).overloads}


@per_catalog
def all_operators(catalog: Catalog) -> dict[str, list[Overload]]:
    """Return the overloads of each operator, with the default one first and out= forms last."""
    groups = defaultdict(list)
    for overload in sorted(all_overloads(catalog).values(), key=_reading_order):
        groups[overload.operator].append(overload)
    return dict(groups)


def _reading_order(overload: Overload) -> tuple[str, bool, bool, str]:
    return overload.operator, overload.variant == "out", not overload.name.endswith(".default"), overload.name.lower()


def most_wanted_first(catalog: Catalog, names: Iterable[str], *, core_first: bool = False) -> list[str]:
    """Sort names for a table: the most used first, then public before private and aten before the rest.

    In-place and out= forms come late.
    """
    known = all_overloads(catalog)

    def place(name: str) -> tuple[int, bool, bool, bool, bool, str, bool, str]:
        overloads = [known[name]] if name in known else all_operators(catalog).get(name, [])
        return (
            -used_by(name),
            core_first and not any(each.core for each in overloads),
            is_private(name),
            not name.startswith("aten."),
            bool(overloads) and all(each.variant != "functional" for each in overloads),
            operator_of(name).lower(),
            not name.endswith(".default"),
            name,
        )

    return sorted(names, key=place)


def is_core(catalog: Catalog, name: str) -> bool:
    overload = all_overloads(catalog).get(name)
    return overload is not None and overload.core


def is_outside_core(catalog: Catalog, name: str) -> bool:
    """Tell whether an overload is known to lack the core tag. An unknown one gives False."""
    overload = all_overloads(catalog).get(name)
    return overload is not None and not overload.core


def functional_form(catalog: Catalog, name: str) -> str:
    """Return ``aten.add.Tensor`` for ``aten.add_.Tensor`` or ``aten.add.out``, or else the name itself."""
    overload = all_overloads(catalog).get(name)
    if overload is None or overload.variant == "functional":
        return name
    siblings = (each for each in overload.siblings if each in all_overloads(catalog))
    return next((each for each in siblings if all_overloads(catalog)[each].variant == "functional"), name)


def overloads_named(catalog: Catalog, name: str) -> list[Overload]:
    if name in all_operators(catalog):
        return all_operators(catalog)[name]
    if name in all_overloads(catalog):
        return [all_overloads(catalog)[name]]
    raise unknown_name("operator", name, all_operators(catalog), "For one of your own, see atlas_imports.")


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
        """Return the operator or overload that a text spells. A bare name is of aten, or else higher-order."""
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
