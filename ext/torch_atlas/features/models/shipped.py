"""Reads what comes with the package about each well-known architecture: its calls, and what runtimes did with it."""

import functools
from pathlib import Path

import msgspec
from msgspec.structs import replace

from torch_atlas.core.environment import Environment
from torch_atlas.core.files import PACKAGE
from torch_atlas.core.record import Record
from torch_atlas.features.models.records import ExaminedModel, ModelRun
from torch_atlas.observe.exports import GraphStep
from torch_atlas.observe.report import Report

FOLDER = PACKAGE / "recorded" / "models"
CALLS_FILE = FOLDER / "calls.json"


def runs_file(runtime: str) -> Path:
    return FOLDER / f"runs-{runtime}.json"


class Readings(Record, frozen=True):
    """Holds each architecture as it was shrunk and exported. Most steps are shared, so each is stored once."""

    versions: dict[str, str] = {}
    steps: tuple[GraphStep, ...] = ()
    #: By name, the model without its steps, and the places of those.
    models: dict[str, tuple[ExaminedModel, tuple[int, ...]]] = {}

    def examined(self, name: str) -> ExaminedModel:
        model, places = self.models[name]
        return replace(model, steps=tuple(self.steps[each] for each in places) or None, versions=self.versions)


@functools.cache
def readings() -> Readings:
    return msgspec.json.decode(CALLS_FILE.read_bytes(), type=Readings)


@functools.cache
def _reports() -> list[Report[ModelRun]]:
    """Return the report of each runtime. Its probe is the runtime's name, and its keys are those of architectures."""
    paths = sorted(FOLDER.glob(runs_file("*").name))
    return [msgspec.json.decode(path.read_bytes(), type=Report[ModelRun]) for path in paths]


def run_environments() -> dict[str, Environment]:
    return {runtime: report.environment for report in _reports() for runtime in report.observations}


@functools.cache
def known_architectures() -> dict[str, ExaminedModel]:
    """Return each architecture with its runs, the best known first."""
    runs = {runtime: seen for report in _reports() for runtime, seen in report.observations.items()}
    return {
        name: replace(readings().examined(name), runs={key: seen[name] for key, seen in runs.items() if name in seen})
        for name in readings().models
    }
