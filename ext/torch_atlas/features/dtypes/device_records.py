"""Holds what a device did with a call, and the request with which the worker finds that out."""

from torch_atlas.calls.call import Call, Choice
from torch_atlas.core.part import Part
from torch_atlas.core.record import Record
from torch_atlas.features.dtypes.records import DtypeResult
from torch_atlas.observe.observation import Observation
from torch_atlas.observe.report import Survey

#: The name of the probe.
ON_DEVICE = "device"
#: The stage of a dtype whose tensors cannot be put on the device at all, which is no fault of the call.
TRANSFER = "transfer"
#: The stage of a failure that the CPU has too, and that so is no news about the device.
AS_ON_CPU = "as on the CPU"
#: The stage of a failure in a mode, if the call itself got through.
IN_BACKWARD = "backward"


class DeviceRun(Observation, frozen=True):
    """This is what came of one call on a device. If it was not run, the message says why."""

    results: tuple[DtypeResult, ...] = ()
    #: These are of the call's usual dtype. Each is None where the device has no such mode, or the call fails anyway.
    autocast: DtypeResult | None = None
    deterministic: Observation | None = None
    #: The call ``raises`` where waiting for the device is forbidden, and where a CUDA graph cannot hold it.
    without_waiting: Observation | None = None
    in_graph: Observation | None = None

    @property
    def modes(self) -> tuple[Observation | None, ...]:
        return self.autocast, self.deterministic, self.without_waiting, self.in_graph

    @property
    def by_dtype(self) -> dict[str, DtypeResult]:
        return {dtype: each for each in self.results for dtype in each.dtypes}


class DeviceRuns(Survey[Choice, DeviceRun], frozen=True):
    #: The type of the device, what it calls itself, and the versions of its libraries.
    device: str = ""
    hardware: str = ""
    versions: dict[str, str] = {}


class DeviceCall(Record, frozen=True):
    call: Call
    #: The overloads that export records for it.
    overloads: tuple[str, ...] = ()
    #: Its results are random or unspecified; or all but the first are saved for a backward, as each device sees fit.
    is_random: bool = False
    has_one_result: bool = False


class DeviceRequest(Record, frozen=True):
    device: str
    calls: tuple[DeviceCall, ...]


DEVICE_RUNS = Part("device", DeviceRuns, "torch_atlas.features.dtypes.extract.on_device:extract")
