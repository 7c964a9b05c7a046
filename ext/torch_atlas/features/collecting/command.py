"""Implements ``torch-atlas collect``."""

import argparse
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from torch_atlas.core.environment import Environment
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.feature import Command, Feature
from torch_atlas.core.project import Project
from torch_atlas.document.elements import counted
from torch_atlas.document.phrases import first_few
from torch_atlas.document.plain import plain
from torch_atlas.document.visible import cut
from torch_atlas.features.collecting.check import regressions
from torch_atlas.features.collecting.draft import Draft, public_text
from torch_atlas.features.collecting.jobs import CollectJob, device_job, runner_job
from torch_atlas.features.dtypes.device_records import AS_ON_CPU, DeviceRuns
from torch_atlas.features.reports.checking import checked_report, read_report
from torch_atlas.features.reports.records import REPORT_FILE, Collected
from torch_atlas.features.runtimes.marks import is_taken
from torch_atlas.features.runtimes.parts import CASES
from torch_atlas.observe.observation import Observation
from torch_atlas.store.child import run_once
from torch_atlas.store.installed import Installed
from torch_atlas.store.recorded import nearest_release
from torch_atlas.terminal import output
from torch_atlas.version import __version__

_MOST_NAMED = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    subject = parser.add_mutually_exclusive_group(required=True)
    subject.add_argument("--device", help="a device of torch's, such as cuda, mps or xpu:1")
    subject.add_argument(
        "--runner", metavar="NAME=TARGET", help="package.module:function(model, inputs), which returns the outputs"
    )
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write the report here")
    parser.add_argument("--check", type=Path, metavar="FILE", help="fail if a call that worked there no longer does")
    parser.add_argument(
        "--only", nargs="+", action="extend", default=[], metavar="NAME", help="operators, overloads or Python names"
    )
    parser.add_argument(
        "--import", dest="imports", action="append", default=[], metavar="MODULE", help="import this first"
    )
    parser.add_argument("--jobs", type=int, default=1, help="how many processes may call the runner at a time")


def run(options: argparse.Namespace, features: Sequence[Feature]) -> int:
    _check_options(options)
    earlier, installed = options.check and read_report(options.check), Installed().provenance(())
    # A check runs the calls of its report, so that it compares them all on any torch.
    release = nearest_release(CASES, torch=earlier.calls_of if earlier else installed.torch)
    if options.runner is None:
        job = device_job(options.device, release, options.only)
    else:
        job = runner_job(options.runner, release, options.only, options.jobs)
    if earlier:
        _check_comparable(earlier, job, options)
    if options.output:
        _check_nothing_is_lost(options.output, job, bool(options.only))
    draft = Draft(job, installed, release, options.output)
    report = _collected(job, draft, installed, Project(tuple(options.imports), path=(os.curdir,)))
    if options.output:
        REPORT_FILE.write(options.output, report)
        output.note(f"Wrote {options.output}. To show it, give it to --report or to atlas_reports.")
    draft.discard()
    output.show(_summary(report))
    failing = sorted({job.calls[key].target for key, each in report.by_runner.items() if each.fails})
    if failing and not earlier:
        output.show(f"It fails on {plain(first_few(failing, _MOST_NAMED))}. `op NAME --report FILE` says how.")
    if earlier and (worse := list(regressions(earlier, report, job.calls))):
        output.show("\n".join(worse))
        whole = ", and without --only" * bool(options.only)
        output.note(f"If these changes are meant, write {options.check} again, with -o in place of --check{whole}.")
        return 1
    if earlier:
        output.show(f"Every call that worked in {options.check}{' and was chosen' * bool(options.only)} still does.")
    return 0


def _check_options(options: argparse.Namespace) -> None:
    if not (options.output or options.check):
        raise AtlasError("Name the report to write with -o FILE, or the one to compare with --check FILE.")
    if options.output and options.check and options.output.resolve() == options.check.resolve():
        raise AtlasError("-o would replace the report that --check compares with. Give it another name.")
    if options.jobs < 1 or (options.jobs > 1 and options.runner is None):
        raise AtlasError("--jobs takes a number from 1 on, and is for --runner alone.")
    if options.output:
        REPORT_FILE.check_writable(options.output)


def _check_nothing_is_lost(path: Path, job: CollectJob, is_partial: bool) -> None:
    """Refuse to replace the report on something else, or on more calls. It may have taken hours."""
    try:
        held = read_report(path)
    except AtlasError:
        return
    cure = "Choose another name, or delete it first."
    if held.name != job.name:
        raise AtlasError(f"{path} holds the report on {held.name}, and not on {job.name}. {cure}")
    if is_partial and (others := held.results.keys() - job.calls.keys()):
        raise AtlasError(f"{path} holds {counted(len(others), 'call')} that --only leaves out. {cure}")


def _check_comparable(earlier: Collected, job: CollectJob, options: argparse.Namespace) -> None:
    if bool(earlier.by_runner) == (options.runner is None):
        wanted = "--runner" if earlier.by_runner else "--device"
        raise AtlasError(f"{options.check} was made with {wanted}. Check it with that, or name another report.")
    if not any(is_taken(each) for key, each in earlier.results.items() if key in job.calls):
        raise AtlasError(
            f"{options.check} has none of these calls as working, so there is nothing to check. Choose others."
        )


def _collected(job: CollectJob, draft: Draft, installed: Environment, project: Project) -> Collected:
    if draft.results:
        output.note(f"Going on from {counted(len(draft.results), 'call')} in {draft.path}. To start anew, delete it.")
    request = replace(job.part.request("", project, job.options), known=draft.known, sees_devices=True)
    try:
        with output.progress_bars() as bars:
            found = run_once(job.part, request, bars, draft.add)
    except BaseException:
        (draft.save if draft.results else draft.discard)()
        if draft.results and draft.path:
            output.note(f"Kept {counted(len(draft.results), 'call')} in {draft.path}. Run this again to go on.")
        raise
    packages = installed.packages | found.versions | {"torch-atlas": __version__}
    environment = replace(installed, packages=packages)
    if isinstance(found, DeviceRuns):
        environment = replace(environment, device=found.device, hardware=cut(public_text(found.hardware)))
    return checked_report(replace(draft.report, environment=environment), "The result")


def _summary(report: Collected) -> str:
    cells: list[Observation] = [*report.by_runner.values()]
    cells += (each for run in report.on_device.values() for each in run.by_dtype.values())
    counts = Counter("raises as on the CPU" if each.stage == AS_ON_CPU else each.outcome for each in cells)
    tally = ", ".join(f"{outcome} {count:,}" for outcome, count in counts.most_common())
    return (
        f"{report.name}: {counted(len(report.results), 'call')}{', in each dtype' * bool(report.on_device)}: {tally}."
    )


COMMAND = Command(
    "collect",
    "run our calls on a device or through a function of yours, and write a report",
    add_arguments,
    run,
    prints_json=False,
    reads_torch=False,
    reads_snapshot=False,
)
