"""``torch-atlas op`` finds the operators that a text is about, and shows them."""

import argparse
import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.errors import UnknownNameError
from torch_atlas.core.feature import Command, Feature
from torch_atlas.core.grouping import by_key
from torch_atlas.core.lookup import Hit, Leads, Lookup
from torch_atlas.core.name_index import LAST_PART, TYPO
from torch_atlas.core.names import operator_of
from torch_atlas.core.spellings import RULES, rewritten
from torch_atlas.document.elements import Block, Code, Listing, paragraph
from torch_atlas.document.phrases import codes, first_few, prose
from torch_atlas.features.export.parts import TABLES, TORCHS_TRACES, TRACES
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

_MOST_SUGGESTED, _MOST_ALSO = 5, 12
#: Of the answers to one error, so many are given in full. A script is printed up to so many lines.
_MOST_IN_FULL, _LONGEST_SCRIPT = 3, 24
_FOREIGN_OPERATOR = re.compile(r"\b(?!aten|prim|c10|torch|at|std)\w+::\w")
_NAME = re.compile(r"\s*[\w.:]*(\(.*)?\s*", re.DOTALL)


class QueryResult(NamedTuple):
    #: The operators and overloads to show. If one is a guess, it is the only one.
    hits: list[Hit]
    #: What else the text names, and why it has no operator to show.
    remarks: list[str]
    #: Known errors whose answer is about no operator that is here.
    general: Sequence[Hit] = ()
    #: Every hit that has something to say, best first.
    answers: Sequence[Hit] = ()


def read_query(catalog: Catalog, features: Sequence[Feature], query: str) -> QueryResult:
    # The lookup would give the same, after indexing every name.
    for name in (query, rewritten(query[: RULES.longest_call]), RULES.default_namespace + query):
        if _is_here(catalog, name):
            return QueryResult([Hit(OPERATOR.kind, name)], [])
    found = _lookup(catalog, features).search(query)
    meant, others, topics = [], [], []
    for hit in found:
        if hit.match == "topic":
            topics.append(hit)
        elif hit.meant:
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
    if general and not hits and _FOREIGN_OPERATOR.search(query) and not any(each.cures for each in general):
        remarks.append("For an operator of your own, add --import MODULE.")
    if hits or general:
        answers = [hit for hit in meant if hit.line and (hit in hits or hit in general)]
        lesser = [*_lesser(answers), *_unnamed(answers, query)]
        shown = by_key((hit.name, hit) for hit in hits if hit not in lesser)
        return QueryResult([each[0] for each in shown.values()], remarks, general, answers)
    if remarks and meant[0].kind in ("op", "page"):
        raise UnknownNameError(" ".join(remarks))
    # torch.cond is a Python name with no call, and also spells an operator.
    if others and others[0].match == "exact":
        return QueryResult(others[:1], [])
    if not (others or remarks or _NAME.fullmatch(query)):
        raise UnknownNameError(_unplaced(topics))
    return _guessed(query, others, remarks)


def _lesser(answers: Sequence[Hit]) -> list[Hit]:
    """List the answers that follow the first few to their error. Dozens of calls may raise one message."""
    errors = by_key(
        ((hit.via, hit.line.partition(". ")[0].removeprefix(hit.via)), hit)
        for hit in answers
        if hit.match == "error" and hit.cures
    )
    return [hit for each in errors.values() for hit in each[_MOST_IN_FULL:]]


def _unnamed(answers: Sequence[Hit], query: str) -> list[Hit]:
    """List the answers about other operators that fail alike, if the text names one that has an answer."""
    words = set(re.findall(r"\w+", query))
    errors = [hit for hit in answers if hit.match == "error" and hit.kind == OPERATOR.kind]
    named = [hit for hit in errors if hit.name.split(".")[1] in words]
    return [hit for hit in errors if hit not in named and hit.via in {each.via for each in named}]


def _unplaced(topics: Sequence[Hit]) -> str:
    opening = "There is no operator in this text, and no error that we know."
    nearest = "".join(f"\n- {hit.via} (the page {hit.name}). {hit.line}" for hit in topics)
    cure = "Paste the whole message, or name the call that raised it. `torch-atlas model` finds that call in a model."
    return f"{opening} The nearest topics are:{nearest}" if topics else f"{opening} {cure}"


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
    parser.add_argument(
        "name", help="in any spelling; or a Python call, lines of a graph or an error; - reads standard input"
    )
    parser.add_argument("--python", action="store_true", help="print the script of the first cure for an error")
    parser.add_argument(
        "--table", dest="tables", action="append", default=[], metavar="TARGET", help="a table of your own"
    )


def run(options: argparse.Namespace, features: Sequence[Feature]) -> int:
    options.name = sys.stdin.read() if options.name == "-" else options.name
    with reading(options, features) as reader:
        catalog = reader.catalog(tables=own(*options.tables))
        for table in options.tables:
            catalog.facts.get(TABLES, table)
        hits, remarks, _, answers = read_query(catalog, features, options.name)
        if options.python:
            output.show(_script(answers))
            return 0
        if _is_beyond_the_stand_in(catalog, hits):
            reader.is_exact = True
            catalog = reader.catalog(tables=own(*options.tables))
        if hits and hits[0].match == "guess":
            remarks.append(f"There is no operator called {options.name[:100]!r}. This is the nearest, {hits[0].name}.")
        shown: Any = _record(catalog, hits, answers) if options.json else tuple(_blocks(catalog, hits, answers))
    for remark in remarks:
        output.note(remark)
    (output.show_json if options.json else output.show_blocks)(shown)
    return 0


def _is_beyond_the_stand_in(catalog: Catalog, hits: list[Hit]) -> bool:
    """Say whether another release stands in for this torch, and has none of the aten overloads to show."""
    names = [each.name for each in _overloads(catalog, hits) if each.name.startswith("aten.") and not each.from_project]
    if not (names and catalog.facts.stand_in(TORCHS_TRACES)):
        return False
    return catalog.facts.get(TORCHS_TRACES).targets.keys().isdisjoint(names)


def _script(answers: Sequence[Hit]) -> str:
    if cure := next((each for hit in answers for each in hit.cures if each.script), None):
        return f"# {cure.sentence}\n{cure.script}"
    raise UnknownNameError("We have no cure with a script for this text. Leave out --python to see what we know.")


def _overloads(catalog: Catalog, hits: list[Hit]) -> list[Overload]:
    return list({each.name: each for hit in hits for each in overloads_named(catalog, hit.name)}.values())


def _record(catalog: Catalog, hits: list[Hit], answers: Sequence[Hit]) -> dict[str, Any]:
    first, overloads = hits[0] if hits else Hit("", ""), _overloads(catalog, hits)
    if first.match == "guess":
        declared = [{"name": each.name, "schema": each.schema} for each in overloads]
        return {"name": first.name, "match": "guess", "torch": catalog.facts.build.version, "overloads": declared}
    pages.prepare(catalog, overloads)
    traces = catalog.facts.get(TRACES, only=[each.name for each in overloads]) if overloads else Traces()
    record = operator_record(catalog, operator_of(first.name) if first.form else first.name, overloads, traces)
    forms = {hit.form.label: hit for hit in hits if hit.form}
    more = {
        "match": "guess" if first.is_guess else "nearest" if first.unseen else "",
        "observed": [
            {"call": label, "operators": hit.form.overloads, "not_tried_with": hit.unseen, "outcome": hit.form.line}
            for label, hit in forms.items()
            if hit.form
        ],
        "answers": list(map(_answer_record, answers)),
    }
    return record | {key: value for key, value in more.items() if value}


def _answer_record(hit: Hit) -> dict[str, Any]:
    said = " ".join([hit.line, *(each.sentence for each in hit.cures)])
    record: dict[str, Any] = {"name": "" if hit.kind == "page" else hit.name, "about": hit.via, "text": said}
    record |= {key: value for key, value in {"runtime": hit.runtime, "guess": hit.is_guess}.items() if value}
    return record | {"cures": [each.fields for each in hit.cures]}


def _blocks(catalog: Catalog, hits: list[Hit], answers: Sequence[Hit]) -> Iterator[Block]:
    yield from _answer_blocks(answers)
    if not hits:
        return
    first = hits[0]
    if first.match == "guess":
        yield paragraph(f"A guess from the spelling: {first.name}. If you mean that, run ", _command(first.name), ".")
        return
    yield from dict.fromkeys(block for hit in hits for block in _how_it_was_found(hit))
    # A whole page would push a cure, or the other operators, off the screen.
    if len(hits) == 1 and not any(each.match == "error" for each in answers):
        yield from pages.blocks(catalog, first.name)
        return
    overloads = _overloads(catalog, hits)
    yield verdict_table(catalog, overloads, catalog.facts.get(TRACES, only=[each.name for each in overloads]))
    yield paragraph("For the whole page of an operator, run ", _command(first.name), ".")


def _answer_blocks(answers: Sequence[Hit]) -> Iterator[Block]:
    lesser, said = _lesser(answers), ("", list[str]())
    for hit in (each for each in answers if each not in lesser):
        # The line of a runtime's answer starts with that runtime.
        name, label = (
            "" if hit.kind == "page" else f"{hit.name}: ",
            "" if hit.runtime or hit.line.startswith(hit.via) else f"{hit.via}. ",
        )
        opening = name + (label if name else label[:1].upper() + label[1:])
        yield paragraph(opening + hit.line if hit.match == "error" else hit.line)
        # XNNPACK mostly has the cures of the portable kernels.
        is_repeated, said = said == (this := (hit.name, [each.sentence for each in hit.cures])), this
        for cure in () if is_repeated else hit.cures:
            yield paragraph(cure.sentence)
            if hit is answers[0] and not hit.runtime and 1 < len(cure.script.splitlines()) <= _LONGEST_SCRIPT:
                yield Listing(cure.script)
    if names := [
        name
        for name in dict.fromkeys(hit.name for hit in lesser)
        if name not in {each.name for each in answers if each not in lesser}
    ]:
        yield paragraph("We also saw it for ", first_few(names, _MOST_ALSO), ".")
    if any(cure.script for hit in answers if hit.runtime for cure in hit.cures):
        yield prose("Add `--python` for the script of the first cure. `torch-atlas model` tries cures on your model.")


def _how_it_was_found(hit: Hit) -> Iterator[Block]:
    if hit.form:
        opening = "The nearest call that was observed: for " if hit.unseen else "Observed: for "
        yield paragraph(opening, Code(hit.form.label), " export records ", codes(hit.form.overloads), ".")
        # The operator's own page is about its ordinary call, which may take another path.
        yield paragraph(f"For that call, {hit.form.line}.")
    if hit.unseen:
        yield paragraph("Not tried with ", codes(hit.unseen), ". Unless that is the default, it may change this.")


def _command(name: str) -> Code:
    return Code(f"torch-atlas op {shlex.quote(name)}")


COMMAND = Command("op", "show what an operator is, and what it becomes", add_arguments, run, reads_reports=True)
