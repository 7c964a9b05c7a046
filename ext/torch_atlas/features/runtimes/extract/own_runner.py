"""Puts each call through a function of the user's, as the runtimes get it."""

import functools
import os
import sys
from importlib import metadata

import msgspec

from torch_atlas.calls.call import Call
from torch_atlas.core import limits
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.events import Request
from torch_atlas.features.runtimes.extract.harness import Harness
from torch_atlas.features.runtimes.records import RUN, Deployment, RunnerRequest, RunnerRuns
from torch_atlas.features.runtimes.runners import OWN_RUNNER, RUNNER_VARIABLE
from torch_atlas.observe.extract.notebook import Notebook
from torch_atlas.observe.observation import Observation
from torch_atlas.worker import user_code
from torch_atlas.worker.isolation import Guard, LostStepError, run_isolated

#: A function that fails on all of these is not set up, and its failures would say nothing of any operator.
_SIMPLEST = [Call("", {}, each, {"x": "torch.randn(2, 3)"}) for each in ("x + x", "torch.relu(x)", "x.clone()")]
_SETTING = "--runner"


def extract(request: Request) -> RunnerRuns:
    order = msgspec.json.decode(request.options, type=RunnerRequest)
    os.environ[RUNNER_VARIABLE] = order.target
    deployments = {call.id: each.deployment for each in order.orders for call in each.calls}
    harness = Harness(OWN_RUNNER, deployments | {call.id: Deployment() for call in _SIMPLEST})

    # Only forks import the user's code, since a driver that it starts would not survive a fork.
    @functools.cache
    def load() -> None:
        for module in request.project.imports:
            user_code.import_module(module, "--import")
        if not callable(user_code.find(order.target, _SETTING)):
            raise AtlasError(f"{_SETTING}: {order.target} is no function. Name one that takes a module and its inputs.")

    def observed(calls: list[Call], guard: Guard) -> list[Observation]:
        with guard.step("importing the runner", limits.USER_CODE_SECONDS):
            load()
        return harness.observe(calls, guard)

    def tried(task: None, guard: Guard) -> dict[str, str] | str:
        """Return the versions of the runner's packages, or else why it cannot be used."""
        before, found = set(sys.modules), list[Observation]()
        try:
            for call in _SIMPLEST:
                if (found := observed([call], guard))[0].outcome in ("matches", "converts"):
                    return _versions({name.partition(".")[0] for name in sys.modules.keys() - before})
        except LostStepError as lost:
            return f"{_SETTING}: importing {order.target} {lost.outcome}: {lost}."
        except AtlasError as error:
            return str(error)
        return (
            f"{_SETTING}: {order.target} fails on the simplest models, such as x + x. {found[0].message.rstrip('.')}. "
            "It has to take a module and a tuple of inputs, and return the outputs."
        )

    [versions] = run_isolated(tried, [None], "trying the runner", memory="free")
    if not isinstance(versions, dict):
        raise AtlasError(str(versions))
    notebook = Notebook(request, RunnerRuns, order.jobs)
    # It may trace, and so tell apart calls that export alike.
    apart = list({call.id: [call] for each in order.orders for call in each.calls}.values())
    notebook.observe(RUN, apart, Observation, observed, "running calls")
    return notebook.survey(versions=versions)


def _versions(modules: set[str]) -> dict[str, str]:
    owners = metadata.packages_distributions()
    names = sorted({name for module in modules for name in owners.get(module, ())} - {"torch"})
    return {name: metadata.version(name) for name in names[: limits.REPORT_PACKAGES // 2]}
