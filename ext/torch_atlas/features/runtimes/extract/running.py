"""Puts each call through each front end of one runtime."""

import msgspec

from torch_atlas.core.events import Request
from torch_atlas.features.runtimes.extract.harness import harnesses
from torch_atlas.features.runtimes.records import RUNTIMES, RunRequest
from torch_atlas.features.runtimes.runners import front_ends_of
from torch_atlas.observe.extract.notebook import Notebook
from torch_atlas.observe.observation import Observation
from torch_atlas.observe.report import Results
from torch_atlas.worker.build import can_trace


def extract(request: Request) -> Results:
    orders, notebook = msgspec.json.decode(request.options, type=list[RunRequest]), Notebook(request, Results)
    orders = [each for each in orders if each.is_real or not RUNTIMES[request.name].only_real]
    front_ends = front_ends_of(request.name, can_trace=can_trace())
    for probe, harness in harnesses(request.name, orders).items():
        apart = [[call] for each in orders for call in each.calls]
        groups = apart if front_ends[probe].traces else [each.calls for each in orders]
        notebook.observe(probe, groups, Observation, harness.observe, f"trying {request.name}")
    return notebook.survey(code={probe: each.source for probe, each in front_ends.items()})
