"""Puts each call through each front end of one runtime."""

import msgspec

from torch_atlas.core.events import Request
from torch_atlas.features.runtimes.extract.harness import harnesses
from torch_atlas.features.runtimes.records import RUNTIMES, RunRequest
from torch_atlas.features.runtimes.runners import FRONT_ENDS
from torch_atlas.observe.extract.notebook import Notebook
from torch_atlas.observe.observation import Observation
from torch_atlas.observe.report import Results


def extract(request: Request) -> Results:
    orders, notebook = msgspec.json.decode(request.options, type=list[RunRequest]), Notebook(request, Results)
    orders = [each for each in orders if each.is_real or not RUNTIMES[request.name].only_real]
    front_ends, usable = FRONT_ENDS[request.name], harnesses(request.name, orders)
    for probe, harness in usable.items():
        apart = [[call] for each in orders for call in each.calls]
        groups = apart if front_ends[probe].traces else [each.calls for each in orders]
        notebook.observe(probe, groups, Observation, harness.observe, f"trying {request.name}")
    return notebook.survey(code={probe: front_ends[probe].source for probe in usable})
