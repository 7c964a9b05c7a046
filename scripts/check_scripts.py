"""Run scripts of the runtimes' pages, drawn at random, and see whether each gives the result that its page shows.

A script runs as it is published, in a fork of a process that has loaded nothing of ours.
"""

import argparse
import json
import random
import subprocess
import sys
from collections.abc import Iterator
from typing import NamedTuple

import environments
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.grouping import by_key
from torch_atlas.core.project import Project
from torch_atlas.feature_list import PARTS
from torch_atlas.features.python_api.index import CALLS
from torch_atlas.features.runtimes.front_ends import runner_name
from torch_atlas.features.runtimes.parts import CASES, TRIED
from torch_atlas.features.runtimes.phrases import has_script
from torch_atlas.features.runtimes.records import RUN, RUNTIMES
from torch_atlas.features.runtimes.runners import FRONT_ENDS
from torch_atlas.features.runtimes.subjects import of_block, of_name, of_overload
from torch_atlas.features.runtimes.written import BLOCKS
from torch_atlas.store.cache import Cache
from torch_atlas.store.live import LiveFacts
from torch_atlas.store.store import Store

_RUNNING = """
import contextlib, gc, io, json, os, sys, traceback
import torch
opening, scripts = json.load(sys.stdin)
exec(opening, {})
gc.freeze()
for argument, script in scripts:
    if not (child := os.fork()):
        sys.argv[1:], printed, variables = [argument], io.StringIO(), {"__name__": "__main__"}
        try:
            with contextlib.redirect_stdout(printed):
                exec(compile(script, "script.py", "exec"), variables)
        except Exception:
            os._exit(2 if "results" in variables else 3)
        os._exit(any(each in printed.getvalue() for each in ("Not delegated:", "Eager kernels:")))
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    print({0: "passes", 1: "falls-back", 2: "differs"}.get(status, "raises"), flush=True)
"""


class Published(NamedTuple):
    runtime: str
    #: It chooses the runtime and its front end.
    argument: str
    call: str
    script: str
    outcome: str


def published(catalog: Catalog) -> Iterator[Published]:
    """Yield each script once for every front end whose result its page gives."""
    subjects = [of_name(catalog, name) for name in catalog.facts.get(CALLS).targets]
    subjects += [
        (of_block if name in BLOCKS else of_overload)(catalog, name) for name in catalog.facts.get(CASES).targets
    ]
    for subject in subjects:
        for case in (each for each in subject.all_cases if has_script(each) and each.owner == subject.target):
            code = subject.script(case).code
            for runtime, results in case.front_ends.items():
                for probe, result in results.items():
                    outcome = "passes" if result.outcome in ("matches", "runs", "converts") else result.plain_outcome
                    if outcome != "not-run":
                        yield Published(runtime, runner_name(runtime, probe), case.call.text, code, outcome)


def outcomes(runtime: str, drawn: list[Published]) -> list[str]:
    environment = RUNTIMES[runtime].environment
    python = environments.installed(environment) if environment else sys.executable
    order = json.dumps([FRONT_ENDS[runtime][RUN].source, [(each.argument, each.script) for each in drawn]])
    done = subprocess.run([python, "-c", _RUNNING], input=order, capture_output=True, text=True, check=True)
    return [line for line in done.stdout.splitlines() if line in ("passes", "falls-back", "differs", "raises")]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--each", type=int, default=40, help="how many scripts to run on each runtime")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    catalog = Catalog(LiveFacts(PARTS, Project(), Store(Cache(None))), whole_site=True)
    scripts, wrong = by_key((each.runtime, each) for each in published(catalog)), 0
    for runtime in TRIED:
        drawn = random.Random(options.seed).sample(scripts[runtime], options.each)
        others = [pair for pair in zip(drawn, outcomes(runtime, drawn), strict=True) if pair[0].outcome != pair[1]]
        for each, outcome in others:
            print(f"{each.argument}: {each.call} {outcome}, and its page says {each.outcome}.")
        failing = sum(each.outcome != "passes" for each in drawn)
        print(f"{runtime}: {len(drawn) - len(others)} of {len(drawn)} agree; {failing} are no pass.", flush=True)
        wrong += len(others)
    return 1 if wrong else 0


if __name__ == "__main__":
    raise SystemExit(main())
