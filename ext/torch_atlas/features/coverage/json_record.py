"""A coverage as JSON."""

from typing import Any

from torch_atlas.features.coverage.analysis import STATUSES, Coverage
from torch_atlas.features.coverage.recipe import table_in_python


def record(coverage: Coverage) -> dict[str, Any]:
    standings, resolved = coverage.standings.items(), coverage.resolved
    exports = {name: each.main for name, each in standings if each.main and not each.main.export.error}
    fields = {name: [each.fields for each in entries if each.fields] for name, entries in resolved.entries.items()}
    return {
        "op_set": coverage.name,
        "table": coverage.table,
        "torch": coverage.catalog.facts.build.version,
        **{status: coverage.names(status) for status in STATUSES},
        "unrecognised": [each.text for each in resolved.unrecognised],
        "nearest": {each.text: each.nearest for each in resolved.unrecognised if each.nearest},
        "not_counted_because": {each.text: each.reason for each in resolved.unrecognised if each.reason},
        "unsupported": sorted(resolved.unsupported),
        "dtypes": resolved.dtype_limits,
        "fields": {name: fields[name] for name in sorted(fields) if fields[name]},
        "core": {status: coverage.names(status, core_only=True) for status in STATUSES},
        "exports": {
            name: {"inputs": each.call.text, "operators": each.export.operators} for name, each in exports.items()
        },
        "through": {
            name: tuple(dict.fromkeys((name, *exports[name].export.applied))) for name in coverage.names("reachable")
        },
        "blocked_by": {name: each.blockers for name, each in standings if each.blockers},
        "depends_on_input": [name for name, each in standings if each.exceptions],
        "reasons": {name: each.reason for name, each in standings if each.reason},
        "next": [{"name": name, "unlocks": gained} for name, gained in coverage.next_steps()],
        "python": table_in_python(coverage),
    }
