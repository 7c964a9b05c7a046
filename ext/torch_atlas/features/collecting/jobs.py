"""Says what the worker is asked for a device and for a runner. The calls always come from a recorded release."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

import msgspec

from torch_atlas.calls.call import Call
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.names import operator_of, unknown_name
from torch_atlas.core.part import Only, Part
from torch_atlas.core.project import Project, is_import_string
from torch_atlas.core.spellings import rewritten
from torch_atlas.features.devices.calls import typical_calls
from torch_atlas.features.dtypes.device_records import DEVICE_RUNS, ON_DEVICE, DeviceRequest
from torch_atlas.features.reports.checking import NAME, NAME_RULE
from torch_atlas.features.runtimes.parts import RUNNER_RUNS, run_requests
from torch_atlas.features.runtimes.records import RUN, RunnerRequest, RunRequest
from torch_atlas.store.recorded import shipped_record

R = TypeVar("R")


class CollectJob(NamedTuple):
    part: Part[Any]
    probe: str
    #: That of its report.
    name: str
    #: The device or the function, as the user wrote it.
    subject: str
    options: str
    #: By id.
    calls: dict[str, Call]


class _Recorded:
    """Gives the parts of one recorded release, whatever torch is installed."""

    project = Project()

    def __init__(self, release: str) -> None:
        self._release = release

    def names(self, part: Part[Any]) -> tuple[str, ...]:
        return part.names.builtin if part.names else ("",)

    def get(self, part: Part[R], name: str = "", only: Only = None) -> R:
        record: R = shipped_record(part, name, self._release)
        return record


def device_job(device: str, release: str, only: Sequence[str]) -> CollectJob:
    if not NAME.fullmatch(name := device.partition(":")[0].lower()):
        raise AtlasError(f"--device: {device!r} is not the name of a device. Write it as torch does, such as cuda:0.")
    calls = {each.call.id: each for each in typical_calls(release).values()}
    chosen = _chosen(calls.values(), lambda each: _spellings(each.call, each.overloads), only)
    options = msgspec.json.encode(DeviceRequest(device.lower(), tuple(chosen))).decode()
    return CollectJob(DEVICE_RUNS, ON_DEVICE, name, device, options, {each.call.id: each.call for each in chosen})


def runner_job(argument: str, release: str, only: Sequence[str], jobs: int) -> CollectJob:
    name, _, target = argument.partition("=")
    if not (NAME.fullmatch(name) and is_import_string(target)):
        raise AtlasError(f"Write --runner as NAME=package.module:function. NAME is {NAME_RULE}.")

    def spellings(order: RunRequest) -> set[str]:
        overloads = [each.overload for each in order.deployment.steps]
        return {spelling for call in order.calls for spelling in _spellings(call, overloads)}

    orders = _chosen(run_requests(_Recorded(release), None), spellings, only)
    options = msgspec.json.encode(RunnerRequest(target, orders, jobs)).decode()
    return CollectJob(
        RUNNER_RUNS, RUN, name, target, options, {call.id: call for each in orders for call in each.calls}
    )


def _spellings(call: Call, overloads: Sequence[str]) -> set[str]:
    """Return the names that choose a call: its own, and those of the one overload that it may be."""
    names = {call.target, *overloads[: len(overloads) == 1]}
    names |= {operator_of(each) for each in names if not each.startswith("torch.")}
    return names | {each.removeprefix("torch.") for each in names} | {each.removeprefix("aten.") for each in names}


def _chosen(every: Iterable[R], spellings: Callable[[R], Collection[str]], only: Sequence[str]) -> list[R]:
    spelled, wanted = [(each, spellings(each)) for each in every], set(map(rewritten, only))
    known = {name for _, names in spelled for name in names}
    if strangers := sorted(wanted - known):
        raise unknown_name("overload, operator or Python name with a call to collect", strangers[0], known)
    return [each for each, names in spelled if not (wanted and wanted.isdisjoint(names))]
