"""Finds the first call of a model that shows its fault on a runtime, and writes a small script for it."""

import re
from collections.abc import Sequence
from typing import Any

import torch

from torch_atlas.features.models.extract.attempts import Attempt, FrontEndRunner
from torch_atlas.features.models.extract.excerpts import Excerpt, Replay, made_up
from torch_atlas.features.models.extract.targets import LoadedModel
from torch_atlas.features.models.records import Culprit, ModelRun
from torch_atlas.features.runtimes import scripts
from torch_atlas.observe.extract.causes import submodule_in, users_line_in
from torch_atlas.observe.extract.steps import step_of
from torch_atlas.observe.extract.trial import Trial
from torch_atlas.observe.observation import Observation
from torch_atlas.worker import patches

_MOST_ATTEMPTS, _MOST_SUSPECTS = 40, 4
#: The most elements of a tensor that a script writes out: at first, and if random ones do not show the fault.
_LITERALS = 24, 600
#: Numbers and quoted names differ between a model and an excerpt of it.
_PARTICULAR = re.compile(r"\d+|'[^']*'?")
_GIST_LENGTH = 45


def gist_of(run: Observation) -> str:
    """Return a text that is equal for two failures of one kind."""
    return run.outcome if run.outcome == "differs" else _PARTICULAR.sub("", run.message)[:_GIST_LENGTH]


def _word(name: str) -> str:
    """Return what ``aten.add_.Tensor`` and ``add.Tensor`` have in common."""
    return name.split(".")[-2 if "." in name else 0].strip("_")


class Narrowing:
    def __init__(self, runner: FrontEndRunner, replay: Replay, failed: Attempt, what: str) -> None:
        self._runner, self._replay, self._failed, self._what = runner, replay, failed, what
        self._attempts = 0

    def culprit(self, runners: dict[str, str], own_module: str) -> Culprit | None:
        """Try the calls that the error points at, then all of them, and then each with the calls that feed it."""
        calls = self._replay.distinct_calls()
        at_node, named = self._suspects(calls)
        suspects = list(dict.fromkeys([*at_node, *named]))[:_MOST_SUSPECTS]
        searches = [*(([each], 0) for each in suspects), (calls, 0), *(([each], 2) for each in suspects[:2])]
        for nodes, depth in (*searches, *[(calls, 1)] * (not suspects)):
            if found := self._first(nodes, depth):
                node, run = found
                script = self._script(Excerpt(self._replay, [node], depth), runners, own_module)
                result = Observation(run.outcome, run.message)
                return _culprit(node, shown="fed" if depth else "alone", result=result, script=script)
        return _culprit(at_node[0], shown="names") if at_node else None

    def _suspects(self, calls: Sequence[Any]) -> tuple[list[Any], list[Any]]:
        """Return the calls at which the runtime raised, and those whose operator its message names."""
        words = {each.strip("_").lower() for each in re.findall(r"\w+", self._failed.run.message)}
        named = [each for each in calls if _word(str(each.target)).lower() in words - {"to", "type"}]
        if not self._failed.node:
            return [], named
        line, submodule, name = self._failed.node
        # The module may have been in a wrapper.
        paths = submodule, submodule.removeprefix("model").removeprefix(".")
        nodes = (each for each in self._replay.values if isinstance(each.target, torch._ops.OpOverload))
        here = [each for each in nodes if submodule_in(each.meta) in paths and users_line_in(each.meta) == line]
        alike = [each for each in here if _word(str(each.target)) == _word(name)]
        # The node may be what a call was decomposed into. Then the line has to settle it.
        return alike or here[-1:] * bool(line), named

    def _first(self, nodes: Sequence[Any], depth: int) -> tuple[Any, ModelRun] | None:
        if self._attempts >= _MOST_ATTEMPTS or not nodes:
            return None
        run = self._try(Excerpt(self._replay, nodes, depth))
        if len(nodes) == 1:
            return (nodes[0], run) if self._is_alike(run) else None
        # An error of another kind may hide the fault, and a wrong value cannot hide an error.
        if not (self._is_alike(run) or run.plain_outcome in ("raises", "not-run")):
            return None
        return self._first(nodes[: len(nodes) // 2], depth) or self._first(nodes[len(nodes) // 2 :], depth)

    def _is_alike(self, run: ModelRun) -> bool:
        return run.fails and gist_of(run) == gist_of(self._failed.run)

    def _try(self, excerpt: Excerpt, most_literals: int | None = None) -> ModelRun:
        def written(name: str, tensor: Any) -> str:
            return f"tensors[{name!r}]" if most_literals is None else made_up(tensor, most_literals)

        def make() -> LoadedModel:
            patches.apply(patches.FOR_EXPORT)
            trial = Trial(torch=torch, __name__=__name__, tensors=excerpt.tensors)
            trial.execute(scripts.setup(excerpt.call(written), excerpt.deployment))
            return LoadedModel(trial.variables["model"], trial.variables["inputs"])

        self._attempts += 1
        return self._runner.attempt(make, self._what).run

    def _script(self, excerpt: Excerpt, runners: dict[str, str], own_module: str) -> str:
        most = next((each for each in _LITERALS if self._is_alike(self._try(excerpt, each))), None)
        if most is None:
            return ""
        call = excerpt.call(lambda _, tensor: made_up(tensor, most), own_module)
        return scripts.script(call, excerpt.deployment, runners).code


def _culprit(node: Any, **more: Any) -> Culprit:
    return Culprit(step_of(node), users_line_in(node.meta), submodule_in(node.meta), **more)
