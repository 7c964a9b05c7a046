"""``torch-atlas diff``"""

import argparse
from pathlib import Path

from torch_atlas.analysis.changes import changes_between
from torch_atlas.analysis.release_facts import release_named, release_of
from torch_atlas.analysis.upgrades import Upgrade
from torch_atlas.cli import terminal
from torch_atlas.model.releases import Release
from torch_atlas.runner.release import export_results
from torch_atlas.views import changes as view


def run(options: argparse.Namespace) -> int:
    with terminal.reading(options) as reader:

        def installed() -> Release:
            facts = reader.facts()
            is_plain = not (options.snapshot or options.imports or options.examples)
            return release_of(facts, export_results(reader.parts) if is_plain else facts.traces())

        old, new = (release_named(side, installed, Path()) for side in (options.old, options.new))
        upgrade = Upgrade(old, new, reader.op_set(options.op_set)) if options.op_set else None
    changes = upgrade.changes if upgrade else changes_between(old, new)
    if upgrade and upgrade.unrecognised:
        terminal.note(f"Neither release has these entries of the op set: {', '.join(upgrade.unrecognised)}")
    if options.json:
        extra = {"add": upgrade.to_add, "unrecognised": upgrade.unrecognised} if upgrade else {}
        terminal.show_json({"old": old.version, "new": new.version, "changes": changes, **extra})
    else:
        terminal.show_blocks(view.upgrade_blocks(upgrade) if upgrade else view.blocks(old, new, changes))
    return 0
