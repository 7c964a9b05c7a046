"""``torch-atlas snapshot``"""

import argparse

from torch_atlas.cli import terminal
from torch_atlas.model.errors import AtlasError
from torch_atlas.model.request import BUILTIN_BACKENDS, BUILTIN_TABLES
from torch_atlas.model.snapshot import SNAPSHOT, snapshot_of
from torch_atlas.runner.live import LiveFacts


def run(options: argparse.Namespace) -> int:
    SNAPSHOT.check_writable(options.output)
    with terminal.reading(options) as reader:
        facts = reader.facts(
            backends=_pairs(options.backend, BUILTIN_BACKENDS),
            tables=_pairs(options.table, BUILTIN_TABLES),
            op_sets=_pairs(options.op_set),
            engines=_pairs(options.engine),
        )
        assert isinstance(facts, LiveFacts)
        facts.prepare_all()
    SNAPSHOT.write(options.output, snapshot_of(facts))
    terminal.note(f"Wrote {options.output}.")
    return 0


def _pairs(arguments: list[str], taken: tuple[str, ...] = ()) -> dict[str, str]:
    pairs = {}
    for argument in arguments:
        name, _, target = argument.partition("=")
        if name in taken or name.split() != [name]:
            raise AtlasError(f"{argument!r} needs a name of its own, with no spaces. Write it as NAME=TARGET.")
        pairs[name] = target or name
    return pairs
