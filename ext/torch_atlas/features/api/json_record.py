"""What ``api --json`` prints."""

from torch_atlas.features.api.records import DECOMPOSED, FUNCTIONAL, RECORDED, Call, Observed
from torch_atlas.features.api.scripts import script, self_contained


def api_record(name: str, observed: Observed) -> dict[str, object]:
    return {"name": name, "calls": [_call_record(each) for each in observed.calls], "reason": observed.reason or None}


def _call_record(call: Call) -> dict[str, object]:
    """A list is null where it is not known, which an empty one would hide."""
    return {
        "call": self_contained(call),
        "differs": call.differs,
        "operators": call.operators(RECORDED),
        "functional": call.operators(FUNCTIONAL),
        "exports_to": call.operators(DECOMPOSED),
        "error": call.error or None,
        "backward": call.backward.operators if call.backward.outcome == "runs" else None,
        "script": script(call),
    }
