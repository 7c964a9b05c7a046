"""Parses the command line and runs one subcommand."""

import argparse
import gc
import importlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from torch_atlas.core.errors import AtlasError
from torch_atlas.version import __version__

_COMMANDS = {
    "op": "features.operator_pages.command",
    "backend-config": "features.quantization.command",
    "coverage": "features.coverage.command",
    "model": "features.models.command",
    "diff": "features.history.command",
    "snapshot": "cli.snapshot",
    "jit-decompositions": "features.decompositions.command",
    "bench": "features.benchmarks.command",
}
_TARGET = "a name or package.module:attribute"
_OP_SET = "a file or package.module:attribute"
_SIDE = "a release such as 2.9, a snapshot file, or installed"


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="torch-atlas",
        description="Answers questions about the installed PyTorch.",
        epilog="Exit status: 0, 1 for a check that failed, 2 for bad input.",
    )
    top.add_argument("--version", action="version", version=__version__)
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, *, reports: bool = True, reads: bool = True) -> argparse.ArgumentParser:
        found = commands.add_parser(name, help=summary, description=summary.capitalize() + ".")
        found.set_defaults(snapshot=None, imports=[], examples="")
        if reports:
            found.add_argument("--json", action="store_true", help="print one JSON object")
        if reads:
            found.add_argument(
                "--import", dest="imports", action="append", default=[], metavar="MODULE", help="import this first"
            )
            found.add_argument("--examples", default="", metavar="TARGET", help="inputs for your operators")
        if reads and name != "snapshot":
            found.add_argument("--snapshot", type=Path, metavar="FILE", help="read this, not the installed torch")
        return found

    each = command("op", "show what an operator is, and what it becomes")
    each.add_argument("name", help="in any spelling, or a line that holds one")
    each.add_argument(
        "--table", dest="tables", action="append", default=[], metavar="TARGET", help="a table of your own"
    )

    each = command("backend-config", "print a quantization backend config")
    each.add_argument("name", help=_TARGET)
    each.add_argument("--observe", action="store_true", help="also run each pattern")
    each.add_argument("--engine", help="the engine to run them on")
    each.add_argument("-o", "--output", type=Path, metavar="FILE", help="write the text here")

    each = command("coverage", "sort operators into native, reachable, missing and unknown")
    each.add_argument("op_set", help=_OP_SET)
    each.add_argument("--table", default="export", help=f"{_TARGET} (default: export)")
    each.add_argument("--check", type=Path, metavar="FILE", help="fail on a loss against this earlier --json result")
    each.add_argument("--python", action="store_true", help="print only the table for this op set, as Python")

    each = command("model", "export a model and list its operators; this runs or unpickles your code")
    each.add_argument("target", help="a .pt2 file, or package.module:function that returns (module, inputs)")
    each.add_argument("--op-set", help=_OP_SET)

    each = command("diff", "list what changed between two releases")
    each.add_argument("old", help=_SIDE)
    each.add_argument("new", help=_SIDE)
    each.add_argument("--op-set", help=f"show only what matters to this backend: {_OP_SET}")

    each = command("snapshot", "store all the facts in one file", reports=False)
    each.add_argument("-o", "--output", type=Path, required=True, metavar="FILE")
    for flag in ("backend", "table", "op-set"):
        each.add_argument(f"--{flag}", action="append", default=[], metavar="NAME=TARGET", help="add one of your own")
    each.add_argument(
        "--engine", action="append", default=[], metavar="BACKEND=ENGINE", help="where to probe a backend"
    )

    each = command("jit-decompositions", "write decomposition_registry_util.cpp", reports=False)
    each.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")

    each = command("bench", "time quantized Linear against float32", reads=False)
    each.add_argument("-o", "--output", type=Path, metavar="FILE", help="store the results here")
    each.add_argument("--shapes", "--shape", nargs="+", action="extend", metavar="BATCHxINxOUT")
    each.add_argument("--engines", "--engine", nargs="+", action="extend", metavar="ENGINE")
    each.add_argument("--threads", type=int, default=1)
    return top


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the ``torch-atlas`` command.

    :param arguments: what follows the command's name; by default, those of this process
    :returns: the exit status
    """
    options = parser().parse_args(arguments)
    # Commands are short, and what they load holds no cycles.
    gc.set_threshold(200_000)
    # Each subcommand loads only what it needs, so that a warm cache answers at once.
    module = importlib.import_module(f"torch_atlas.{_COMMANDS[options.command]}")
    try:
        status: int = module.run(options)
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
