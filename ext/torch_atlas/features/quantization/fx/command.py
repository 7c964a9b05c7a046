"""Implements ``torch-atlas backend-config``."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from torch_atlas.core.errors import AtlasError
from torch_atlas.core.feature import Command, Feature
from torch_atlas.core.files import write_own
from torch_atlas.features.quantization.fx import config_dump
from torch_atlas.features.quantization.fx.parts import PROBES
from torch_atlas.features.quantization.patterns.parts import BACKENDS
from torch_atlas.terminal import output
from torch_atlas.terminal.reader import NAME_OR_TARGET, own, reading


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", help=NAME_OR_TARGET)
    parser.add_argument("--observe", action="store_true", help="also run each pattern")
    parser.add_argument("--engine", help="the engine to run them on, or reference for other hardware")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write the text here")


def run(options: argparse.Namespace, features: Sequence[Feature]) -> int:
    if options.json and options.output:
        raise AtlasError("--output writes the text form. To keep the JSON, redirect standard output.")
    with reading(options, features) as reader:
        engines = {options.name: options.engine} if options.engine else {}
        facts = reader.facts(backends=own(options.name), engines=engines)
        backend = facts.get(BACKENDS, options.name)
        probes = facts.get(PROBES, options.name) if options.observe or options.engine else None
    if options.json:
        output.show_json(config_dump.record(backend, probes))
    elif options.output:
        write_own(options.output, config_dump.dump(backend, probes).encode(), config_dump.MARKER.encode())
    else:
        output.show(config_dump.dump(backend, probes))
    return 0


COMMAND = Command("backend-config", "print a quantization backend config", add_arguments, run)
