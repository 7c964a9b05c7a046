"""``torch-atlas snapshot``"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from torch_atlas.core.errors import AtlasError
from torch_atlas.core.feature import Command, Feature, parts_of
from torch_atlas.core.project import BUILTIN_BACKENDS, BUILTIN_TABLES
from torch_atlas.features.quantization.pt2e.known import BUILTIN_QUANTIZERS
from torch_atlas.store.formats import envelope_format
from torch_atlas.store.snapshot import snapshot_of
from torch_atlas.terminal import output
from torch_atlas.terminal.reader import reading


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE")
    for flag in ("backend", "table", "op-set", "quantizer"):
        parser.add_argument(f"--{flag}", action="append", default=[], metavar="NAME=TARGET", help="add one of your own")
    parser.add_argument(
        "--engine", action="append", default=[], metavar="BACKEND=ENGINE", help="where to probe a backend"
    )


def run(options: argparse.Namespace, features: Sequence[Feature]) -> int:
    snapshots = envelope_format(*parts_of(features))
    snapshots.check_writable(options.output)
    with reading(options, features) as reader:
        facts = reader.live(
            backends=_pairs(options.backend, BUILTIN_BACKENDS),
            tables=_pairs(options.table, BUILTIN_TABLES),
            op_sets=_pairs(options.op_set),
            quantizers=_pairs(options.quantizer, BUILTIN_QUANTIZERS),
            engines=_pairs(options.engine),
        )
        snapshot = snapshot_of(facts)
    snapshots.write(options.output, snapshot)
    output.note(f"Wrote {options.output}.")
    return 0


def _pairs(arguments: list[str], taken: tuple[str, ...] = ()) -> dict[str, str]:
    pairs = {}
    for argument in arguments:
        name, _, target = argument.partition("=")
        if name in taken or name.split() != [name]:
            raise AtlasError(f"{argument!r} needs a name of its own, with no spaces. Write it as NAME=TARGET.")
        pairs[name] = target or name
    return pairs


COMMAND = Command(
    "snapshot", "store all the facts in one file", add_arguments, run, prints_json=False, reads_snapshot=False
)
