"""``torch-atlas jit-decompositions``"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from torch_atlas.core.feature import Command, Feature
from torch_atlas.core.files import write_own
from torch_atlas.features.export import jit_registry
from torch_atlas.features.export.parts import TABLES
from torch_atlas.terminal import output
from torch_atlas.terminal.reader import reading


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")


def run(options: argparse.Namespace, features: Sequence[Feature]) -> int:
    with reading(options, features) as reader:
        source = jit_registry.source_file(reader.facts().get(TABLES, "jit"))
    path = options.output / jit_registry.FILE_NAME
    write_own(path, source.encode(), jit_registry.MARKER.encode())
    output.note(f"Wrote {path}.")
    return 0


COMMAND = Command("jit-decompositions", "write decomposition_registry_util.cpp", add_arguments, run, prints_json=False)
