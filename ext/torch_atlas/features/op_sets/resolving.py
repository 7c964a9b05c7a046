"""Finds the overloads that the entries of an op set stand for."""

from dataclasses import dataclass, field

from torch_atlas.core.catalog import Catalog
from torch_atlas.features.op_sets.records import OpSet, OpSetEntry
from torch_atlas.features.operators.index import all_overloads, functional_form
from torch_atlas.features.operators.speller import Speller, speller_of

# Suggestions cost a few milliseconds each, and nobody reads a thousand.
_MOST_SUGGESTIONS = 200


@dataclass(frozen=True)
class Unrecognised:
    text: str
    line: int
    nearest: str


@dataclass(frozen=True)
class Resolved:
    overloads: frozenset[str]
    unrecognised: tuple[Unrecognised, ...]
    #: Those that the op set says the backend does not have.
    unsupported: frozenset[str] = frozenset()
    #: For each of ``overloads``, the entries that count for it.
    entries: dict[str, list[OpSetEntry]] = field(default_factory=dict)

    def dtypes_of(self, overload: str) -> frozenset[str] | None:
        """None unless every entry for it names its dtypes."""
        listed = [entry.dtypes for entry in self.entries.get(overload, ())]
        return frozenset(name for each in listed for name in each) if listed and all(listed) else None


def overloads_for(entry: OpSetEntry, speller: Speller) -> list[str]:
    """An operator's name counts for all its overloads, unless it stands in a schema or a code generator's file."""
    name = speller.canonical(entry.text)
    if name not in speller.operators:
        return [name] if name else []
    overloads, default = speller.operators[name], f"{name}.default"
    return [default] if (entry.exact or "(" in entry.text) and default in overloads else overloads


def resolve_op_set(catalog: Catalog, op_set: OpSet) -> Resolved:
    """An out= overload counts for its functional form too."""
    speller = speller_of(catalog)
    overloads: set[str] = set()
    unrecognised: dict[str, Unrecognised] = {}
    for entry in op_set.entries:
        overloads.update(named := overloads_for(entry, speller))
        if not named:
            nearest = speller.nearest(entry.text) if len(unrecognised) < _MOST_SUGGESTIONS else ""
            unrecognised.setdefault(entry.text, Unrecognised(entry.text, entry.line, nearest))
    functional = {functional_form(catalog, name) for name in overloads if all_overloads(catalog)[name].variant == "out"}
    return Resolved(frozenset(overloads | functional), tuple(unrecognised.values()))
