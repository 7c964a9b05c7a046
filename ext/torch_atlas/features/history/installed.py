"""Extracts no more of the installed torch than a stored release needs."""

import msgspec

from torch_atlas.core.request import EXPORT_ONLY, Request
from torch_atlas.features.decompositions.traces import Traces
from torch_atlas.store.parts import Parts


def export_results(parts: Parts) -> Traces:
    """All traces if the cache has them, and else those of export alone."""
    request = Request("traces", "torch")
    if not parts.is_ready(request):
        request = Request("traces", "torch", options=EXPORT_ONLY)
    return msgspec.json.decode(parts.get(request), type=Traces)
