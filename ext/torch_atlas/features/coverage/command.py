"""``torch-atlas coverage``, and its result as JSON."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from torch_atlas.core.feature import Command, Feature
from torch_atlas.document.plain import plain
from torch_atlas.features.coverage import pages
from torch_atlas.features.coverage.analysis import STATUSES, Coverage, coverage_of
from torch_atlas.features.coverage.architectures import Plan
from torch_atlas.features.coverage.check import check, read_earlier
from torch_atlas.features.coverage.explanations import complaints_of, what_a_snapshot_lacks
from torch_atlas.features.coverage.recipe import table_in_python
from torch_atlas.features.op_sets.arguments import import_with_op_set
from torch_atlas.features.runtimes.standings import OP_SET_HELP, op_set_argument
from torch_atlas.terminal import output
from torch_atlas.terminal.reader import NAME_OR_TARGET, own, reading


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("op_set", help=OP_SET_HELP)
    parser.add_argument(
        "--table", default="", help=f"{NAME_OR_TARGET} (default: a built-in op set's own, or else export)"
    )
    parser.add_argument(
        "--check",
        type=Path,
        metavar="FILE",
        help="fail if this --json result is no longer true, a row names nothing, or an entry differs from eager",
    )
    parser.add_argument("--python", action="store_true", help="print only the table for this op set, as Python")


def run(options: argparse.Namespace, features: Sequence[Feature]) -> int:
    earlier = read_earlier(options.check) if options.check else None
    with reading(options, features) as reader:
        import_with_op_set(reader, options.op_set)
        catalog = reader.catalog(tables=own(options.table))
        coverage = coverage_of(catalog, *op_set_argument(reader, options.op_set, catalog.facts), options.table)
        if options.json or not options.python:
            # Here, so that the exports show their progress.
            _ = coverage.standings
        findings = check(coverage, earlier) if earlier else None
    if options.json:
        output.show_json(record(coverage) | (msgspec.structs.asdict(findings) if findings else {}))
    elif options.python:
        output.show(table_in_python(coverage))
        complaints = [] if coverage.is_built_in else complaints_of(coverage.name, coverage.resolved)
        for line in findings.failures if findings else complaints:
            output.note(line)
    elif findings:
        output.show("\n".join(findings.failures) or f"{options.check} is still true.")
    else:
        output.show_blocks(pages.terminal_blocks(coverage))
    if options.json and (lacking := what_a_snapshot_lacks(coverage)):
        output.note(plain(lacking))
    for line in findings.unchecked if findings else ():
        output.note(line)
    if findings and findings.outdated:
        output.note(f"If these changes are meant, write {options.check} again with --json in place of --check.")
    return 1 if findings and findings.failures else 0


COMMAND = Command("coverage", "sort operators into native, reachable, missing and unknown", add_arguments, run)


def record(coverage: Coverage) -> dict[str, Any]:
    standings, resolved, plan = coverage.standings.items(), coverage.resolved, Plan(coverage)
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
        "architectures": {"complete": plan.complete, "incomplete": sum(map(bool, plan.needs)), "unknown": plan.unknown},
        "next": [
            {"name": name, "unlocks": plan.unlocks.get(name, []), "needed_by": needed_by, "completes": completes}
            for name, needed_by, completes in plan.next_steps()
        ],
        "python": table_in_python(coverage),
    }
