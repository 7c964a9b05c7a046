"""Implements ``torch-atlas model``."""

import argparse
import dataclasses
from collections.abc import Iterator, Sequence
from pathlib import Path

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.facts import Facts
from torch_atlas.core.feature import Command, Feature
from torch_atlas.core.project import is_import_string
from torch_atlas.document.elements import Block
from torch_atlas.document.plain import plain
from torch_atlas.features.coverage.explanations import complaints_of
from torch_atlas.features.models import json_record, phrases, report, sharing
from torch_atlas.features.models.exporting import TARGET_HELP, examine, installed_runtimes
from torch_atlas.features.models.outlooks import Outlook
from torch_atlas.features.models.records import ExaminedModel, ModelRequest, is_named
from torch_atlas.features.models.report import missing
from torch_atlas.features.models.standalone import EXPORTING, standalone_script
from torch_atlas.features.models.status import is_bad_input, status_of
from torch_atlas.features.models.verdicts import Examined, Outlooks, reason_blocks, verdict_blocks
from torch_atlas.features.op_sets.arguments import import_with_op_set
from torch_atlas.features.op_sets.parts import OP_SETS
from torch_atlas.features.op_sets.resolving import Resolved, resolve_op_set
from torch_atlas.features.operators.index import speller_of
from torch_atlas.features.runtimes.parts import DECLARED
from torch_atlas.features.runtimes.records import RUNTIMES
from torch_atlas.features.runtimes.results import runners
from torch_atlas.features.runtimes.runners import FRONT_ENDS, front_ends_of
from torch_atlas.features.runtimes.standings import OP_SET_HELP, Standings, op_set_argument
from torch_atlas.observe.exports import RuntimeTable
from torch_atlas.terminal import output
from torch_atlas.terminal.reader import NAME_OR_TARGET, Reader, reading


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("targets", nargs="+", metavar="TARGET", help=TARGET_HELP)
    parser.add_argument("--op-set", help=OP_SET_HELP)
    parser.add_argument(
        "--run",
        dest="runs",
        action=argparse.BooleanOptionalAction,
        help="really try each runtime that is installed, or none (default: only the one that --op-set names)",
    )
    parser.add_argument("--check", action="store_true", help="fail if a model cannot run there, or is wrong")
    parser.add_argument("--operators", action="store_true", help="also list the operators")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="also write a page to share: .html or .md")
    parser.add_argument("--python", action="store_true", help="print a script that applies the cure and runs the model")
    parser.add_argument(
        "--table", default="", help=f"{NAME_OR_TARGET} (default: export for a module, and none for an exported program)"
    )
    parser.add_argument("--backward", action="store_true", help="list a training step: the forward and the backward")
    parser.add_argument(
        "--dynamic", action="store_true", help="export with Dim.AUTO, and say which dimensions it fixes or ties"
    )


def run(options: argparse.Namespace, features: Sequence[Feature]) -> int:
    _check_options(options)
    with reading(options, features) as reader:
        facts = reader.facts()
        runtime = _runtime_named(options.op_set, facts) if options.op_set else ""
        is_own = bool(options.op_set and not runtime)
        if options.python and options.op_set and runtime not in FRONT_ENDS:
            raise AtlasError(f"--python runs a model on {', '.join(FRONT_ENDS)}. Name one with --op-set, or none.")
        # What is tried on the runtimes is inference.
        names = (
            () if is_own or options.backward else (runtime,) if runtime else (*facts.names(DECLARED), *runners(facts))
        )
        if runtime in runners(facts) and (options.backward or options.table):
            raise AtlasError(
                f"The report on {runtime} is of inference, and lists no operators. Drop --backward and --table."
            )
        if namesakes := [name for name, each in runners(facts).items() if each.name == runtime != name]:
            output.note(f"{runtime} also names a report that is not shown here. For it, use --op-set {namesakes[0]}.")
        has_list = bool(options.op_set) and runtime not in runners(facts)
        # A snapshot may know no runtime, and the list is then all that there is to say.
        shows_list = options.operators or options.backward or options.dynamic
        shows_list |= not is_own and bool(options.table or not names)
        lists = shows_list or is_own or options.json or bool(options.output)
        op_set = _resolved(reader, options) if has_list and lists else None
        catalog = reader.catalog()
        tried = _to_try(
            [each for each in names if each in RUNTIMES],
            options.runs if options.runs is not None else bool(runtime),
            bool(options.runs),
        )
        request = ModelRequest(
            options.targets,
            tried,
            reads=tried != names,
            lists=lists,
            table=options.table,
            backward=options.backward,
            dynamic=options.dynamic,
            runtime=runtime if has_list and not options.table else "",
            lowering=_table_for_models(catalog, runtime) if runtime and has_list and lists else RuntimeTable(),
        )
        models = examine(request, reader.project, op_set, output.StageLines())
        if all(is_bad_input(each, bool(names)) for each in models.values()):
            raise AtlasError("\n".join(dict.fromkeys(each.error for each in models.values())))
        outlooks = {target: [Outlook(catalog, name, each) for name in names] for target, each in models.items()}
        if op_set and runtime:
            op_set = _with_unlisted(op_set, Standings(catalog, runtime), models, outlooks, bool(options.table))
        for complaint in complaints_of(options.op_set, op_set) if op_set and is_own else ():
            output.note(complaint)
        if options.json:
            output.show_json(json_record.record(models, op_set, outlooks))
        elif options.python:
            output.show(_script(options.targets[0], models, outlooks, runtime))
        else:
            output.show_blocks(_blocks(models, outlooks, options.op_set, op_set, shows_list))
        if options.output:
            _share(options, models, outlooks, op_set, reader)
        # What a delegate lacks only falls back.
        goes_by_list = is_own or options.backward or (options.table and runtime and not RUNTIMES[runtime].is_delegate)
        return status_of(options, models, outlooks, op_set if goes_by_list else None)


def _check_options(options: argparse.Namespace) -> None:
    if options.check and not (options.op_set or options.runs):
        raise AtlasError("--check compares with an op set. Name one with --op-set, or check all with --run.")
    if options.runs and (options.backward or (options.op_set and options.op_set not in RUNTIMES)):
        raise AtlasError("--run tries inference on the built-in runtimes. Drop it, or --backward and your own op set.")
    if options.python and (options.json or options.targets[1:] or options.backward or options.dynamic):
        raise AtlasError("--python prints one script for one model. Drop --json, --backward, --dynamic or a target.")
    if options.output:
        sharing.check_writable(options.output)


def _runtime_named(op_set: str, facts: Facts) -> str:
    """Return the name if it is that of a runner or a runtime. A user's file or op set wins over a runtime."""
    if op_set in runners(facts):
        return op_set
    is_built_in = op_set in facts.names(DECLARED) and op_set not in facts.names(OP_SETS)
    return op_set if is_built_in and not Path(op_set).is_file() else ""


def _to_try(names: Sequence[str], is_wanted: bool, is_demanded: bool) -> tuple[str, ...]:
    found = installed_runtimes(names) if is_wanted else ()
    if is_demanded and not found:
        packages = next((RUNTIMES[each].packages for each in names if RUNTIMES[each].tried), ())
        cure = f"Run `pip install {' '.join(packages)}`, or drop --run." if packages else "Drop --run."
        raise AtlasError(f"--run finds no runtime here that it can try. {cure}")
    return found


def _script(target: str, models: Examined, outlooks: Outlooks, runtime: str) -> str:
    """Return the script for a runtime, or with none for export alone."""
    model = models[target]
    if not runtime:
        verdict = plain(phrases.refusal_text(model.refusal)) if model.refusal else model.error or "It exports."
        return standalone_script(target, verdict, EXPORTING, model.refusal.cures if model.refusal else ())
    [outlook] = outlooks[target]
    cure = next(iter(outlook.cures), None)
    usual = next(iter(front_ends_of(runtime, can_trace=outlook.can_trace)))
    probe = (cure.front_end if cure else outlook.run.front_end if outlook.run else "") or usual
    verdict = f"On {RUNTIMES[runtime].title}: {plain(phrases.verdict_text(outlook))}"
    return standalone_script(target, verdict, FRONT_ENDS[runtime][probe].source, outlook.cures)


def _blocks(
    models: Examined, outlooks: Outlooks, name: str, op_set: Resolved | None, shows_list: bool
) -> Iterator[Block]:
    listed = {target: each.exported for target, each in models.items() if each.exported}
    is_runtime = any(outlooks.values())
    yield from verdict_blocks(models, outlooks)
    if op_set and not is_runtime:
        yield from report.summary_blocks(listed, op_set)
    yield from reason_blocks(models, outlooks)
    if op_set and listed and (shows_list or not is_runtime):
        yield from report.missing_blocks(listed, name, op_set, is_own=not is_runtime)
    if shows_list:
        yield from report.list_blocks(listed)


def _share(
    options: argparse.Namespace, models: Examined, outlooks: Outlooks, op_set: Resolved | None, reader: Reader
) -> None:
    shared: dict[str, ExaminedModel] = {}
    theirs: dict[str, list[Outlook]] = {}
    for target, model in models.items():
        name = sharing.public_name(target)
        name += f" ({len(shared) + 1})" * (name in shared)
        shared[name] = sharing.without_paths(model)
        theirs[name] = [dataclasses.replace(each, model=shared[name]) for each in outlooks[target]]
    blocks = list(_blocks(shared, theirs, sharing.public_name(options.op_set or ""), op_set, shows_list=True))
    sharing.write_page(options.output, shared, blocks, reader.notice())
    output.note(f"Wrote {options.output}.")


def _table_for_models(catalog: Catalog, runtime: str) -> RuntimeTable:
    skips = RUNTIMES[runtime].skips_table
    return RuntimeTable(decomposes=False) if skips else catalog.facts.get(DECLARED, runtime).lowering


def _with_unlisted(
    op_set: Resolved, standings: Standings, models: Examined, outlooks: Outlooks, has_table: bool
) -> Resolved:
    """Add the overloads of these models that a runtime takes without listing them."""
    taken = set()
    for target, model in models.items():
        unlisted = set(missing(model.exported, op_set)) if model.exported else set()
        taken |= {name for name in unlisted if standings.takes_unlisted(name, unlisted)}
        for each in () if has_table else outlooks[target]:
            if each.run and each.verdict == "works":
                taken |= unlisted.difference(each.portable)
            elif each.foresight:
                taken |= set(filter(each.foresight.is_taken, unlisted))
    return dataclasses.replace(op_set, overloads=op_set.overloads | taken)


def _resolved(reader: Reader, options: argparse.Namespace) -> Resolved:
    """Return the op set that the command names."""
    target, others = options.op_set, [options.table, *(each for each in options.targets if not is_named(each))]
    import_with_op_set(reader, target)
    catalog = reader.catalog()
    op_set, declared = op_set_argument(reader, target, catalog.facts)
    if declared:
        return resolve_op_set(catalog, op_set, suggest=False)
    modules = [each.partition(":")[0] for each in others if is_import_string(each) and not reader.reads_snapshot]
    # An entry may name an operator that a table's or a model's module registers. They are imported only if need be,
    # since the operators would be read again after each edit to a model.
    if modules and not all(speller_of(catalog).canonical(entry.text) for entry in op_set.entries):
        for module in dict.fromkeys(modules):
            reader.also_import(module)
        catalog = reader.catalog()
    return resolve_op_set(catalog, op_set)


COMMAND = Command("model", "say whether models run on a runtime, and why not", add_arguments, run, reads_reports=True)
