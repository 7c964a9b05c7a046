"""``torch-atlas coverage``"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import msgspec

from torch_atlas.core.feature import Command, Feature
from torch_atlas.document.plain import plain
from torch_atlas.features.coverage import json_record, pages
from torch_atlas.features.coverage.built_in import coverage_of
from torch_atlas.features.coverage.check import check, read_earlier
from torch_atlas.features.coverage.explanations import complaints_of, what_a_snapshot_lacks
from torch_atlas.features.coverage.recipe import table_in_python
from torch_atlas.features.op_sets.arguments import import_with_op_set
from torch_atlas.features.runtimes.choosing import OP_SET_HELP, op_set_argument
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
        output.show_json(json_record.record(coverage) | (msgspec.structs.asdict(findings) if findings else {}))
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
