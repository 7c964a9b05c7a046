"""The one engine: what real export leaves of each example, with a backend's table and its operators kept whole.

A call is exported only if no result at hand holds for that table: not the default export, not the recorded one with an
empty table, and none from an earlier run.
"""

from collections.abc import Collection, Iterable, Iterator

import msgspec

from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.core.digests import digest
from torch_atlas.core.facts import Facts
from torch_atlas.core.project import Project
from torch_atlas.core.spellings import HIGHER_ORDER
from torch_atlas.features.coverage.parts import BARE_EXPORTS, TABLE_EXPORTS
from torch_atlas.features.coverage.records import (
    OWN_OPERATOR,
    WHOLE_TABLE,
    ExampleCall,
    ExportOrder,
    TableExport,
    TableExports,
    met_by,
)
from torch_atlas.features.decompositions.parts import DEFAULT_TABLE, TABLES, TORCHS_TRACES, TRACES
from torch_atlas.features.decompositions.traces import ExportResult, Traces
from torch_atlas.features.operators.index import all_overloads
from torch_atlas.features.operators.parts import with_tables

#: A few whole tables' worth. The oldest go first.
_MOST_REMEMBERED = 12_000


@per_catalog
def default_exports(catalog: Catalog) -> Traces:
    """The examples, with their default export. The user's own entries are traced only where nothing else will do."""
    facts = catalog.facts
    if facts.project.examples:
        return facts.get(TRACES)
    traces = facts.get(TORCHS_TRACES)
    own = [name for name, each in all_overloads(catalog).items() if each.from_project]
    return traces.merged(facts.get(TRACES, only=own).restricted(own)) if own else traces


def call_of(overload: str, result: ExportResult) -> ExampleCall:
    return ExampleCall(overload, result.inputs, result.dynamic)


def exported(
    catalog: Catalog, table: str, kept: Collection[str], overloads: Collection[str]
) -> dict[ExampleCall, TableExport]:
    """The result of each example of these overloads. A snapshot runs nothing, so there some may be lacking."""
    facts, traces = catalog.facts, default_exports(catalog)
    versions = _versions(catalog, table, kept)
    examples = dict.fromkeys(call_of(name, result) for name in overloads for result in traces.exports(name))
    project = with_tables(facts.project, table)
    found: dict[ExampleCall, TableExport] = {}
    for result in _at_hand(catalog, overloads, project):
        if result.call in examples and result.call not in found and result.holds_for(versions):
            found[result.call] = result
        if len(found) == len(examples):
            return found
    if calls := tuple(call for call in examples if call not in found):
        order = ExportOrder(table, tuple(sorted(kept)), versions, calls)
        found |= {result.call: result for result in _observe(facts, order, project)}
    return found


def exported_by_default(catalog: Catalog, calls: Collection[ExampleCall]) -> list[TableExport]:
    """Of calls that need not be this torch's own examples."""
    versions = _versions(catalog, DEFAULT_TABLE, ())
    earlier = catalog.facts.remembered(TABLE_EXPORTS, Project()).results
    found = {each.call: each for each in earlier if each.holds_for(versions)}
    if rest := tuple(call for call in calls if call not in found):
        order = ExportOrder(DEFAULT_TABLE, (), versions, rest)
        found |= {each.call: each for each in _observe(catalog.facts, order, Project())}
    return [found[call] for call in calls]


def exported_bare(facts: Facts) -> TableExports:
    """What BARE_EXPORTS records: those examples, with an empty table, for which default export applied an entry."""
    traces = facts.get(TORCHS_TRACES)
    calls = tuple(call_of(name, each) for name in traces.overloads for each in traces.exports(name) if each.applied)
    return TableExports(_observe(facts, ExportOrder("", (), {WHOLE_TABLE: "empty"}, calls), Project()))


def _observe(facts: Facts, order: ExportOrder, project: Project) -> tuple[TableExport, ...]:
    def with_earlier(new: TableExports) -> TableExports:
        return TableExports((*new.results, *facts.remembered(TABLE_EXPORTS, project).results)[:_MOST_REMEMBERED])

    request = TABLE_EXPORTS.request("", project, msgspec.json.encode(order).decode())
    answer = facts.extend(TABLE_EXPORTS, request, with_earlier)
    return answer.results if answer else ()


def _versions(catalog: Catalog, table: str, kept: Collection[str]) -> dict[str, str]:
    described = catalog.facts.get(TABLES, table)
    versions = {name: version for name, version in described.versions().items() if name not in kept}
    for name, each in all_overloads(catalog).items():
        # Export runs the kernels of a user's operator, and those may be anywhere in their files.
        if each.from_project:
            versions[name] = f"{versions.get(name, '')}{OWN_OPERATOR}{described.files_fingerprint}"
    return versions | {WHOLE_TABLE: digest(msgspec.json.encode(versions))}


def _at_hand(catalog: Catalog, overloads: Iterable[str], project: Project) -> Iterator[TableExport]:
    yield from from_default_export(catalog, overloads)
    if catalog.facts.is_ready(BARE_EXPORTS):
        yield from catalog.facts.get(BARE_EXPORTS).results
    yield from catalog.facts.remembered(TABLE_EXPORTS, project).results


def from_default_export(catalog: Catalog, overloads: Iterable[str]) -> Iterator[TableExport]:
    for name in overloads:
        overload = all_overloads(catalog).get(name)
        for result in default_exports(catalog).exports(name) if overload and not overload.from_project else ():
            call = call_of(name, result)
            if overload and not overload.schema:
                # No table bears on a higher-order operator. Any overload beside it is from the example's own body.
                left = tuple(each for each in result.operators if each.startswith(HIGHER_ORDER))
                yield TableExport(call, left, result.error)
            elif (applied := result.applied) is not None:
                met = met_by(applied, (*result.operators, *result.seen), dict.fromkeys(applied, DEFAULT_TABLE))
                yield TableExport(call, result.operators, result.error, applied, met)
