"""Keeps a snapshot's code out of the runtimes' scripts, unless we would write it. See ``core/foreign_code.py``."""

from collections.abc import Sequence

from msgspec.structs import replace

from torch_atlas.core.foreign_code import NOT_OURS, known_or_commented_out
from torch_atlas.features.api.foreign import is_ours, vocabulary_of
from torch_atlas.features.support.records import Cases, Runs


def checked_cases(found: Cases, recordings: Sequence[Cases]) -> Cases:
    vocabulary = vocabulary_of(case.call for each in recordings for case in each.cases.values())
    kept = {key: case for key, case in found.cases.items() if is_ours(case.call, vocabulary)}
    other_dtypes = {
        name: {dtype: key for dtype, key in keys.items() if key in kept} for name, keys in found.other_dtypes.items()
    }
    reasons = found.reasons | {key: NOT_OURS for key in found.cases if key not in kept}
    return replace(found, cases=kept, other_dtypes=other_dtypes, reasons=reasons)


def checked_runs(runs: Runs, recordings: Sequence[Runs]) -> Runs:
    return replace(runs, runner=known_or_commented_out(runs.runner, {each.runner for each in recordings}))
