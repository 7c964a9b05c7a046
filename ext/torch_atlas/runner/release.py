"""Extracts no more of the installed torch than a stored release needs."""

import msgspec

from torch_atlas.model.request import EXPORT_ONLY, Request
from torch_atlas.model.traces import Traces
from torch_atlas.runner.parts import Parts


def export_results(parts: Parts) -> Traces:
    """All traces if the cache has them, and else those of export alone."""
    request = Request("traces", "torch")
    if not parts.is_ready(request):
        request = Request("traces", "torch", options=EXPORT_ONLY)
    return msgspec.json.decode(parts.get(request), type=Traces)
