"""Hold our marks against the operator tests that come with ExecuTorch, on its portable kernels and on XNNPACK.

The tests run in ExecuTorch's own environment and harness, a seeded sample of calls from each file. Each result is kept
in .cache/executorch as it comes, so a run that is stopped goes on where it was, and a later one only compares. The exit
status is 1 if a mark and a test disagree.
"""

import argparse
import importlib
import logging
import os
import pkgutil
import random
import subprocess
import sys
import tempfile
import unittest
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import chain, zip_longest
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

import environments
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.feature import additions_of
from torch_atlas.core.files import write_atomically
from torch_atlas.core.project import Project
from torch_atlas.feature_list import FEATURES, PARTS
from torch_atlas.features.runtimes.records import RUNTIMES
from torch_atlas.features.runtimes.subjects import of_overload
from torch_atlas.observe.observation import Observation, Outcome
from torch_atlas.store.cache import Cache
from torch_atlas.store.installed import Installed
from torch_atlas.store.live import LiveFacts
from torch_atlas.store.store import Store
from torch_atlas.worker.isolation import Guard, LostStepError, run_isolated
from torch_atlas.worker.messages import root_error_text

# The suite's conftest is never imported: it loads every flow, and Qualcomm's downloads an SDK.
_SUITE = "executorch.backends.test.suite"
_FLOWS = {"executorch-portable": ("portable", "PORTABLE_TEST_FLOW"), "xnnpack": ("xnnpack", "XNNPACK_TEST_FLOW")}
_ENVIRONMENT = RUNTIMES["xnnpack"].environment
assert _ENVIRONMENT is not None
_FOLDER = Path(__file__).resolve().parent.parent / ".cache" / "executorch" / _ENVIRONMENT.pins["executorch"]
_SECONDS = 120
#: By the name of the suite's result. Any other is a failure to lower, load or run.
_OUTCOMES: dict[str, Outcome] = {
    "SUCCESS": "matches",
    "SUCCESS_UNDELEGATED": "falls-back",
    "SKIPPED": "not-run",
    "OUTPUT_MISMATCH_FAIL": "differs",
}


class SuiteCall(NamedTuple):
    """This names one of the models that a test of the suite gives to its runner."""

    file: str
    test: str
    place: int

    @property
    def name(self) -> str:
        return f"{self.file}.{self.test}.{self.place}"


class SuiteResult(Observation, frozen=True):
    """This is what came of one call on one runtime. The stage is the suite's own word for it."""

    #: Each call of the exported graph, by its overload, with the dtypes and shapes of its tensors.
    graph: tuple[tuple[str, str], ...] = ()
    #: What a delegate took, and what it left.
    delegated: tuple[str, ...] = ()
    undelegated: tuple[str, ...] = ()
    #: The reason that the runtime logged, since it raises only a number.
    logged: str = ""


def _models_of(file: str, test: str, flow: Any) -> list[tuple[tuple[Any, ...], dict[str, Any]]]:
    """Call a test, and return the arguments of each run that it asks for."""
    import torch

    asked = []
    runner = SimpleNamespace(_flow=flow, lower_and_run_model=lambda *args, **kwargs: asked.append((args, kwargs)))
    function = getattr(importlib.import_module(f"{_SUITE}.operators.{file}"), test)
    parameters = {each.args[0]: each.args[1][0] for each in getattr(function, "pytestmark", ())}
    torch.manual_seed(0)
    with suppress(unittest.SkipTest):
        function(runner, **parameters)
    return asked


def _flow(runtime: str) -> Any:
    module, name = _FLOWS[runtime]
    return getattr(importlib.import_module(f"{_SUITE}.flows.{module}"), name)


def suite_calls() -> list[list[SuiteCall]]:
    """List the calls of each file, shuffled, with one call of every test before the second of any."""
    found, flow = [], _flow("executorch-portable")
    for file in pkgutil.iter_modules(importlib.import_module(f"{_SUITE}.operators").__path__):
        module, shuffler = importlib.import_module(f"{_SUITE}.operators.{file.name}"), random.Random(file.name)
        tests = [name for name in sorted(vars(module)) if name.startswith("test_")]
        models = {test: _models_of(file.name, test, flow) for test in tests}
        calls = [[SuiteCall(file.name, test, place) for place in range(len(models[test]))] for test in tests]
        shuffled = _in_turns([shuffler.sample(each, len(each)) for each in shuffler.sample(calls, len(calls))])
        found.append([each for each in shuffled if _is_valid(*models[each.test][each.place][0])])
    return found


def _is_valid(model: Any, inputs: Any) -> bool:
    """Say whether a call runs in eager mode, which a few of the suite's do not."""
    with suppress(Exception):
        model(*inputs)
        return True
    return False


def _in_turns(lists: list[list[SuiteCall]]) -> list[SuiteCall]:
    return [each for each in chain.from_iterable(zip_longest(*lists)) if each]


def _graph_of(model: Any, inputs: Any) -> tuple[tuple[str, str], ...]:
    import torch

    def described(node: Any) -> str:
        value = node.meta.get("val")
        return f"{value.dtype}{list(value.shape)}".removeprefix("torch.") if torch.is_tensor(value) else node.name

    def arguments(node: Any) -> str:
        args, kwargs = torch.fx.map_arg((node.args, node.kwargs), described)
        return ", ".join([*map(str, args), *(f"{name}={value}" for name, value in kwargs.items())])

    with suppress(Exception):
        nodes = torch.export.export(model, inputs).graph.nodes
        return tuple((str(each.target), arguments(each)) for each in nodes if str(each.target).startswith("aten."))
    return ()


def _run(task: tuple[SuiteCall, str], guard: Guard) -> None:
    call, runtime = task
    flow, run_test = _flow(runtime), importlib.import_module(f"{_SUITE}.runner").run_test
    (model, inputs), options = _models_of(call.file, call.test, flow)[call.place]
    result = SuiteResult(graph=_graph_of(model, inputs))
    # The suite draws its seed from this.
    random.seed(0)
    try:
        with tempfile.TemporaryFile("w+", errors="replace") as log, guard.step("the test", _SECONDS):
            os.dup2(log.fileno(), 2)
            found = run_test(model, inputs, flow, call.test, call.test, call.place, None, **options)
            log.seek(0)
            logged = [each.strip() for each in log if "Check failed" in each or "Missing operator" in each]
        result = replace(
            result,
            outcome=_OUTCOMES.get(found.result.name, "raises"),
            message=root_error_text(found.error) if found.error else "",
            stage=found.result.name,
            delegated=tuple(sorted(found.delegated_op_counts or ())),
            undelegated=tuple(sorted(found.undelegated_op_counts or ())),
            logged="".join(logged[:1]) if found.error else "",
        )
    except LostStepError as lost:
        result = replace(result, outcome=lost.outcome, message=lost.detail)
    write_atomically(_path(call, runtime), msgspec.json.encode(result))


def _path(call: SuiteCall, runtime: str) -> Path:
    return _FOLDER / runtime / f"{call.name}.json"


def run_suite(most: int) -> None:
    logging.disable(logging.CRITICAL)
    files = suite_calls()
    sample = _in_turns([each[:most] for each in files])
    print(f"The suite has {sum(map(len, files))} valid calls, and we take {len(sample)}.", file=sys.stderr)
    # The suite skips what it believes that the portable kernels lack. We want to see whether they do.
    runner: Any = importlib.import_module(f"{_SUITE}.runner")
    runner.UNSUPPORTED_PORTABLE_OPS, runner._graph_has_unsupported_patterns = (), lambda program: False
    # The worker inherits the flows, so a new one after a crash need not import them.
    for runtime in _FLOWS:
        _flow(runtime)
    tasks = [(call, runtime) for call in sample for runtime in _FLOWS if not _path(call, runtime).exists()]
    run_isolated(_run, tasks, "running ExecuTorch's tests", cores=1)


def _stored(runtime: str) -> dict[str, SuiteResult]:
    paths = sorted((_FOLDER / runtime).glob("*.json"))
    return {each.stem: msgspec.json.decode(each.read_bytes(), type=SuiteResult) for each in paths}


def _expected(runtime: str, result: SuiteResult, portable: SuiteResult) -> Outcome:
    """Say what a result of the suite comes to in our words. ``portable`` is that of the same call with no delegate."""
    if result.outcome == "falls-back":
        # It does not run a program of which nothing is delegated.
        return "falls-back" if portable.outcome == "matches" else portable.plain_outcome
    is_partly_delegated = runtime == "xnnpack" and result.outcome == "matches" and result.undelegated
    return "falls-back" if is_partly_delegated else result.plain_outcome


def _tested_overload(name: str, result: SuiteResult) -> tuple[str, str]:
    """Return the call of the graph whose name is most like that of the test's file."""
    stem = name.partition(".")[0].removeprefix("test_")
    return max(result.graph, key=lambda each: SequenceMatcher(None, stem, each[0].split(".")[1]).ratio())


def disagreements(catalog: Catalog, runtime: str, tally: Counter[str]) -> Iterator[str]:
    """Yield each outcome of the suite that none of our calls has, and each typical call that no test bears out."""
    portable = _stored("executorch-portable")
    theirs: dict[str, dict[Outcome, str]] = defaultdict(dict)
    for name, result in _stored(runtime).items():
        if result.graph and (outcome := _expected(runtime, result, portable.get(name, result))) != "not-run":
            overload, arguments = _tested_overload(name, result)
            left = f"left: {', '.join(result.undelegated)}" if outcome != "matches" else ""
            said = " ".join(filter(None, (result.message, result.logged))) or left
            theirs[overload].setdefault(outcome, f"{name} ({arguments}) {said}".strip())
            tally["calls"] += 1
    for overload, outcomes in sorted(theirs.items()):
        results = [result for _, result in of_overload(catalog, overload).results(runtime)]
        ours = ["matches" if each.outcome == "runs" else each.plain_outcome for each in results]
        lines = [f"  the suite: {outcome}, in {example}" for outcome, example in outcomes.items()]
        if not ours:
            verdict = "we have no mark"
        elif ours[0] not in outcomes:
            verdict = "our typical call disagrees"
        elif not outcomes.keys() <= set(ours):
            verdict = "none of our calls shows an outcome"
        else:
            tally["overloads agree"] += 1
            continue
        tally[verdict] += 1
        lines += [f"  ours: {each} {results[ours.index(each)].message}" for each in dict.fromkeys(ours)]
        yield "\n".join([f"{overload} on {runtime}: {verdict}", *lines])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=4, help="how many to take from each file (default: %(default)s)")
    parser.add_argument("--only", choices=("run", "compare"), help="only run the tests, or compare those that have run")
    options = parser.parse_args()
    assert _ENVIRONMENT is not None
    if Installed.version("executorch") == _ENVIRONMENT.pins["executorch"] and options.only != "compare":
        run_suite(options.calls)
    elif options.only != "compare":
        command = [str(environments.installed(_ENVIRONMENT)), __file__, "--only", "run", "--calls", str(options.calls)]
        subprocess.run(command, check=True)
    if options.only == "run":
        return 0
    if not all(map(_stored, _FLOWS)):
        parser.error("no test has run yet, so leave out --only")
    facts = LiveFacts(PARTS, Project(), Store(Cache(_FOLDER / "facts")))
    catalog = Catalog(facts, additions_of(FEATURES), whole_site=True)
    tallies, status = {runtime: Counter[str]() for runtime in _FLOWS}, 0
    for runtime, tally in tallies.items():
        for each in disagreements(catalog, runtime, tally):
            print(each)
            status = 1
    for runtime, tally in tallies.items():
        print(f"{runtime}:", "; ".join(f"{label}: {count}" for label, count in tally.items()))
    return status


if __name__ == "__main__":
    raise SystemExit(main())
