"""Really try the architectures on a runtime, or export them all, and store the results in ``recorded``.

Results are written as they come, so a run that is stopped goes on where it was.
"""

import argparse
import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

import environments
from torch_atlas.calls.architectures import real_architectures
from torch_atlas.core.environment import version_of
from torch_atlas.core.files import write_atomically
from torch_atlas.core.project import Project
from torch_atlas.features.models.exporting import examine
from torch_atlas.features.models.records import ExaminedModel, ModelRequest, ModelRun
from torch_atlas.features.models.shipped import CALLS_FILE, MODEL_RUNS, ModelRuns, Readings, readings
from torch_atlas.features.runtimes.parts import RUNS
from torch_atlas.features.runtimes.records import RUN, RUNTIMES
from torch_atlas.observe.report import Report
from torch_atlas.store.formats import StoredPart
from torch_atlas.store.installed import Installed
from torch_atlas.store.recorded import recorded_files, recording_of, store_recording

_CALLS = "calls"
#: How many architectures each runtime gets, from the best known on.
_MOST = {_CALLS: 1000, "onnx": 130, "xnnpack": 44, "executorch-portable": 8, "openvino": 67, "coreml": 48}
_AT_A_TIME = 24
_RELEASE = version_of(Installed.version("torch"))
_LIBRARIES = ("transformers", "timm")
_NAMES = [each.name for each in real_architectures().architectures]


def target_of(name: str) -> str:
    return name.replace("nn:", "architectures.written:") if name.startswith("nn:") else name


def _examined(names: Sequence[str], runtimes: tuple[str, ...]) -> Iterator[dict[str, ExaminedModel]]:
    for start in range(0, len(names), _AT_A_TIME):
        some = names[start : start + _AT_A_TIME]
        order = ModelRequest(list(map(target_of, some)), runtimes, reads=not runtimes, lists=False)
        found = examine(order, Project())
        yield {name: found[target_of(name)] for name in some}
        print(f"{' '.join(runtimes) or _CALLS}: {start + len(some)} of {len(names)}", flush=True)


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _by_name(values: Mapping[str, object]) -> str:
    """Write a line for each architecture, so that a diff can be read."""
    return "{" + ",".join(f"\n{_json(name)}:{_json(values[name])}" for name in _NAMES if name in values) + "}"


def record_calls(names: Sequence[str], again: bool) -> None:
    stored = readings() if CALLS_FILE.exists() else Readings()
    models = {name: stored.examined(name) for name in stored.models}
    for found in _examined([each for each in names if again or each not in models], ()):
        models |= found
        every = (step for name in _NAMES if name in models for step in models[name].steps or ())
        places = {step: place for place, step in enumerate(dict.fromkeys(every))}
        pairs = {
            name: (replace(each, steps=None, lines={}, versions={}), [places[step] for step in each.steps or ()])
            for name, each in models.items()
        }
        versions = {name: Installed.version(name) for name in ("torch", *_LIBRARIES)}
        steps = ",".join(f"\n{_json(each)}" for each in places)
        text = f'{{"versions":{_json(versions)},\n"steps":[{steps}],\n"models":{_by_name(pairs)}}}\n'
        write_atomically(CALLS_FILE, text.encode())


def _without_source(run: ModelRun) -> ModelRun:
    """Keep the file and the number of a line, and leave its code to the library."""
    return replace(run, culprit=run.culprit and replace(run.culprit, line=run.culprit.line.partition(": ")[0]))


def record_runs(runtime: str, names: Sequence[str], again: bool) -> None:
    stored = recording_of(MODEL_RUNS, runtime, _RELEASE)
    runs = dict(stored.record.by_name) if stored else {}
    environment = replace(Installed().provenance((*_LIBRARIES, *RUNTIMES[runtime].packages)), recorded=True)
    for found in _examined([each for each in names if again or each not in runs], (runtime,)):
        runs |= {name: _without_source(each.runs[runtime]) for name, each in found.items() if each.runs}
        report = Report(environment, {RUN: {name: runs[name] for name in _NAMES if name in runs}})
        store_recording(StoredPart(MODEL_RUNS, runtime, ModelRuns(reports=(report,)), environment), _RELEASE)


def _is_due(what: str) -> bool:
    """A runtime gets the architectures with each release with which it got the calls. Their own calls are read once."""
    if what == _CALLS:
        return not CALLS_FILE.exists() or version_of(readings().versions["torch"]) == _RELEASE
    return _RELEASE in recorded_files(RUNS, what)


def _python_with_libraries(runtime: str) -> tuple[Path, dict[str, str]]:
    """Return the Python of a runtime's environment, and the variables with which it also finds the libraries."""
    python = environments.installed(environments.LIBRARIES)
    folders = [str(Path(__file__).parents[1]), str(environments.packages_of(environments.LIBRARIES))]
    if runtime in RUNTIMES and (own := RUNTIMES[runtime].environment):
        python = environments.installed(own)
    return python, os.environ | {"PYTHONPATH": os.pathsep.join([*filter(None, [os.getenv("PYTHONPATH")]), *folders])}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", nargs="?", choices=_MOST, help="only this runtime, or only the calls")
    parser.add_argument("names", nargs="*", metavar="NAME", help="only these architectures")
    parser.add_argument("--again", action="store_true", help="also those that are recorded")
    parser.add_argument("--here", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if strangers := set(options.names).difference(_NAMES):
        parser.error(f"{', '.join(sorted(strangers))}: list it in listed.py, and run `make architectures` first")
    for what in [options.what] if options.what else filter(_is_due, _MOST):
        names = options.names or _NAMES[: _MOST[what]]
        if not options.here:
            python, variables = _python_with_libraries(what)
            command = [what, *options.names, *["--again"] * options.again, "--here"]
            subprocess.run([python, "-m", __spec__.name, *command], env=variables, check=True)
        elif what == _CALLS:
            record_calls(names, options.again)
        else:
            record_runs(what, names, options.again)


if __name__ == "__main__":
    main()
