"""``torch-atlas backend-config``"""

import argparse

from torch_atlas.cli import terminal
from torch_atlas.model.errors import AtlasError
from torch_atlas.model.files import write_own
from torch_atlas.views import config_dump


def run(options: argparse.Namespace) -> int:
    if options.json and options.output:
        raise AtlasError("--output writes the text form. To keep the JSON, redirect standard output.")
    with terminal.reading(options) as reader:
        engines = {options.name: options.engine} if options.engine else {}
        facts = reader.facts(backends=terminal.own(options.name), engines=engines)
        backend = facts.backend(options.name)
        probes = facts.probes(options.name) if options.observe or options.engine else None
    if options.json:
        terminal.show_json(config_dump.record(backend, probes))
    elif options.output:
        write_own(options.output, config_dump.dump(backend, probes).encode(), config_dump.MARKER.encode())
    else:
        terminal.show(config_dump.dump(backend, probes))
    return 0
