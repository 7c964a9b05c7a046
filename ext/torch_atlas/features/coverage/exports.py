"""Finds what real export leaves of each call, with a backend's table and its operators kept whole.

What PyTorch's own entries make of a call is taken from the default export, from the recorded one with an empty table,
or from an earlier run, and else is exported by a worker that has none of the user's code. A call that meets the user's
code is exported in every run. So the result is the same whatever the cache holds.
"""

from collections.abc import Collection, Iterable, Sequence

import msgspec
from msgspec.structs import replace

from torch_atlas.calls.call import Call
from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.core.digests import digest
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.facts import Facts
from torch_atlas.core.project import DEFAULT_TABLE, Project
from torch_atlas.core.spellings import HIGHER_ORDER
from torch_atlas.features.coverage.records import (
    BARE_EXPORTS,
    OWN_OPERATOR,
    TABLE_EXPORTS,
    ExportRequest,
    users_own,
    with_met,
)
from torch_atlas.features.export.parts import TABLES, TORCHS_TRACES, TRACES
from torch_atlas.features.export.traces import Traces
from torch_atlas.features.operators.index import all_overloads
from torch_atlas.features.operators.records import with_tables
from torch_atlas.observe.exports import UNKNOWN_ENTRIES, WHOLE_TABLE, Export, Exports
from torch_atlas.observe.report import Seen


@per_catalog
def default_exports(catalog: Catalog) -> Traces:
    """Return the calls with their default export. The user's own entries are traced only where that is needed."""
    facts = catalog.facts.exact
    if facts.project.examples:
        return facts.get(TRACES)
    traces = facts.get(TORCHS_TRACES)
    own = _own_operators(catalog)
    return traces.merged(facts.get(TRACES, only=own).restricted(own)) if own else traces


def exported(catalog: Catalog, table: str, kept: Collection[str], overloads: Iterable[str]) -> dict[str, Seen[Export]]:
    """Return the export of each call of these overloads, by call id. A snapshot runs nothing, and may lack some."""
    facts, versions = catalog.facts.exact, _versions(catalog, table, kept)
    own, defaults = users_own(versions), from_default_export(catalog, overloads)
    # Export does the same with and without the user's entries, up to where it first asks for one of them.
    torchs = _with_whole({name: version for name, version in versions.items() if name not in own})
    found = {key: each for key, each in defaults.items() if each.observation.holds_for(torchs)}

    def unsettled(but: Collection[str] = ()) -> tuple[Call, ...]:
        return tuple(call.plain for key, (call, _) in defaults.items() if key not in found and call.target not in but)

    if unsettled(but=own) and facts.is_ready(BARE_EXPORTS):
        found |= facts.get(BARE_EXPORTS).holding_for(unsettled(but=own), torchs)
    found |= _observed(facts, ExportRequest("", torchs, unsettled(but=own)), Project())
    versions = _with_whole(versions)
    found = {key: each for key, each in found.items() if each.observation.holds_for(versions)}
    return found | _observed(facts, ExportRequest(table, versions, unsettled()), with_tables(facts.project, table))


def exported_by_default(catalog: Catalog, calls: Sequence[Call]) -> list[Seen[Export]]:
    """Export these calls with the default table. They may come from another release."""
    request = ExportRequest("", _with_whole(_versions(catalog, DEFAULT_TABLE, ())), tuple(calls))
    found = _observed(catalog.facts, request, Project())
    return [found[call.id] for call in calls]


def exported_bare(facts: Facts) -> Exports:
    """Observe what BARE_EXPORTS records: with an empty table, the calls for which default export applied an entry."""
    traces = facts.get(TORCHS_TRACES)
    calls = tuple(call.plain for name in traces.targets for call, each in traces.exports(name) if each.applied)
    return _ask(facts, ExportRequest("", {WHOLE_TABLE: "empty"}, calls), Project())


def _observed(facts: Facts, request: ExportRequest, project: Project) -> dict[str, Seen[Export]]:
    return _ask(facts, request, project).holding_for(request.calls, request.versions) if request.calls else {}


def _ask(facts: Facts, request: ExportRequest, project: Project) -> Exports:
    return facts.ask(TABLE_EXPORTS, project, msgspec.json.encode(request).decode())


def _versions(catalog: Catalog, table: str, kept: Collection[str]) -> dict[str, str]:
    """Say whose entry each overload has in the table, once the kept overloads are taken out of it."""
    described = catalog.facts.get(TABLES, table)
    if described.absent:
        raise AtlasError(f"{described.absent}, so there is no table {table}. Choose another.")
    versions = {name: version for name, version in described.versions().items() if name not in kept}
    return versions | {name: versions.get(name, "") + OWN_OPERATOR for name in _own_operators(catalog)}


def _own_operators(catalog: Catalog) -> list[str]:
    return [name for name, each in all_overloads(catalog).items() if each.from_project]


def _with_whole(versions: dict[str, str]) -> dict[str, str]:
    """Add a version of the table as a whole, for a result that may depend on any entry."""
    return versions | {WHOLE_TABLE: digest(msgspec.json.encode(versions))}


def from_default_export(catalog: Catalog, overloads: Iterable[str]) -> dict[str, Seen[Export]]:
    """Return the default export of each call by its id, with the entries that it met."""

    def with_versions(call: Call, found: Export) -> Export:
        if call.target.startswith(HIGHER_ORDER):
            # No table bears on a higher-order operator. Any overload beside it is from the example's own body.
            left = tuple(each for each in found.operators if each.startswith(HIGHER_ORDER))
            return replace(found, operators=left, met={})
        # An export that was lost, or that ran the user's kernels, says nothing of any other run.
        if found.met or found.outcome == "not-run" or call.target in own:
            return replace(found, met=UNKNOWN_ENTRIES)
        return with_met(found, dict.fromkeys(found.applied, DEFAULT_TABLE))

    own = _own_operators(catalog)
    exports = (each for name in overloads for each in default_exports(catalog).exports(name))
    return {call.id: Seen(call, with_versions(call, found)) for call, found in exports}
