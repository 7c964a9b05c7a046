"""``torch-atlas snapshot``"""

import argparse

from torch_atlas.core.errors import AtlasError
from torch_atlas.core.request import BUILTIN_BACKENDS, BUILTIN_TABLES
from torch_atlas.store.live import LiveFacts
from torch_atlas.store.snapshot import SNAPSHOT, snapshot_of
from torch_atlas.terminal import output


def run(options: argparse.Namespace) -> int:
    SNAPSHOT.check_writable(options.output)
    with output.reading(options) as reader:
        facts = reader.facts(
            backends=_pairs(options.backend, BUILTIN_BACKENDS),
            tables=_pairs(options.table, BUILTIN_TABLES),
            op_sets=_pairs(options.op_set),
            engines=_pairs(options.engine),
        )
        assert isinstance(facts, LiveFacts)
        facts.prepare_all()
    SNAPSHOT.write(options.output, snapshot_of(facts))
    output.note(f"Wrote {options.output}.")
    return 0


def _pairs(arguments: list[str], taken: tuple[str, ...] = ()) -> dict[str, str]:
    pairs = {}
    for argument in arguments:
        name, _, target = argument.partition("=")
        if name in taken or name.split() != [name]:
            raise AtlasError(f"{argument!r} needs a name of its own, with no spaces. Write it as NAME=TARGET.")
        pairs[name] = target or name
    return pairs
