"""Parses the command line and runs one subcommand."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from torch_atlas.cli import snapshot
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.feature import Command
from torch_atlas.core.machine import collector_paused
from torch_atlas.feature_list import FEATURES
from torch_atlas.version import __version__


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="torch-atlas",
        description="Answers questions about the installed PyTorch.",
        epilog="Exit status: 0, 1 for a check that failed, 2 for bad input.",
    )
    top.add_argument("--version", action="version", version=__version__)
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for command in (*(each for feature in FEATURES for each in feature.commands), snapshot.COMMAND):
        _add(
            commands.add_parser(command.name, help=command.summary, description=f"{command.summary.capitalize()}."),
            command,
        )
    return top


def _add(parser: argparse.ArgumentParser, command: Command) -> None:
    parser.set_defaults(run=command.run, snapshot=None)
    if command.prints_json:
        parser.add_argument("--json", action="store_true", help="print one JSON object")
    if command.reads_torch:
        parser.add_argument(
            "--import", dest="imports", action="append", default=[], metavar="MODULE", help="import this first"
        )
        parser.add_argument("--examples", default="", metavar="TARGET", help="inputs for your operators")
        parser.add_argument("--fresh", action="store_true", help="observe here, and use no recorded result")
    if command.reads_snapshot:
        parser.add_argument("--snapshot", type=Path, metavar="FILE", help="read this, not the installed torch")
    command.add_arguments(parser)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the ``torch-atlas`` command.

    :param arguments: what follows the command's name; by default, those of this process
    :returns: the exit status
    """
    options = parser().parse_args(arguments)
    try:
        with collector_paused():
            status: int = options.run(options, FEATURES)
        sys.stdout.flush()
    except AtlasError as error:
        print(f"torch-atlas: {error}", file=sys.stderr)
        return 2
    except BrokenPipeError:
        # The reader, such as head, has seen enough. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 130
    return status
