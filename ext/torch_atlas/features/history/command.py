"""The command ``torch-atlas diff``."""

import argparse
from collections.abc import Sequence

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.facts import Facts
from torch_atlas.core.feature import Command, Feature
from torch_atlas.core.project import DEFAULT_TABLE
from torch_atlas.features.coverage.analysis import Coverage
from torch_atlas.features.history import pages, upgrades
from torch_atlas.features.history.records import Release, changes_between
from torch_atlas.features.history.sides import Side, patch_notes, refuse_idle_flags, side_named
from torch_atlas.features.history.upgrades import Upgrade, UpgradeSide, overloads_to_judge
from torch_atlas.features.models.exporting import TARGET_HELP, export_models
from torch_atlas.features.models.records import ModelRequest
from torch_atlas.features.op_sets.records import OpSet
from torch_atlas.features.op_sets.resolving import Resolved, overloads_for, resolve_op_set
from torch_atlas.features.operators.index import Speller, all_overloads
from torch_atlas.features.runtimes.standings import OP_SET_HELP, op_set_argument
from torch_atlas.terminal import output
from torch_atlas.terminal.reader import Reader, reading, source_flags


def add_arguments(parser: argparse.ArgumentParser) -> None:
    side = "a release such as 2.9, a snapshot file, or installed"
    parser.add_argument("old", help=side)
    parser.add_argument("new", help=side)
    parser.add_argument("--op-set", help=f"show only what matters to this backend: {OP_SET_HELP}")
    parser.add_argument(
        "--model",
        dest="models",
        action="extend",
        nargs="+",
        default=[],
        metavar="TARGET",
        help=f"with --op-set, show only what these models use: {TARGET_HELP}",
    )


def run(options: argparse.Namespace, features: Sequence[Feature]) -> int:
    names = options.old, options.new
    if options.models and not options.op_set:
        raise AtlasError("--model narrows what matters to an op set. Name one with --op-set.")
    if not options.op_set:
        refuse_idle_flags(names, source_flags(options))
    with reading(options, features) as reader:
        catalog = reader.catalog()
        old, new = (side_named(name, catalog) for name in names)
        for line in patch_notes(names, (old.release, new.release), catalog):
            output.note(line)
        upgrade, strangers = _upgrade(reader, catalog, old, new, options) if options.op_set else (None, [])
    if strangers:
        output.note(f"These entries of the op set count for nothing in either release: {', '.join(strangers)}")
    versions = {"old": old.release.version, "new": new.release.version}
    if upgrade and options.json:
        output.show_json(versions | upgrades.record(upgrade) | {"unrecognised": strangers})
    elif upgrade:
        output.show_blocks(upgrades.blocks(upgrade))
    elif options.json:
        output.show_json(versions | {"changes": changes_between(old.release, new.release)})
    else:
        output.show_blocks(pages.blocks(old.release, new.release, changes_between(old.release, new.release)))
    return 0


def _upgrade(
    reader: Reader, catalog: Catalog, old: Side, new: Side, options: argparse.Namespace
) -> tuple[Upgrade, list[str]]:
    """Judge the upgrade for an op set, and also return its entries that count for nothing."""
    op_set, declared = op_set_argument(reader, options.op_set, catalog.facts)
    native, strangers = _native(Catalog(new.facts) if new.facts else catalog, op_set, old.release, new.release)
    used = None
    if options.models:
        models = export_models(ModelRequest(options.models), reader.project, Resolved(native, ()))
        used = {name for model in models for name in (*model.uses, *model.passed)}
    about = [name for name in overloads_to_judge(old.release, new.release, native) if used is None or name in used]

    def side(release: Release, facts: Facts | None) -> UpgradeSide:
        if facts is None and catalog.facts.build.version.partition("+")[0] == release.version:
            facts = catalog.facts
        return UpgradeSide(release, Coverage(Catalog(facts), op_set, DEFAULT_TABLE, about) if facts else None)

    return Upgrade(side(*old), side(*new), native, used), [] if declared else strangers


def _native(catalog: Catalog, op_set: OpSet, *releases: Release) -> tuple[frozenset[str], list[str]]:
    """Resolve the op set as ``coverage`` does, and add the overloads that only these releases have."""
    resolved = resolve_op_set(catalog, op_set)
    speller = Speller(sorted({name for each in releases for name in each.overloads} - all_overloads(catalog).keys()))
    elsewhere = [(entry, overloads_for(entry, speller)) for entry in op_set.entries if not entry.aside]
    placed = {entry.text for entry, names in elsewhere if names and not entry.doubt}
    claimed, denied = (
        {name for entry, names in elsewhere if entry.supported is said for name in names} for said in (True, False)
    )
    strangers = [each.text for each in resolved.unrecognised if each.text not in placed]
    return resolved.overloads | (claimed - denied), strangers


COMMAND = Command("diff", "list what changed between two releases", add_arguments, run)
