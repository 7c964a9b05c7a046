"""Defines the file of a report."""

from torch_atlas.core import limits
from torch_atlas.core.environment import Environment
from torch_atlas.core.record import Record
from torch_atlas.features.dtypes.device_records import DeviceRun
from torch_atlas.observe.observation import Observation
from torch_atlas.store.formats import StoredFormat


class Collected(Record, frozen=True):
    """This holds results alone, by the id of one of our own calls. So it has no code, and names no call itself."""

    #: The type of the device, or the name that the runner was given.
    name: str
    environment: Environment
    #: The recorded release whose calls were run. The torch that ran them may be another.
    calls_of: str
    #: One of these two is empty.
    on_device: dict[str, DeviceRun] = {}
    by_runner: dict[str, Observation] = {}

    @property
    def results(self) -> dict[str, Observation]:
        return {**self.on_device, **self.by_runner}


REPORT_FILE = StoredFormat(
    "torch-atlas-report", 1, Collected, "report", "torch-atlas collect -o FILE", most_bytes=limits.REPORT_BYTES
)
