"""The one engine: what real export leaves of each example, with a backend's table and its operators kept whole.

What PyTorch's own entries make of a call is taken from the default export, from the recorded one with an empty table,
or from an earlier run, and else is exported by a worker that has none of the user's code. A call that meets the user's
code is exported in every run. So the result is the same whatever the cache holds.
"""

from collections.abc import Collection, Iterable, Iterator

import msgspec
from msgspec.structs import replace

from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.core.digests import digest
from torch_atlas.core.errors import AtlasError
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
    users_own,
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
    traces, versions = default_exports(catalog), _versions(catalog, table, kept)
    own = users_own(versions)
    calls = dict.fromkeys(call_of(name, result) for name in overloads for result in traces.exports(name))
    # Export does the same with and without the user's entries, up to where it first asks for one of them.
    torchs = _with_whole({name: version for name, version in versions.items() if name not in own})
    plain = _settled(catalog, ExportOrder("", torchs, tuple(call for call in calls if call.overload not in own)))
    versions = _with_whole(versions)
    found = {call: result for call, result in plain.items() if result.holds_for(versions)}
    rest = ExportOrder(table, versions, tuple(call for call in calls if call not in found))
    return found | _settled(catalog, rest, with_tables(catalog.facts.project, table))


def exported_by_default(catalog: Catalog, calls: Collection[ExampleCall]) -> list[TableExport]:
    """Export these calls with the default table. They may come from another release."""
    order = ExportOrder("", _with_whole(_versions(catalog, DEFAULT_TABLE, ())), tuple(calls))
    found = _found_or_observed(catalog.facts, order, Project(), ())
    return [found[call] for call in calls]


def exported_bare(facts: Facts) -> TableExports:
    """What BARE_EXPORTS records: those examples, with an empty table, for which default export applied an entry."""
    traces = facts.get(TORCHS_TRACES)
    calls = tuple(call_of(name, each) for name in traces.overloads for each in traces.exports(name) if each.applied)
    return TableExports(_observe(facts, ExportOrder("", {WHOLE_TABLE: "empty"}, calls), Project()))


def _settled(catalog: Catalog, order: ExportOrder, project: Project | None = None) -> dict[ExampleCall, TableExport]:
    def recorded() -> Iterator[TableExport]:
        yield from from_default_export(catalog, dict.fromkeys(call.overload for call in order.calls))
        if catalog.facts.is_ready(BARE_EXPORTS):
            yield from catalog.facts.get(BARE_EXPORTS).results

    return _found_or_observed(catalog.facts, order, project or Project(), recorded())


def _found_or_observed(
    facts: Facts, order: ExportOrder, project: Project, at_hand: Iterable[TableExport]
) -> dict[ExampleCall, TableExport]:
    def results() -> Iterator[TableExport]:
        yield from at_hand
        yield from facts.remembered(TABLE_EXPORTS, project).results

    found: dict[ExampleCall, TableExport] = {}
    waiting, candidates = dict.fromkeys(order.calls), results()
    while waiting and (result := next(candidates, None)):
        if result.call in waiting and result.holds_for(order.versions):
            found[result.call] = result
            del waiting[result.call]
    if waiting:
        found |= {each.call: each for each in _observe(facts, replace(order, calls=tuple(waiting)), project)}
    return found


def _observe(facts: Facts, order: ExportOrder, project: Project) -> tuple[TableExport, ...]:
    def with_earlier(new: TableExports) -> TableExports:
        return TableExports((*new.results, *facts.remembered(TABLE_EXPORTS, project).results)[:_MOST_REMEMBERED])

    request = TABLE_EXPORTS.request("", project, msgspec.json.encode(order).decode())
    answer = facts.extend(TABLE_EXPORTS, request, with_earlier)
    return answer.results if answer else ()


def _versions(catalog: Catalog, table: str, kept: Collection[str]) -> dict[str, str]:
    described = catalog.facts.get(TABLES, table)
    if described.absent:
        raise AtlasError(f"{described.absent}, so there is no table {table}. Choose another.")
    versions = {name: version for name, version in described.versions().items() if name not in kept}
    for name, each in all_overloads(catalog).items():
        if each.from_project:
            versions[name] = f"{versions.get(name, '')}{OWN_OPERATOR}{described.files_fingerprint}"
    return versions


def _with_whole(versions: dict[str, str]) -> dict[str, str]:
    return versions | {WHOLE_TABLE: digest(msgspec.json.encode(versions))}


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
