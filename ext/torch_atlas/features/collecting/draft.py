"""Keeps the results of a run beside its report until that is whole, so that a run which is stopped goes on."""

import functools
import time
from pathlib import Path

import msgspec
from msgspec.structs import replace

from torch_atlas.core import limits
from torch_atlas.core.digests import digest
from torch_atlas.core.environment import Environment
from torch_atlas.core.events import Noted
from torch_atlas.core.privacy import anonymous, with_texts_changed
from torch_atlas.document.visible import cut
from torch_atlas.features.collecting.jobs import CollectJob
from torch_atlas.features.dtypes.device_records import ON_DEVICE, DeviceRun
from torch_atlas.features.reports.records import REPORT_FILE, Collected
from torch_atlas.observe.observation import Observation

_SECONDS_BETWEEN_SAVES = 10


@functools.cache
def public_text(text: str) -> str:
    return cut(anonymous(" ".join(text.split())), limits.REPORT_TEXT // 2)


class Draft:
    """Holds a report in the making. With no ``output`` it is only in memory."""

    def __init__(self, job: CollectJob, environment: Environment, release: str, output: Path | None) -> None:
        self._job, self._saved = job, time.monotonic()
        # The results of another function or device must not be taken up, and yet the file is not to name it.
        of_this_job = replace(environment, build=digest(f"{environment.build} {job.subject}".encode()))
        empty = Collected(job.name, of_this_job, release)
        self.path = output and output.with_name(f"{output.name}.unfinished")
        if self.path:
            REPORT_FILE.check_writable(self.path)
        earlier = (
            REPORT_FILE.read(self.path) if self.path and self.path.exists() and self.path.stat().st_size else empty
        )
        is_alike = replace(earlier, on_device={}, by_runner={}) == empty
        self._empty = empty
        self.results = {key: each for key, each in earlier.results.items() if is_alike and key in job.calls}
        # A place that cannot be written to should show now, and not after an hour.
        self.save()

    @property
    def known(self) -> str:
        """Give the results so far, as the worker takes them."""
        return msgspec.json.encode({"reports": [{"observations": {self._job.probe: self.results}}]}).decode()

    @property
    def report(self) -> Collected:
        field = "on_device" if self._job.probe == ON_DEVICE else "by_runner"
        return replace(self._empty, **{field: dict(sorted(self.results.items()))})

    def add(self, noted: Noted) -> None:
        found = msgspec.json.decode(noted.observation, type=DeviceRun if noted.probe == ON_DEVICE else Observation)
        self.results[noted.call] = with_texts_changed(found, public_text, only="message")
        if time.monotonic() - self._saved > _SECONDS_BETWEEN_SAVES:
            self.save()

    def save(self) -> None:
        if self.path:
            REPORT_FILE.write(self.path, self.report)
        self._saved = time.monotonic()

    def discard(self) -> None:
        if self.path:
            self.path.unlink(missing_ok=True)
