"""This parses the command line and runs one subcommand."""

import argparse
import io
import traceback
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from torch_atlas.cli import snapshot
from torch_atlas.core import limits
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.feature import Command
from torch_atlas.core.machine import collector_paused
from torch_atlas.feature_list import FEATURES
from torch_atlas.terminal import output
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
        # Not capitalize(), which would put names such as PyTorch in lower case.
        description = f"{command.summary[0].upper()}{command.summary[1:]}."
        _add(commands.add_parser(command.name, help=command.summary, description=description), command)
    return top


def _add(parser: argparse.ArgumentParser, command: Command) -> None:
    parser.set_defaults(run=command.run, snapshot=None, reports=[])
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
    if command.reads_reports:
        parser.add_argument(
            "--report", dest="reports", action="append", metavar="FILE", help="add what `collect` found"
        )
    command.add_arguments(parser)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the ``torch-atlas`` command.

    :param arguments: what follows the command's name; by default, those of this process
    :returns: the exit status
    """
    try:
        options = _parsed(arguments)
        with collector_paused():
            status: int = options.run(options, FEATURES)
    except AtlasError as error:
        output.note(f"torch-atlas: {error}")
        return 2
    except UnicodeEncodeError as error:
        output.note(f"torch-atlas: {error.object[: limits.NAME_LENGTH]!r} is not UTF-8 text. Rename or correct it.")
        return 2
    except KeyboardInterrupt:
        return 130
    except Exception:
        # Python's own status would be 1, which a gate takes for a check that failed.
        output.note(traceback.format_exc())
        return 2
    return status


def _parsed(arguments: Sequence[str] | None) -> argparse.Namespace:
    """Parse the arguments, and pass whatever argparse prints through our output, which spells out control codes."""
    shown, noted = io.StringIO(), io.StringIO()
    try:
        with redirect_stdout(shown), redirect_stderr(noted):
            return parser().parse_args(arguments)
    finally:
        for write, text in ((output.show, shown.getvalue()), (output.note, noted.getvalue())):
            if text:
                write(text)
