"""Finds what each report says of an overload or a Python name, and gives its results their marks."""

from typing import NamedTuple

from torch_atlas.calls.call import Call
from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.document.elements import Mark, Target
from torch_atlas.document.urls import slug
from torch_atlas.features.devices.calls import typical_calls
from torch_atlas.features.dtypes.device_records import AS_ON_CPU, TRANSFER, DeviceRun
from torch_atlas.features.dtypes.records import DTYPES
from torch_atlas.features.dtypes.strip import MARKS
from torch_atlas.features.reports.index import device_reports
from torch_atlas.features.reports.records import Collected
from torch_atlas.observe.observation import Observation, Outcome

_KEYS: dict[Outcome, str] = {"matches": "m", "runs": "c", "differs": "w", "raises": "x", "crashes": "k"}


class OnDevice(NamedTuple):
    """This joins a call with what one report says of it."""

    call: Call
    run: DeviceRun

    @property
    def outcomes(self) -> dict[str, Outcome]:
        found: dict[str, Outcome] = dict.fromkeys(DTYPES, "not-run")
        return found | {dtype: each.plain_outcome for dtype, each in self.run.by_dtype.items()}

    @property
    def working(self) -> list[str]:
        return [dtype for dtype, outcome in self.outcomes.items() if outcome in ("matches", "runs")]


@per_catalog
def devices_of(catalog: Catalog) -> dict[str, Collected]:
    return device_reports(catalog.facts)


@per_catalog
def results_on(catalog: Catalog, device: str) -> dict[Target, OnDevice]:
    report = devices_of(catalog)[device]
    calls = typical_calls(report.calls_of).items()
    return {key: OnDevice(each.call, run) for key, each in calls if (run := report.on_device.get(each.call.id))}


def reported_of(catalog: Catalog, target: Target) -> dict[str, OnDevice]:
    """Return the result of each device that was given the target's call."""
    return {name: found for name in devices_of(catalog) if (found := results_on(catalog, name).get(target))}


def device_path(name: str) -> str:
    return f"devices/{slug(name)}"


def key_of(result: Observation | None) -> str:
    return "u" if result is None else "t" if result.stage == TRANSFER else _KEYS.get(result.outcome, "u")


def mark_of(result: Observation | None) -> Mark:
    return MARKS[key_of(result)]


def is_fault(result: Observation | None) -> bool:
    """Say whether a device fails where the CPU does not."""
    return bool(result and result.fails and result.stage != AS_ON_CPU)
