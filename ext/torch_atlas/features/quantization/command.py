"""``torch-atlas backend-config``"""

import argparse

from torch_atlas.core.errors import AtlasError
from torch_atlas.core.files import write_own
from torch_atlas.features.quantization import config_dump
from torch_atlas.terminal import output


def run(options: argparse.Namespace) -> int:
    if options.json and options.output:
        raise AtlasError("--output writes the text form. To keep the JSON, redirect standard output.")
    with output.reading(options) as reader:
        engines = {options.name: options.engine} if options.engine else {}
        facts = reader.facts(backends=output.own(options.name), engines=engines)
        backend = facts.backend(options.name)
        probes = facts.probes(options.name) if options.observe or options.engine else None
    if options.json:
        output.show_json(config_dump.record(backend, probes))
    elif options.output:
        write_own(options.output, config_dump.dump(backend, probes).encode(), config_dump.MARKER.encode())
    else:
        output.show(config_dump.dump(backend, probes))
    return 0
