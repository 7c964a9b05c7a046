"""Leaves out the calls of a snapshot that we would not write. See ``core/foreign_code.py``."""

import keyword
from collections.abc import Iterable, Sequence
from typing import TypeVar

from msgspec.structs import replace

from torch_atlas.calls.call import Call
from torch_atlas.core.foreign_code import NOT_OURS, Vocabulary, known_or_commented_out
from torch_atlas.observe.report import AnySurvey

S = TypeVar("S", bound=AnySurvey)


def vocabulary_of(calls: Iterable[Call]) -> Vocabulary:
    return Vocabulary(
        code
        for call in calls
        for code in (call.expression, call.preamble, *call.members.values(), *call.inputs.values(), *call.setup)
    )


def is_ours(call: Call, vocabulary: Vocabulary) -> bool:
    """Say whether the call is safe in each way in which a script puts its pieces together."""
    names = [*call.inputs, *call.members]
    made = [*call.inputs.values(), *call.members.values(), *filter(None, [call.context])]
    return (
        all(name.isascii() and name.isidentifier() and not keyword.iskeyword(name) for name in names)
        and all(map(vocabulary.has_expression, made))
        and all(vocabulary.checked(each) == each for each in (call.preamble, *call.setup))
        and vocabulary.has_expression(call.expression, call.inputs)
    )


def checked_calls(survey: S, recordings: Sequence[S]) -> S:
    """Return the survey without the written calls that we would not write, and with unknown code commented out."""
    vocabulary = vocabulary_of(call for one in recordings for each in one.targets.values() for call in each.calls)
    targets = {}
    for name, choice in survey.targets.items():
        kept = tuple(call for call in choice.calls if is_ours(call, vocabulary))
        # The other calls are described by how they differ from the first.
        has_typical = kept[:1] == choice.calls[:1]
        targets[name] = replace(choice, calls=kept) if has_typical else replace(choice, calls=(), reason=NOT_OURS)
    known = {code for one in recordings for code in one.code.values()}
    code = {name: known_or_commented_out(each, known) for name, each in survey.code.items()}
    return replace(survey, targets=targets, code=code)
