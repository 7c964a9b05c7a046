"""Leaves out the calls of a snapshot that we would not write. See ``core/foreign_code.py``."""

import keyword
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from torch_atlas.core.foreign_code import NOT_OURS, Vocabulary
from torch_atlas.features.api.records import Call, Calls, Observed


def vocabulary_of(calls: Iterable[Call]) -> Vocabulary:
    return Vocabulary(code for call in calls for code in (call.text, call.module, *call.inputs.values()))


def is_ours(call: Call, vocabulary: Vocabulary) -> bool:
    """Say whether the call is safe in each way in which a script puts its pieces together."""
    made = [*call.inputs.values(), *filter(None, [call.module])]
    return (
        all(name.isascii() and name.isidentifier() and not keyword.iskeyword(name) for name in call.inputs)
        and all(map(vocabulary.has_expression, made))
        and (not call.module or call.expression.startswith("("))
        and vocabulary.has_expression(call.text, call.inputs)
    )


def checked_calls(calls: Calls, recordings: Sequence[Calls]) -> Calls:
    vocabulary = vocabulary_of(call for each in recordings for seen in each.names.values() for call in seen.calls)

    def checked(observed: Observed) -> Observed:
        # The other calls are described by how they differ from the first.
        if observed.calls and not is_ours(observed.calls[0], vocabulary):
            return Observed(reason=NOT_OURS)
        return replace(observed, calls=tuple(call for call in observed.calls if is_ours(call, vocabulary)))

    return Calls({name: checked(observed) for name, observed in calls.names.items()})
