"""What the text given to ``op`` is about."""

from collections.abc import Sequence
from typing import NamedTuple

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.errors import UnknownNameError
from torch_atlas.core.feature import Feature
from torch_atlas.core.leads import Leads
from torch_atlas.core.lookup import Hit, Lookup
from torch_atlas.core.name_index import LAST_PART, TYPO
from torch_atlas.core.names import operator_of
from torch_atlas.core.spellings import RULES, rewritten
from torch_atlas.features.history.stored import known_releases
from torch_atlas.features.history.timeline import only_in_other_releases
from torch_atlas.features.operators.index import all_operators, all_overloads
from torch_atlas.features.operators.object_type import OPERATOR

_MOST_SUGGESTED = 5


class Reading(NamedTuple):
    #: The operators and overloads to show. If one is a guess, it is the only one.
    hits: list[Hit]
    #: What else the text names, and why it has no operator to show.
    remarks: list[str]
    #: Known errors whose answer is about no operator that is here.
    general: Sequence[Hit] = ()


def read_query(catalog: Catalog, features: Sequence[Feature], query: str) -> Reading:
    # The lookup would give the same, after indexing every name.
    for name in (query, rewritten(query[: RULES.longest_call]), RULES.default_namespace + query):
        if _is_here(catalog, name):
            return Reading([Hit(OPERATOR.kind, name)], [])
    found = _lookup(catalog, features).search(query)
    meant, others = [], []
    for hit in found:
        if hit.meant:
            meant.append(hit)
        elif hit.match == "guess" and any(_can_show(catalog, each) for each in meant):
            break
        elif _can_show(catalog, hit):
            others.append(hit)
    # The Python calls of a traceback or a graph's comments only lead up to the operators that it names.
    if any(hit.match == "error" or (hit.kind == OPERATOR.kind and hit.match == "exact") for hit in meant):
        meant = [hit for hit in meant if hit.match == "error" or (hit.match == "exact" and hit.kind in ("op", "page"))]
    # A schema prints the default overload as its operator.
    names = {hit.name for hit in meant}
    meant = [hit for hit in meant if hit.line or f"{hit.name}.default" not in names]
    hits = [hit for hit in meant if _can_show(catalog, hit)]
    remarks = [remark for hit in meant if hit not in hits and (remark := _why_not_shown(catalog, hit))]
    if len(query) > RULES.longest_query or len(names) >= RULES.most_names:
        remarks.append(
            f"Only {RULES.most_names} names in the first {RULES.longest_query:,} characters are read, so some may be "
            "left out. Give the text in parts, or give the model to `torch-atlas model`."
        )
    general = [hit for hit in meant if hit.match == "error" and hit.kind != OPERATOR.kind]
    if general and not hits and "::" in query:
        remarks.append("For an operator of your own, add --import MODULE.")
    if hits or general:
        return Reading(hits, remarks, general)
    if remarks and meant[0].kind in ("op", "page"):
        raise UnknownNameError(" ".join(remarks))
    # torch.cond is a Python name with no call, and also spells an operator.
    if others and others[0].match == "exact":
        return Reading(others[:1], [])
    return _guessed(query, others, remarks)


def _lookup(catalog: Catalog, features: Sequence[Feature]) -> Lookup:
    leads = Leads(features, catalog)
    gone = only_in_other_releases(catalog)
    names = {
        *all_operators(catalog),
        *all_overloads(catalog),
        *gone,
        *(name for each in gone.values() for name in each),
    }
    callable_names = (key.partition(" ")[::2] for key in leads.forms)
    kinds = {each.kind: each.matching for feature in features for each in feature.object_types}
    return Lookup([*((OPERATOR.kind, name) for name in names), *callable_names], kinds, leads)


def _is_here(catalog: Catalog, name: str) -> bool:
    return name in all_operators(catalog) or name in all_overloads(catalog)


def _can_show(catalog: Catalog, hit: Hit) -> bool:
    return hit.kind == OPERATOR.kind and _is_here(catalog, hit.name)


def _why_not_shown(catalog: Catalog, hit: Hit) -> str:
    if hit.kind == OPERATOR.kind:
        wanted = only_in_other_releases(catalog).get(hit.name, [hit.name])
        releases = [each.name for each in known_releases(catalog) if not each.overloads.keys().isdisjoint(wanted)]
        return (
            f"{hit.name} is not in torch {catalog.facts.build.release}."
            + f" It is in {', '.join(releases)}." * bool(releases)
        )
    if hit.match == "error":
        return ""
    if hit.line:
        return f"{hit.via}: {hit.line}"
    if hit.form:
        return "" if hit.form.overloads else f"{hit.form.label} leads to no operator: {hit.form.line}."
    return f"No call of {hit.name} was observed."


def _guessed(query: str, guesses: list[Hit], remarks: list[str]) -> Reading:
    nearest = (hit for hit in guesses if hit.score <= LAST_PART or hit.score == TYPO)
    if guess := next(nearest, None):
        return Reading([guess], remarks)
    near = list(dict.fromkeys(operator_of(hit.name) for hit in guesses))[:_MOST_SUGGESTED]
    cure = (
        f"Did you mean {', '.join(near)}?" if near else "" if remarks else "For one of your own, add --import MODULE."
    )
    raise UnknownNameError(" ".join(filter(None, [f"There is no operator called {query[:100]!r}.", *remarks, cure])))
