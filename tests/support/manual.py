"""The files and the commands that the manual shows, and a shell in which to try them."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

from support import in_process
from support.commands import ROOT
from torch_atlas.cli.main import main as atlas_main

PAGES = {path.stem: path for path in sorted((ROOT / "docs/manual").glob("*.md"))}
#: The other pages go on from the backend and the models of this one.
TUTORIAL = "your-backend"


class Shown(NamedTuple):
    command: str
    #: A line of three dots stands for any lines.
    output: str

    def fits(self, printed):
        lines = (r"(?:.*\n)*?" if line == "..." else f"{re.escape(line)} *\n" for line in self.output.splitlines())
        return re.fullmatch("".join(lines), printed) is not None


def blocks(page):
    return [each for each in MarkdownIt().parse(PAGES[page].read_text()) if each.type == "fence"]


def commands(page):
    sessions = "".join(each.content for each in blocks(page) if each.info == "console")
    return [Shown(*part.split("\n", 1)) for part in re.split(r"^\$ ", sessions, flags=re.MULTILINE)[1:]]


def write_files(page, folder):
    """A block with a caption is a file of that name."""
    for block in blocks(page):
        if found := re.match(r":caption: (\S+)\n\n", block.content):
            (folder / found[1]).parent.mkdir(exist_ok=True)
            (folder / found[1]).write_text(block.content[found.end() :])


def shell(command, folder):
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    return subprocess.run(command, shell=True, cwd=folder, env=env, capture_output=True, text=True, timeout=1500)


def _run(command, folder):
    """Run a command of the manual in this process. It may end with ``> FILE``."""
    command, _, file = command.partition(" > ")
    program, *arguments = shlex.split(command)
    main = {"torch-atlas": atlas_main, "sphinx-build": in_process.sphinx_main}[program]
    done = in_process.call(main, arguments, cwd=folder)
    if file:
        (folder / file).write_text(done.stdout)
        done.stdout = ""
    return done


def follow(page, folder):
    """Does all that the page says, and compares what is printed."""
    for each in (TUTORIAL, page):
        write_files(each, folder)
    for shown in commands(page):
        done = _run(shown.command, folder)
        assert done.returncode == 0, done.stderr
        assert shown.fits(done.stdout), (
            f"To refresh docs/manual/{page}.md, copy the lines that it should show below `$ {shown.command}`, "
            f"with a line of ... for those left out. It now prints:\n{done.stdout}"
        )
