"""Finds the overloads that the entries of an op set stand for, and those that their kernels serve besides."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.names import operator_of, overload_from_schema
from torch_atlas.core.spellings import rewritten
from torch_atlas.features.op_sets.records import Dialect, OpSet, OpSetEntry
from torch_atlas.features.operators.index import Speller, all_operators, all_overloads, functional_form, speller_of
from torch_atlas.features.python_api.index import CALLS, PUBLIC_NAMES

_ARGUMENT = re.compile(r"(\S+) (\w+)(?:=(?:\[[^\]]*\]|[^,]*))?(?:,|$)")
# Suggestions cost a few milliseconds each, and nobody reads a thousand.
_MOST_SUGGESTIONS = 200


def also_served(catalog: Catalog, name: str, dialect: Dialect) -> list[str]:
    """List the other overloads that a kernel for this one serves, with the tool that the op set is written for."""
    overloads = all_overloads(catalog)
    is_out = overloads[name].variant == "out"
    if dialect == "torchgen":
        # Only for a structured operator are the other forms generated from the out= kernel.
        forms = all_operators(catalog)[operator_of(name)] + all_operators(catalog).get(f"{operator_of(name)}_", [])
        return [form.name for form in forms if form.delegate == name]
    functional = functional_form(catalog, name) if is_out and dialect != "selective-build" else name
    served = [functional]
    if dialect == "executorch" and "view_copy" in overloads[functional].tags:
        # ExecuTorch replaces each view by its copying form.
        served.append(functional.replace("_copy.", "."))
    return [each for each in served if each != name and each in overloads]


def served_by_schema(catalog: Catalog, entry: OpSetEntry) -> list[str]:
    """Find the overloads that have the arguments of a schema which names no overload of ours.

    It may leave out the overload's name; and ExecuTorch declares out= forms that torch knows only as functional.
    """
    head, bracket, _ = entry.text.partition("(")
    name = entry.text if "::" in head or head.startswith("aten.") else f"aten::{entry.text}"
    if not bracket or not (entry.dialect == "executorch" or overload_from_schema(name).endswith(".default")):
        return []
    forms = all_operators(catalog).get(operator_of(overload_from_schema(name)), [])
    candidates = (form for form in forms if form.schema and form.variant != "out")
    return [form.name for form in candidates if _inputs(form.schema) == _inputs(name)]


def own_operator(catalog: Catalog, entry: OpSetEntry, named: list[str]) -> list[str]:
    """Resolve one of a backend's own operators. Its name means torch's only if the arguments' types are the same."""
    head, bracket, _ = entry.text.partition("(")
    if "::" in head or head.startswith("aten.") or not (bracket or entry.dialect):
        return named
    overloads, kinds = all_overloads(catalog), [kind for kind, _ in _inputs(entry.text)]
    names = [name for name, each in overloads.items() if each.from_project]
    own = [name for name in names if name.partition(".")[2] in (head, f"{head}.default")]
    return own or [name for name in named if bracket and kinds == [each[0] for each in _inputs(overloads[name].schema)]]


def needs_dense_kernel(catalog: Catalog, name: str) -> bool:
    """Tell whether the overload takes ordinary tensors, as one such as ``_coalesce`` does not."""
    overload = all_overloads(catalog)[name]
    special = "Sparse|Nested|Mkldnn|Meta|Zero" + "|Composite" * bool(overload.default_kernel_error)
    return bool(overload.delegate) or not all(re.match(special, key) for key in overload.declared_keys or [""])


def _inputs(schema: str) -> list[tuple[str, str]]:
    """List the type and name of each argument that is not written to."""
    arguments = _ARGUMENT.findall(schema.partition("(")[2].rpartition(") ->")[0])
    return [(kind.replace("SymInt", "int"), name) for kind, name in arguments if "!" not in kind]


def reached_by(catalog: Catalog, texts: list[str]) -> dict[str, tuple[list[str], list[str]]]:
    """For each public name, return its own overloads, and all that it uses on the way, as nn.LSTM uses ``zeros``."""
    bare = {text: text.partition("(")[0].strip("<>") for text in texts}
    names = {text: rewritten(re.sub(r"^(torch\.)?tensor\.", "Tensor.", name)) for text, name in bare.items()}
    if not any(name.startswith("torch.") for name in names.values()):
        return {}
    public = sorted(catalog.facts.get(PUBLIC_NAMES).names.keys() & names.values())
    observed, found = {name: catalog.facts.get(CALLS, only=public).of(name) for name in public}, {}
    for text, name in (pair for pair in names.items() if pair[1] in observed):
        # Export makes a graph functional before any table applies, and so may put other overloads in it.
        calls = [each.export.stages for each in observed[name].calls if each.export.stages]
        stem = name.split(".")[-1].lower()
        recorded = sorted({each for stages in calls for each in stages[0]})
        is_alone = {stages[0][0] for stages in calls if len(stages[0]) == 1}
        own = [each for each in recorded if each in is_alone or stem.replace("_", "") in each.replace("_", "")]
        found[text] = own or recorded, sorted({each for stages in calls for stage in stages[:2] for each in stage})
    return found


class Unrecognised(NamedTuple):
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
        """Return the dtypes that the overload is limited to, or None unless every entry for it names some."""
        listed = [entry.dtypes for entry in self.entries.get(overload, ())]
        return frozenset(name for each in listed for name in each) if listed and all(listed) else None

    @property
    def dtype_limits(self) -> dict[str, list[str]]:
        return {name: sorted(found) for name in sorted(self.overloads) if (found := self.dtypes_of(name))}


def overloads_for(entry: OpSetEntry, speller: Speller) -> list[str]:
    """List the overloads that an entry names: all of an operator's, unless it is a schema or is exact."""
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
    """Say whether the denial is for other dtypes than the claims, as in a table with a row for each dtype."""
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
