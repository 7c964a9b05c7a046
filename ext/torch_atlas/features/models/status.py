"""Decides the exit status of ``model``, and says what a check that passes has left open."""

import argparse
from collections.abc import Iterator, Sequence

from torch_atlas.document.plain import plain
from torch_atlas.features.models.outlooks import Outlook
from torch_atlas.features.models.phrases import verdict_text
from torch_atlas.features.models.records import ExaminedModel
from torch_atlas.features.models.report import lacking_dtypes, missing
from torch_atlas.features.models.verdicts import Examined, Outlooks
from torch_atlas.features.op_sets.resolving import Resolved
from torch_atlas.features.runtimes.records import RUNTIMES
from torch_atlas.terminal import output


def is_bad_input(model: ExaminedModel, has_verdicts: bool) -> bool:
    """Say whether an error leaves nothing to report. A table that raises on a model still leaves its verdicts."""
    return bool(model.error) and not model.runs and not (has_verdicts and model.steps)


def status_of(options: argparse.Namespace, models: Examined, outlooks: Outlooks, op_set: Resolved | None) -> int:
    """Return the exit status. ``op_set`` is given where its list decides, besides the verdicts."""
    if failed := [target for target, each in models.items() if each.error]:
        return 2 if any(is_bad_input(models[each], bool(outlooks[each])) for each in failed) else 1
    # With no op set, only the runtimes that really got the model are checked.
    checked = {
        target: [each for each in found if options.op_set or each.model.runs.get(each.runtime)]
        for target, found in outlooks.items()
    }
    for target, model in models.items():
        if model.refusal and not (checked[target] and all(each.verdict == "works" for each in checked[target])):
            return 1
    if not options.check:
        return 0
    listed = [each.exported for each in models.values() if each.exported]
    if op_set and any(missing(each, op_set) or lacking_dtypes(each, op_set) for each in listed):
        return 1
    every = [each for found in checked.values() for each in found]
    if any(each.verdict == "fails" or (each.verdict == "unknown" and each.lacking) for each in every):
        return 1
    for target, model in models.items():
        if doubts := list(_doubts(model, checked[target], options)):
            output.note(f"The check passes, but does not settle all of {target}: {' '.join(doubts)}")
    return 0


def _doubts(model: ExaminedModel, outlooks: Sequence[Outlook], options: argparse.Namespace) -> Iterator[str]:
    """Yield what a check that passes has left open."""
    yield from (f"{each.runtime}: {plain(verdict_text(each))}" for each in outlooks if each.verdict == "unknown")
    if options.runs and not model.runs:
        yield "It has no weights, so no runtime was given it."
    training = model.exported and model.exported.training
    if training and options.op_set in RUNTIMES:
        yield f"No training step was tried on {options.op_set}, so only its registry counts."
    if training and training.is_given:
        yield "An exported program has lost the backward of any hook or autograd.Function."
