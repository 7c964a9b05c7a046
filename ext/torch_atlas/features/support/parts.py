"""The parts that hold the calls to try, and each runtime's results."""

from collections.abc import Iterator

import msgspec

from torch_atlas.core.part import Names, Only, OtherParts, Part
from torch_atlas.features.api.parts import CALLS
from torch_atlas.features.api.records import RECORDED, Call, Observed
from torch_atlas.features.op_sets.resolving import overloads_for
from torch_atlas.features.operators.parts import OPERATORS
from torch_atlas.features.operators.speller import Speller
from torch_atlas.features.runtimes.known import RUNTIMES
from torch_atlas.features.runtimes.parts import DECLARED
from torch_atlas.features.support.foreign import checked_cases, checked_runs
from torch_atlas.features.support.records import CaseOrder, Cases, Runs, key_of

_EXTRACT = "torch_atlas.features.support.extract"
TRIED = tuple(name for name, each in RUNTIMES.items() if each.tried)


def worth_trying(observed: Observed) -> Iterator[Call]:
    """Not a call that differs only in its backward, or in strides, which no runtime takes."""
    for call in observed.calls:
        ordinary = observed.calls[0]
        differs_in_export = call.stages != ordinary.stages or any("=" in each for each in call.differs)
        if call is ordinary or (differs_in_export and not any("not contiguous" in each for each in call.differs)):
            yield call


def text_of(call: Call) -> Call:
    return Call(call.expression, call.inputs, call.module, call.lazy)


def _observed(parts: OtherParts, only: Only) -> list[Observed]:
    """``only`` may hold overloads too."""
    if only is None:
        return list(parts.get(CALLS).names.values())
    names = [name for name in only if name.startswith("torch.")]
    return [each for name, each in parts.get(CALLS, only=names).names.items() if name in names] if names else []


def _to_describe(parts: OtherParts, only: Only) -> str:
    """The Python calls, and the overloads that are core or declared, unless a Python call is just that overload."""
    observed = _observed(parts, only)
    calls = {key_of(call): text_of(call) for each in observed for call in worth_trying(each)}
    stood_for = {each.calls[0].operators(RECORDED) for each in observed if each.calls}
    overloads = [each for each in parts.get(OPERATORS).overloads if each.name.startswith("aten.")]
    speller = Speller([each.name for each in overloads])
    entries = (entry for runtime in TRIED for entry in parts.get(DECLARED, runtime).op_set.entries)
    declared = {name for entry in entries for name in overloads_for(entry, speller)}
    wanted = [
        each.name
        for each in overloads
        if (
            each.core or (each.name in declared and each.variant == "functional" and (each.name,) not in stood_for)
            if only is None
            else each.name in only and each.variant != "out"
        )
    ]
    return msgspec.json.encode(CaseOrder(calls, tuple(wanted))).decode()


CASES = Part(
    "cases",
    Cases,
    f"{_EXTRACT}.cases:extract",
    packages=CALLS.packages,
    recorded=True,
    needs=_to_describe,
    checked=checked_cases,
)


def _to_run(parts: OtherParts, only: Only) -> str:
    found = parts.get(CASES, only=only)
    if only is None:
        return msgspec.json.encode(found.cases).decode()
    observed = _observed(parts, only)
    keys = {key_of(call) for each in observed for call in each.calls} | {found.overloads.get(name) for name in only}
    keys |= {key for name in only for key in found.other_dtypes.get(name, {}).values()}
    return msgspec.json.encode({key: each for key, each in found.cases.items() if key in keys}).decode()


RUNS = Part(
    "runs",
    Runs,
    f"{_EXTRACT}.running:extract",
    Names("runtime", "", TRIED),
    recorded=True,
    needs=_to_run,
    requires=DECLARED.requires,
    checked=checked_runs,
)
