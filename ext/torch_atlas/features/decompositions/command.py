"""``torch-atlas jit-decompositions``"""

import argparse

from torch_atlas.core.files import write_own
from torch_atlas.features.decompositions import jit_registry
from torch_atlas.terminal import output


def run(options: argparse.Namespace) -> int:
    with output.reading(options) as reader:
        source = jit_registry.source_file(reader.facts().table("jit"))
    path = options.output / jit_registry.FILE_NAME
    write_own(path, source.encode(), jit_registry.MARKER.encode())
    output.note(f"Wrote {path}.")
    return 0
