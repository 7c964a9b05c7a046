"""``torch-atlas diff``"""

import argparse
from collections.abc import Sequence

from torch_atlas.core.feature import Command, Feature
from torch_atlas.features.history import pages
from torch_atlas.features.history.changes import changes_between
from torch_atlas.features.history.release_facts import release_named
from torch_atlas.features.history.upgrades import Upgrade
from torch_atlas.features.op_sets.arguments import OP_SET_HELP, named_op_set
from torch_atlas.terminal import output
from torch_atlas.terminal.reader import reading


def add_arguments(parser: argparse.ArgumentParser) -> None:
    side = "a release such as 2.9, a snapshot file, or installed"
    parser.add_argument("old", help=side)
    parser.add_argument("new", help=side)
    parser.add_argument("--op-set", help=f"show only what matters to this backend: {OP_SET_HELP}")


def run(options: argparse.Namespace, features: Sequence[Feature]) -> int:
    with reading(options, features) as reader:
        catalog = reader.catalog()
        old, new = (release_named(side, catalog) for side in (options.old, options.new))
        upgrade = Upgrade(old, new, named_op_set(reader, options.op_set)) if options.op_set else None
    changes = upgrade.changes if upgrade else changes_between(old, new)
    if upgrade and upgrade.unrecognised:
        output.note(f"Neither release has these entries of the op set: {', '.join(upgrade.unrecognised)}")
    if options.json:
        extra = {"add": upgrade.to_add, "unrecognised": upgrade.unrecognised} if upgrade else {}
        output.show_json({"old": old.version, "new": new.version, "changes": changes, **extra})
    else:
        output.show_blocks(pages.upgrade_blocks(upgrade) if upgrade else pages.blocks(old, new, changes))
    return 0


COMMAND = Command("diff", "list what changed between two releases", add_arguments, run)
