"""Finds the overloads that the entries of an op set stand for."""

from collections import defaultdict
from dataclasses import dataclass, field

from msgspec.structs import replace

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.errors import AtlasError
from torch_atlas.features.op_sets.python_names import reached_by
from torch_atlas.features.op_sets.records import OpSet, OpSetEntry
from torch_atlas.features.op_sets.serving import also_served, needs_dense_kernel, own_operator, served_by_schema
from torch_atlas.features.operators.speller import Speller, speller_of

# Suggestions cost a few milliseconds each, and nobody reads a thousand.
_MOST_SUGGESTIONS = 200


@dataclass(frozen=True)
class Unrecognised:
    text: str
    line: int
    nearest: str
    #: Why it does not count, if not because no operator has this name; with what settles it.
    reason: str = ""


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

    @property
    def dtype_limits(self) -> dict[str, list[str]]:
        return {name: sorted(found) for name in sorted(self.overloads) if (found := self.dtypes_of(name))}


def overloads_for(entry: OpSetEntry, speller: Speller) -> list[str]:
    """Those that it names, supported or not: all of an operator's, unless it is a schema or the entry is exact."""
    name = speller.canonical(entry.text)
    if name not in speller.operators:
        return [name] if name else []
    overloads = speller.operators[name]
    if entry.exact or "(" in entry.text:
        return [each for each in overloads if each in (name, f"{name}.default")]
    return overloads


def resolve_op_set(catalog: Catalog, op_set: OpSet, *, suggest: bool = True) -> Resolved:
    speller = speller_of(catalog)
    reported: dict[tuple[str, str], Unrecognised] = {}

    def report(entry: OpSetEntry, reason: str) -> None:
        if (entry.text, reason) not in reported:
            is_wanted = suggest and not reason and len(reported) < _MOST_SUGGESTIONS
            nearest = speller.nearest(entry.text) if is_wanted else ""
            reported[entry.text, reason] = Unrecognised(entry.text, entry.line, nearest, reason)

    # An entry for one overload overrules one for the whole operator, and both overrule what a sibling's kernel serves.
    own, whole, served, special = (defaultdict[str, list[OpSetEntry]](list) for _ in range(4))
    strangers = [each.text for each in op_set.entries if not (each.exact or speller.canonical(each.text))]
    python = reached_by(catalog, strangers)
    for entry in op_set.entries:
        named = overloads_for(entry, speller) or served_by_schema(catalog, entry)
        named, on_the_way = python.get(entry.text, (own_operator(catalog, entry, named) if entry.custom else named, []))
        for name in on_the_way * entry.supported:
            served[name].append(entry)
        if entry.only_for and named and needs_dense_kernel(catalog, named[0]):
            special[named[0]].append(entry)
            continue
        entry = replace(entry, supported=True, doubt="") if entry.only_for else entry
        if not named and not entry.aside:
            report(entry, "no overload is known for it" if entry.text in python else _why_unnamed(entry, speller))
        elif named and entry.doubt:
            report(entry, entry.doubt)
        is_bare = not entry.exact and "(" not in entry.text and speller.canonical(entry.text) in speller.operators
        # In prose, a word with a capital only happens to be a name.
        for name in () if entry.aside and entry.text[:1].isupper() else named:
            (whole if is_bare or entry.text in python else own)[name].append(entry)

    counted, unsupported = dict[str, list[OpSetEntry]](), set[str]()
    for name, entries in (whole | own).items():
        claims = [entry for entry in entries if entry.supported]
        against = [entry for entry in entries if not entry.supported and not _is_of_other_dtypes(entry, claims)]
        if claims and not against:
            counted[name] = claims
        elif claims and (denial := next((entry for entry in against if not entry.doubt), None)):
            where = f" (line {claims[0].line})" if claims[0].line else ""
            report(denial, f"it is listed both as supported{where} and as unsupported; remove one")
        elif not claims and not all(entry.doubt for entry in entries):
            unsupported.add(name)
    for name, entry in [(name, entry) for name, claims in counted.items() for entry in claims]:
        for other in also_served(catalog, name, entry.dialect):
            # To torchgen, a kernel for quantized tensors adds to the one that a structured operator has already.
            adds = entry.dialect == "torchgen" and any(each.dtypes for each in counted.get(other, ()))
            (counted if adds else served)[other].append(entry)
    counted |= {name: claims for name, claims in served.items() if name not in own and name not in whole}
    for entry in (entry for name, entries in special.items() if name not in counted for entry in entries):
        report(entry, f"its only kernel is for {entry.only_for} tensors; {entry.doubt.partition('; ')[2]}")

    unrecognised = tuple(sorted(reported.values(), key=lambda each: each.line))
    if op_set.entries and not counted and not unsupported:
        raise AtlasError(_nothing_recognised(op_set, unrecognised))
    return Resolved(frozenset(counted), unrecognised, frozenset(unsupported), counted)


def _is_of_other_dtypes(denial: OpSetEntry, claims: list[OpSetEntry]) -> bool:
    """As in a table with a row for each operator and dtype."""
    return bool(denial.dtypes) and all(claim.dtypes and not {*claim.dtypes} & {*denial.dtypes} for claim in claims)


def _why_unnamed(entry: OpSetEntry, speller: Speller) -> str:
    if entry.custom and speller.canonical(entry.text):
        return "it is the backend's own operator, not torch's; load it with --import, or add #ignore:custom"
    if overloads := speller.operators.get(speller.canonical(entry.text) or ""):
        return f"here a bare name means the default overload, which it lacks; name one, such as {overloads[0]}"
    return ""


def _nothing_recognised(op_set: OpSet, unrecognised: tuple[Unrecognised, ...]) -> str:
    opening = f"The op set {op_set.name} has {len(op_set.entries):,} {'entries' if op_set.entries[1:] else 'entry'}"
    if doubted := next((each for each in unrecognised if each.reason), None):
        where = f" on line {doubted.line}" if doubted.line else ""
        return f"{opening}, and none counts. For {doubted.text[:80]!r}{where}, {doubted.reason}."
    examples = ", ".join(repr(entry.text.partition("(")[0][:80]) for entry in op_set.entries[:3])
    nearest = next((f" Did you mean {each.nearest}?" for each in unrecognised[:3] if each.nearest), "")
    return (
        f"{opening}, and none names an operator of this torch: {examples}{', ...' * (len(op_set.entries) > 3)}."
        f"{nearest} Load a library's own operators with --import or atlas_imports. If the names are in another "
        "column, add #name:TITLE after the op set's name; if they are a mapping's keys, #name:keys."
    )
