"""``torch-atlas snapshot`` stores the facts of every feature in one file."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from torch_atlas.core.errors import AtlasError
from torch_atlas.core.feature import Command, Feature, parts_of
from torch_atlas.feature_list import SETTINGS
from torch_atlas.store.formats import envelope_format
from torch_atlas.store.snapshot import snapshot_of
from torch_atlas.terminal import output
from torch_atlas.terminal.reader import reading

_WITH_FLAG = [each for each in SETTINGS if each.flag]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE")
    for each in _WITH_FLAG:
        parser.add_argument(
            each.flag, dest=each.name, action="append", default=[], metavar=each.metavar, help=each.help
        )


def run(options: argparse.Namespace, features: Sequence[Feature]) -> int:
    snapshots = envelope_format(*parts_of(features))
    snapshots.check_writable(options.output)
    with reading(options, features) as reader:
        settings = {each.name: _pairs(getattr(options, each.name), each.reserved) for each in _WITH_FLAG}
        snapshot = snapshot_of(reader.live(**settings))
    snapshots.write(options.output, snapshot)
    output.note(f"Wrote {options.output}.")
    return 0


def _pairs(arguments: list[str], taken: tuple[str, ...]) -> dict[str, str]:
    pairs = {}
    for argument in arguments:
        name, _, target = argument.partition("=")
        if name in taken or name.split() != [name]:
            raise AtlasError(f"{argument!r} needs a name of its own, with no spaces. Write it as NAME=TARGET.")
        pairs[name] = target or name
    return pairs


COMMAND = Command(
    "snapshot",
    "store all the facts in one file",
    add_arguments,
    run,
    prints_json=False,
    reads_snapshot=False,
    reads_reports=True,
)
