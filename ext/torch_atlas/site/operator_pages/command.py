"""``torch-atlas op`` finds the operators that a text is about, and shows them."""

import argparse
import shlex
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.errors import UnknownNameError
from torch_atlas.core.feature import Command, Feature
from torch_atlas.core.lookup import Hit, Leads, Lookup
from torch_atlas.core.name_index import LAST_PART, TYPO
from torch_atlas.core.names import operator_of
from torch_atlas.core.spellings import RULES, rewritten
from torch_atlas.document.elements import Block, Code, paragraph
from torch_atlas.document.phrases import codes
from torch_atlas.features.export.parts import TABLES, TRACES
from torch_atlas.features.export.traces import Traces
from torch_atlas.features.export.verdicts import verdict_table
from torch_atlas.features.history.stored import known_releases
from torch_atlas.features.history.timeline import only_in_other_releases
from torch_atlas.features.operators.index import all_operators, all_overloads, overloads_named
from torch_atlas.features.operators.records import Overload
from torch_atlas.features.operators.slots import OPERATOR
from torch_atlas.site.operator_pages import pages
from torch_atlas.site.operator_pages.json_record import operator_record
from torch_atlas.terminal import output
from torch_atlas.terminal.reader import own, reading

_MOST_SUGGESTED = 5


class QueryResult(NamedTuple):
    #: The operators and overloads to show. If one is a guess, it is the only one.
    hits: list[Hit]
    #: What else the text names, and why it has no operator to show.
    remarks: list[str]
    #: Known errors whose answer is about no operator that is here.
    general: Sequence[Hit] = ()


def read_query(catalog: Catalog, features: Sequence[Feature], query: str) -> QueryResult:
    # The lookup would give the same, after indexing every name.
    for name in (query, rewritten(query[: RULES.longest_call]), RULES.default_namespace + query):
        if _is_here(catalog, name):
            return QueryResult([Hit(OPERATOR.kind, name)], [])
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
        return QueryResult(hits, remarks, general)
    if remarks and meant[0].kind in ("op", "page"):
        raise UnknownNameError(" ".join(remarks))
    # torch.cond is a Python name with no call, and also spells an operator.
    if others and others[0].match == "exact":
        return QueryResult(others[:1], [])
    return _guessed(query, others, remarks)


def _lookup(catalog: Catalog, features: Sequence[Feature]) -> Lookup:
    leads = Leads(features, catalog)
    gone = only_in_other_releases(catalog)
    names = {*all_operators(catalog), *all_overloads(catalog), *gone, *chain.from_iterable(gone.values())}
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


def _guessed(query: str, guesses: list[Hit], remarks: list[str]) -> QueryResult:
    nearest = (hit for hit in guesses if hit.score <= LAST_PART or hit.score == TYPO)
    if guess := next(nearest, None):
        return QueryResult([guess], remarks)
    near = list(dict.fromkeys(operator_of(hit.name) for hit in guesses))[:_MOST_SUGGESTED]
    cure = (
        f"Did you mean {', '.join(near)}?" if near else "" if remarks else "For one of your own, add --import MODULE."
    )
    raise UnknownNameError(" ".join(filter(None, [f"There is no operator called {query[:100]!r}.", *remarks, cure])))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", help="in any spelling; or a Python call, lines of a graph or an error message")
    parser.add_argument(
        "--table", dest="tables", action="append", default=[], metavar="TARGET", help="a table of your own"
    )


def run(options: argparse.Namespace, features: Sequence[Feature]) -> int:
    with reading(options, features) as reader:
        catalog = reader.catalog(tables=own(*options.tables))
        for table in options.tables:
            catalog.facts.get(TABLES, table)
        hits, remarks, general = read_query(catalog, features, options.name)
        if hits and hits[0].match == "guess":
            remarks.append(f"There is no operator called {options.name[:100]!r}. This is the nearest, {hits[0].name}.")
        shown: Any = _record(catalog, hits, general) if options.json else tuple(_blocks(catalog, hits, general))
    for remark in remarks:
        output.note(remark)
    (output.show_json if options.json else output.show_blocks)(shown)
    return 0


def _overloads(catalog: Catalog, hits: list[Hit]) -> list[Overload]:
    return list({each.name: each for hit in hits for each in overloads_named(catalog, hit.name)}.values())


def _record(catalog: Catalog, hits: list[Hit], general: Sequence[Hit]) -> dict[str, Any]:
    first, overloads = hits[0] if hits else Hit("", ""), _overloads(catalog, hits)
    if first.match == "guess":
        declared = [{"name": each.name, "schema": each.schema} for each in overloads]
        return {"name": first.name, "match": "guess", "torch": catalog.facts.build.version, "overloads": declared}
    pages.prepare(catalog, overloads)
    traces = catalog.facts.get(TRACES, only=[each.name for each in overloads]) if overloads else Traces()
    record = operator_record(catalog, operator_of(first.name) if first.form else first.name, overloads, traces)
    forms = {hit.form.label: hit for hit in hits if hit.form}
    more = {
        "observed": [
            {"call": label, "operators": hit.form.overloads, "not_tried_with": hit.unseen}
            for label, hit in forms.items()
            if hit.form
        ],
        "answers": [
            {"name": hit.name if hit in hits else "", "about": hit.via, "text": hit.line}
            for hit in (*general, *hits)
            if hit.line
        ],
    }
    return record | {key: value for key, value in more.items() if value}


def _blocks(catalog: Catalog, hits: list[Hit], general: Sequence[Hit]) -> Iterator[Block]:
    yield from (paragraph(f"{hit.via.capitalize()}. {hit.line}") for hit in general)
    if not hits:
        return
    first = hits[0]
    if first.match == "guess":
        yield paragraph(f"A guess from the spelling: {first.name}. If you mean that, run ", _command(first.name), ".")
        return
    yield from dict.fromkeys(block for hit in hits for block in _how_it_was_found(hit))
    # A whole page would push a cure, or the other operators, off the screen.
    if len(hits) == 1 and first.match != "error" and not general:
        yield from pages.blocks(catalog, first.name)
        return
    overloads = _overloads(catalog, hits)
    yield verdict_table(catalog, overloads, catalog.facts.get(TRACES, only=[each.name for each in overloads]))
    yield paragraph("For the whole page of an operator, run ", _command(first.name), ".")


def _how_it_was_found(hit: Hit) -> Iterator[Block]:
    if hit.match == "error":
        yield paragraph(f"{hit.name}: {hit.via}. {hit.line}")
    elif hit.line:
        yield paragraph(hit.line)
    if hit.form:
        yield paragraph("Observed: for ", Code(hit.form.label), " export records ", codes(hit.form.overloads), ".")
    if hit.unseen:
        yield paragraph("Not tried with ", codes(hit.unseen), ". Unless that is the default, it may change this.")


def _command(name: str) -> Code:
    return Code(f"torch-atlas op {shlex.quote(name)}")


COMMAND = Command("op", "show what an operator is, and what it becomes", add_arguments, run)
