"""Chooses the one call with which each overload and Python name is tried on a device."""

from functools import cache

from torch_atlas.calls.call import Call
from torch_atlas.core.names import operator_of
from torch_atlas.document.elements import Target
from torch_atlas.features.dtypes.device_records import DeviceCall
from torch_atlas.features.dtypes.records import PYTHON_DTYPES
from torch_atlas.features.python_api.callers import letters
from torch_atlas.features.python_api.index import CALLS
from torch_atlas.features.python_api.records import RECORDED
from torch_atlas.features.runtimes.parts import CASES
from torch_atlas.features.runtimes.records import cast_to
from torch_atlas.store.recorded import shipped_record


@cache
def typical_calls(release: str) -> dict[Target, DeviceCall]:
    """Give each Python name the call that its dtypes are from, and each overload the first that runtimes get.

    An overload that has none takes that of a Python name which is just this overload.
    """
    cases, python, dtypes = (shipped_record(part, torch=release) for part in (CASES, CALLS, PYTHON_DTYPES))
    found: dict[Target, DeviceCall] = {}
    for name, choice in dtypes.targets.items():
        for call in choice.calls[:1]:
            recorded = (each.operators(RECORDED) for each in python.of(name).calls if each.call.id == call.id)
            deployment, overloads = cases.deployment(call), next(recorded, None) or ()
            found[Target("api", name)] = DeviceCall(call, overloads, deployment.random, deployment.returns == "first")
    for each in sorted((each for each in found.values() if len(each.overloads) == 1), key=_distance):
        found.setdefault(Target("op", each.overloads[0]), each)
    for name in (each for each in cases.targets if each.startswith("aten.")):
        # Models may use it on positions alone. Our call in float32 then follows theirs.
        calls = ((call, cases.deployment(call)) for call in cases.calls_of(name) if _follows_its_data(call))
        for call, deployment in sorted(calls, key=lambda pair: any(step.dtype for step in pair[1].steps))[:1]:
            found[Target("op", name)] = DeviceCall(call, (name,), deployment.random, deployment.returns == "first")
    return found


def _distance(each: DeviceCall) -> tuple[bool, bool, str]:
    name = each.call.target
    return letters(name) != letters(operator_of(each.overloads[0])), name.startswith("torch.Tensor."), name


def _follows_its_data(call: Call) -> bool:
    """Leave out our casts, and a call that computes in a dtype of its own whatever it is given."""
    return not cast_to(call) and not (call.inputs and "dtype=" in call.expression)
