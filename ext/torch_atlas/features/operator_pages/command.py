"""``torch-atlas op``"""

import argparse
from collections.abc import Sequence

from torch_atlas.core import lookup
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.errors import UnknownNameError
from torch_atlas.core.feature import Command, Feature
from torch_atlas.core.names import operator_of
from torch_atlas.core.spellings import RULES
from torch_atlas.features.decompositions.parts import TABLES, TRACES
from torch_atlas.features.history.stored import known_releases
from torch_atlas.features.history.timeline import only_in_other_releases
from torch_atlas.features.operator_pages import pages
from torch_atlas.features.operator_pages.json_record import operator_record
from torch_atlas.features.operators.index import all_operators, all_overloads
from torch_atlas.features.operators.object_type import OPERATOR
from torch_atlas.features.operators.speller import Speller
from torch_atlas.terminal import output
from torch_atlas.terminal.reader import own, reading


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", help="in any spelling, or a line that holds one")
    parser.add_argument(
        "--table", dest="tables", action="append", default=[], metavar="TARGET", help="a table of your own"
    )


def run(options: argparse.Namespace, features: Sequence[Feature]) -> int:
    with reading(options, features) as reader:
        catalog = reader.catalog(tables=own(*options.tables))
        for table in options.tables:
            catalog.facts.get(TABLES, table)
        name = operator_for_query(catalog, options.name)
        overloads = all_operators(catalog).get(name) or [all_overloads(catalog)[name]]
        traces = catalog.facts.get(TRACES, only=[each.name for each in overloads])
    if options.json:
        output.show_json(operator_record(catalog, name, overloads, traces))
    else:
        output.show_blocks(pages.blocks(catalog, name))
    return 0


def operator_for_query(catalog: Catalog, query: str) -> str:
    # The lookup would give the same, after indexing every name.
    for name in (query, RULES.default_namespace + query):
        if name in all_operators(catalog) or name in all_overloads(catalog):
            return name
    names = {*all_operators(catalog), *all_overloads(catalog)}
    hits = lookup.Lookup(((OPERATOR.kind, name) for name in names), {OPERATOR.kind: OPERATOR.matching}).search(query)
    if hits and hits[0].score <= lookup.LAST_PART:
        return hits[0].name
    _refuse_if_of_another_release(catalog, query)
    if typo := next((hit for hit in hits if hit.score == lookup.TYPO), None):
        output.note(f"There is no operator called {query[:100]!r}. This is the nearest, {typo.name}.")
        return typo.name
    near = list(dict.fromkeys(operator_of(hit.name) for hit in hits))[:5]
    cure = f"Did you mean {', '.join(near)}?" if near else "For one of your own, add --import MODULE."
    raise UnknownNameError(f"There is no operator called {query[:100]!r}. {cure}")


def _refuse_if_of_another_release(catalog: Catalog, query: str) -> None:
    cleaned = Speller.cleaned(query)
    for operator, overloads in only_in_other_releases(catalog).items():
        for name in {cleaned, RULES.default_namespace + cleaned} & {operator, *overloads}:
            wanted = overloads if name == operator else [name]
            releases = [each.name for each in known_releases(catalog) if not each.overloads.keys().isdisjoint(wanted)]
            raise UnknownNameError(
                f"{name} is not in torch {catalog.facts.build.release}. It is in {', '.join(releases)}."
            )


COMMAND = Command("op", "show what an operator is, and what it becomes", add_arguments, run)
