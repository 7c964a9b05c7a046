"""``torch-atlas diff``"""

import argparse
from pathlib import Path

from torch_atlas.features.history import pages as view
from torch_atlas.features.history.changes import changes_between
from torch_atlas.features.history.installed import export_results
from torch_atlas.features.history.release_facts import release_named, release_of
from torch_atlas.features.history.releases import Release
from torch_atlas.features.history.upgrades import Upgrade
from torch_atlas.terminal import output


def run(options: argparse.Namespace) -> int:
    with output.reading(options) as reader:

        def installed() -> Release:
            facts = reader.facts()
            is_plain = not (options.snapshot or options.imports or options.examples)
            return release_of(facts, export_results(reader.parts) if is_plain else facts.traces())

        old, new = (release_named(side, installed, Path()) for side in (options.old, options.new))
        upgrade = Upgrade(old, new, reader.op_set(options.op_set)) if options.op_set else None
    changes = upgrade.changes if upgrade else changes_between(old, new)
    if upgrade and upgrade.unrecognised:
        output.note(f"Neither release has these entries of the op set: {', '.join(upgrade.unrecognised)}")
    if options.json:
        extra = {"add": upgrade.to_add, "unrecognised": upgrade.unrecognised} if upgrade else {}
        output.show_json({"old": old.version, "new": new.version, "changes": changes, **extra})
    else:
        output.show_blocks(view.upgrade_blocks(upgrade) if upgrade else view.blocks(old, new, changes))
    return 0
