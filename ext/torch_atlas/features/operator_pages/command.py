"""``torch-atlas op``"""

import argparse

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.errors import UnknownNameError
from torch_atlas.core.names import operator_of
from torch_atlas.features.export.verdicts import operator_record
from torch_atlas.features.operators.speller import Speller
from torch_atlas.terminal import output


def run(options: argparse.Namespace) -> int:
    with output.reading(options) as reader:
        catalog = Catalog(reader.facts(tables=output.own(*options.tables)))
        for table in options.tables:
            catalog.facts.table(table)
        name = resolve(catalog, options.name)
        overloads = catalog.operators.get(name) or [catalog.overloads[name]]
        traces = catalog.facts.traces([each.name for each in overloads])
    if options.json:
        output.show_json(operator_record(catalog, name, overloads, traces))
    else:
        from torch_atlas.features.operator_pages import pages as operator_pages

        output.show_blocks(operator_pages.blocks(catalog, name))
    return 0


def resolve(catalog: Catalog, query: str) -> str:
    if query in catalog.operators or query in catalog.overloads:
        return query
    if f"aten.{query}" in catalog.operators:
        return f"aten.{query}"
    from torch_atlas.core import lookup

    hits = lookup.Lookup(("op", name) for name in {*catalog.operators, *catalog.overloads}).search(query)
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
    for operator, overloads in catalog.elsewhere.items():
        for name in {cleaned, f"aten.{cleaned}"} & {operator, *overloads}:
            wanted = overloads if name == operator else [name]
            releases = [each.name for each in catalog.releases if not each.overloads.keys().isdisjoint(wanted)]
            raise UnknownNameError(
                f"{name} is not in torch {catalog.facts.build.release}. It is in {', '.join(releases)}."
            )
