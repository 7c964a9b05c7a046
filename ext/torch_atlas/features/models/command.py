"""Implements ``torch-atlas model``."""

import argparse
import dataclasses
from collections.abc import Iterable, Sequence

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.feature import Command, Feature
from torch_atlas.core.project import is_import_string
from torch_atlas.features.coverage.explanations import complaints_of
from torch_atlas.features.models import json_record, report
from torch_atlas.features.models.exporting import TARGET_HELP, export_models
from torch_atlas.features.models.outlooks import Outlook, outlooks_of
from torch_atlas.features.models.records import ExportedModel, ModelRequest
from torch_atlas.features.models.report import lacking_dtypes, missing, outlook_blocks
from torch_atlas.features.op_sets.arguments import import_with_op_set
from torch_atlas.features.op_sets.resolving import Resolved, resolve_op_set
from torch_atlas.features.operators.index import speller_of
from torch_atlas.features.runtimes.parts import DECLARED
from torch_atlas.features.runtimes.records import RUNTIMES
from torch_atlas.features.runtimes.standings import OP_SET_HELP, Standings, op_set_argument
from torch_atlas.observe.exports import RuntimeTable
from torch_atlas.terminal import output
from torch_atlas.terminal.reader import NAME_OR_TARGET, Reader, reading


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("targets", nargs="+", metavar="TARGET", help=TARGET_HELP)
    parser.add_argument("--op-set", help=OP_SET_HELP)
    parser.add_argument(
        "--table", default="", help=f"{NAME_OR_TARGET} (default: export for a module, and none for an exported program)"
    )
    parser.add_argument("--check", action="store_true", help="fail if the op set lacks an operator or a dtype")
    parser.add_argument("--backward", action="store_true", help="list a training step: the forward and the backward")
    parser.add_argument(
        "--dynamic", action="store_true", help="export with Dim.AUTO, and say which dimensions it fixes or ties"
    )


def run(options: argparse.Namespace, features: Sequence[Feature]) -> int:
    if options.check and not options.op_set:
        raise AtlasError("--check compares with an op set. Name one with --op-set.")
    with reading(options, features) as reader:
        op_set, runtime = _resolved(reader, options) if options.op_set else (None, "")
        catalog = reader.catalog()
        # What was tried on the runtimes is inference.
        names = [runtime] if runtime else [] if op_set or options.backward else catalog.facts.names(DECLARED)
        request = ModelRequest(
            options.targets,
            options.table,
            backward=options.backward,
            dynamic=options.dynamic,
            runtimes={name: _table_for_models(catalog, name) for name in names},
            runtime="" if options.table else runtime,
        )
        models = export_models(request, reader.project, op_set)
        if op_set and runtime:
            op_set = _with_unlisted(op_set, Standings(catalog, runtime), models.values())
        outlooks = {target: [] if options.backward else outlooks_of(catalog, each) for target, each in models.items()}
    for complaint in complaints_of(options.op_set, op_set) if op_set and not runtime else ():
        output.note(complaint)
    if options.json:
        output.show_json(json_record.record(models, op_set, outlooks))
    else:
        output.show_blocks([*report.blocks(models, options.op_set, op_set), *outlook_blocks(outlooks)])
    if runtime and not (options.table or options.backward):
        # What was seen to work, or to fail, counts for more than its registry.
        fails = any(each.is_blocked for found in outlooks.values() for each in found)
    else:
        fails = bool(op_set and any(missing(each, op_set) or lacking_dtypes(each, op_set) for each in models.values()))
        fails |= any(each.failing & models[target].uses.keys() for target, found in outlooks.items() for each in found)
    for target, model in models.items() if options.check and not fails else ():
        if doubts := _doubts(model, outlooks[target], runtime):
            output.note(f"The check passes, but does not settle all of {target}: {'; '.join(doubts)}.")
    return 1 if options.check and fails else 0


def _table_for_models(catalog: Catalog, runtime: str) -> RuntimeTable:
    skips = RUNTIMES[runtime].skips_table
    return RuntimeTable(decomposes=False) if skips else catalog.facts.get(DECLARED, runtime).lowering


def _with_unlisted(op_set: Resolved, standings: Standings, models: Iterable[ExportedModel]) -> Resolved:
    """Add the overloads of these models that a runtime takes without listing them."""
    unlisted = {name for model in models for name in missing(model, op_set)}
    taken = {name for name in unlisted if standings.takes_unlisted(name, unlisted)}
    return dataclasses.replace(op_set, overloads=op_set.overloads | taken)


def _doubts(model: ExportedModel, outlooks: Sequence[Outlook], runtime: str) -> list[str]:
    """Return what a check that passes has left open."""
    doubts = [doubt for each in outlooks for doubt in each.doubts]
    doubts += (f"{name} fails on {runtime} without your table" for each in outlooks for name in sorted(each.failing))
    if model.training and runtime:
        doubts.append(f"no training step was tried on {runtime}, so only its registry counts")
    if model.training and model.training.is_given:
        doubts.append("an exported program has lost the backward of any hook or autograd.Function")
    return doubts


def _resolved(reader: Reader, options: argparse.Namespace) -> tuple[Resolved, str]:
    """Return the op set that the command names, with its name if it is built in."""
    target, others = options.op_set, [options.table, *options.targets]
    import_with_op_set(reader, target)
    catalog = reader.catalog()
    op_set, declared = op_set_argument(reader, target, catalog.facts)
    if declared:
        return resolve_op_set(catalog, op_set, suggest=False), target
    modules = [each.partition(":")[0] for each in others if is_import_string(each) and not reader.reads_snapshot]
    # An entry may name an operator that a table's or a model's module registers. They are imported only if need be,
    # since the operators would be read again after each edit to a model.
    if modules and not all(speller_of(catalog).canonical(entry.text) for entry in op_set.entries):
        for module in dict.fromkeys(modules):
            reader.also_import(module)
        catalog = reader.catalog()
    return resolve_op_set(catalog, op_set), ""


COMMAND = Command("model", "export models and list their operators", add_arguments, run)
