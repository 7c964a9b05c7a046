"""``torch-atlas op``"""

import argparse
import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.feature import Command, Feature
from torch_atlas.core.lookup import Hit
from torch_atlas.core.names import operator_of
from torch_atlas.document.elements import Block, Code, paragraph
from torch_atlas.document.phrases import codes
from torch_atlas.features.export.parts import TABLES, TRACES
from torch_atlas.features.export.traces import Traces
from torch_atlas.features.export.verdicts import verdict_table
from torch_atlas.features.operators.index import overloads_named
from torch_atlas.features.operators.records import Overload
from torch_atlas.site.operator_pages import pages
from torch_atlas.site.operator_pages.json_record import operator_record
from torch_atlas.site.operator_pages.query import read_query
from torch_atlas.terminal import output
from torch_atlas.terminal.reader import own, reading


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
