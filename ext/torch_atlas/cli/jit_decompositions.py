"""``torch-atlas jit-decompositions``"""

import argparse

from torch_atlas.cli import terminal
from torch_atlas.model.files import write_own
from torch_atlas.views import jit_registry


def run(options: argparse.Namespace) -> int:
    with terminal.reading(options) as reader:
        source = jit_registry.source_file(reader.facts().table("jit"))
    path = options.output / jit_registry.FILE_NAME
    write_own(path, source.encode(), jit_registry.MARKER.encode())
    terminal.note(f"Wrote {path}.")
    return 0
