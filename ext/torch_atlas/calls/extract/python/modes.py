"""Puts a module in eval mode wherever the mode changes its program, since that is how it is deployed."""

from collections.abc import Sequence
from dataclasses import replace

from torch_atlas.calls.call import EVAL_MODE, TRAINING_MODE
from torch_atlas.calls.extract.python.running import Ran, Runner
from torch_atlas.calls.extract.python.variants import CallVariant


def in_both_modes(calls: Sequence[CallVariant], runner: Runner) -> list[CallVariant]:
    """Return the calls as they are deployed, and then in training mode those that it changes.

    The typical call is tried in the other mode too, even where that changes nothing.
    """
    evaluating = [runner.run(replace(each.ran.form, evaluating=True)) or each.ran for each in calls]
    matters = [_mode_matters(each.ran, other, runner) for each, other in zip(calls, evaluating, strict=True)]
    deployed, training = [], []
    for each, other, does_matter in zip(calls, evaluating, matters, strict=True):
        deployed.append(each._replace(ran=other) if does_matter or matters[0] else each)
        training += [CallVariant(each.ran, (*each.differs, TRAINING_MODE))] if does_matter else []
    other_mode = training.pop(0) if matters[0] else CallVariant(evaluating[0], (EVAL_MODE,))
    return [deployed[0], other_mode, *deployed[1:], *training]


def _mode_matters(training: Ran, evaluating: Ran, runner: Runner) -> bool:
    return runner.functions_called(training.call) != runner.functions_called(evaluating.call)
