"""Reads what comes with the package about each well-known architecture: its calls, and what runtimes did with it."""

import functools
from collections.abc import Collection

import msgspec
from msgspec.structs import replace

from torch_atlas.calls.call import Choice
from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.core.files import PACKAGE
from torch_atlas.core.part import Names, Part
from torch_atlas.core.record import Record
from torch_atlas.features.models.records import ExaminedModel, ModelRun
from torch_atlas.features.runtimes.parts import RUNS
from torch_atlas.features.runtimes.records import RUN, RUNTIMES
from torch_atlas.observe.exports import GraphStep
from torch_atlas.observe.report import Survey
from torch_atlas.store.recorded import shipped_record

CALLS_FILE = PACKAGE / "recorded" / "model_calls.json"


class Readings(Record, frozen=True):
    """Holds each architecture as it was shrunk and exported. Most steps are shared, so each is stored once."""

    versions: dict[str, str] = {}
    steps: tuple[GraphStep, ...] = ()
    #: By name, the model without its steps, and the places of those.
    models: dict[str, tuple[ExaminedModel, tuple[int, ...]]] = {}

    def examined(self, name: str) -> ExaminedModel:
        model, places = self.models[name]
        return replace(model, steps=tuple(self.steps[each] for each in places) or None, versions=self.versions)


class ModelRuns(Survey[Choice, ModelRun], frozen=True):
    """Holds what one runtime did with whole architectures. Their names stand where other surveys have call ids."""

    @property
    def by_name(self) -> dict[str, ModelRun]:
        return self.observations.get(RUN, {})


#: It takes hours and two large libraries, so it is never observed for a build, and no snapshot holds it.
MODEL_RUNS = Part("model_runs", ModelRuns, "", Names("runtime", "", tuple(RUNTIMES)), recorded=True)


@functools.cache
def readings() -> Readings:
    return msgspec.json.decode(CALLS_FILE.read_bytes(), type=Readings)


def architecture_names() -> Collection[str]:
    """List the architectures, the best known first."""
    return readings().models.keys()


@per_catalog
def runs_on(catalog: Catalog, runtime: str) -> ModelRuns:
    """Return the runs of the release whose results the pages of operators show for this runtime."""
    recording = catalog.facts.recording(RUNS, runtime)
    torch = recording.torch if recording else catalog.facts.build.version
    return shipped_record(MODEL_RUNS, runtime, torch) or ModelRuns()


@per_catalog
def known_architectures(catalog: Catalog) -> dict[str, ExaminedModel]:
    """Return each architecture with its runs, the best known first."""
    runs = {runtime: runs_on(catalog, runtime).by_name for runtime in catalog.facts.names(RUNS)}
    return {
        name: replace(readings().examined(name), runs={key: seen[name] for key, seen in runs.items() if name in seen})
        for name in architecture_names()
    }
