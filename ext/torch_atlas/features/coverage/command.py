"""``torch-atlas coverage``"""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

import msgspec

from torch_atlas.core import limits
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.feature import Command, Feature
from torch_atlas.core.files import read_within
from torch_atlas.features.coverage import pages
from torch_atlas.features.coverage.analysis import Coverage
from torch_atlas.features.op_sets.arguments import OP_SET_HELP, import_with_op_set, named_op_set
from torch_atlas.features.operators.index import all_overloads
from torch_atlas.terminal import output
from torch_atlas.terminal.reader import NAME_OR_TARGET, own, reading


class _Earlier(msgspec.Struct):
    native: list[str]
    reachable: list[str]
    depends_on_input: list[str] = []


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("op_set", help=OP_SET_HELP)
    parser.add_argument("--table", default=pages.DEFAULT_TABLE, help=f"{NAME_OR_TARGET} (default: %(default)s)")
    parser.add_argument("--check", type=Path, metavar="FILE", help="fail on a loss against this earlier --json result")
    parser.add_argument("--python", action="store_true", help="print only the table for this op set, as Python")


def run(options: argparse.Namespace, features: Sequence[Feature]) -> int:
    earlier = _read_earlier(options.check) if options.check else None
    with reading(options, features) as reader:
        import_with_op_set(reader, options.op_set)
        catalog = reader.catalog(tables=own(options.table))
        coverage = Coverage(catalog, named_op_set(reader, options.op_set, catalog.facts), options.table)
    losses = _losses(earlier, coverage) if earlier else []
    if options.json:
        output.show_json(pages.record(coverage) | ({"lost": losses} if earlier else {}))
    elif options.python:
        output.show(pages.best_table(coverage))
    elif earlier:
        output.show("\n".join(losses) or f"Nothing was lost since {options.check}.")
    else:
        output.show_blocks(pages.terminal_blocks(coverage))
    if options.python or (earlier and not options.json):
        for complaint in pages.complaints_of(coverage):
            output.note(complaint)
    return 1 if losses else 0


def _read_earlier(path: Path) -> _Earlier:
    cure = "Make it with `torch-atlas coverage OP_SET --json > FILE`."
    data = read_within(path, limits.OP_SET_FILE_BYTES, "earlier result", cure)
    try:
        return msgspec.json.decode(data.decode(json.detect_encoding(data)), type=_Earlier)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise AtlasError(f"{path} is not a result of coverage ({error}). {cure}") from error


def _losses(earlier: _Earlier, coverage: Coverage) -> list[str]:
    """An overload that torch itself has dropped is no loss of the backend's."""
    losses = []
    for before, names, allowed in (
        ("native", earlier.native, {"native"}),
        ("reachable", earlier.reachable, {"native", "reachable"}),
    ):
        for name in names:
            if name in all_overloads(coverage.catalog) and (now := coverage.standing(name).status) not in allowed:
                losses.append(f"{name} was {before} and is now {now}")
    for name in sorted({*earlier.reachable} - {*earlier.depends_on_input} & coverage.standings.keys()):
        if (standing := coverage.standings[name]).status == "reachable" and standing.for_some_inputs:
            losses.append(f"{name} was reachable and is now so for some inputs only")
    return losses


COMMAND = Command("coverage", "sort operators into native, reachable, missing and unknown", add_arguments, run)
