"""``torch-atlas coverage``"""

import argparse
import json
from pathlib import Path

import msgspec

from torch_atlas.core import limits
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.files import read_within
from torch_atlas.features.coverage import pages as view
from torch_atlas.features.coverage.analysis import Coverage
from torch_atlas.terminal import output


class _Earlier(msgspec.Struct):
    native: list[str]
    reachable: list[str]
    depends_on_input: list[str] = []


def run(options: argparse.Namespace) -> int:
    earlier = _read_earlier(options.check) if options.check else None
    with output.reading(options) as reader:
        reader.also_import(options.op_set)
        facts = reader.facts(tables=output.own(options.table))
        coverage = Coverage(Catalog(facts), reader.op_set(options.op_set, facts), options.table)
    losses = _losses(earlier, coverage) if earlier else []
    if options.json:
        output.show_json(view.record(coverage) | ({"lost": losses} if earlier else {}))
    elif options.python:
        output.show(view.best_table(coverage))
    elif earlier:
        output.show("\n".join(losses) or f"Nothing was lost since {options.check}.")
    else:
        output.show_blocks(view.terminal_blocks(coverage))
    if options.python or (earlier and not options.json):
        for complaint in view.complaints_of(coverage):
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
            if name in coverage.catalog.overloads and (now := coverage.standing(name).status) not in allowed:
                losses.append(f"{name} was {before} and is now {now}")
    for name in sorted({*earlier.reachable} - {*earlier.depends_on_input} & coverage.standings.keys()):
        if (standing := coverage.standings[name]).status == "reachable" and standing.for_some_inputs:
            losses.append(f"{name} was reachable and is now so for some inputs only")
    return losses
