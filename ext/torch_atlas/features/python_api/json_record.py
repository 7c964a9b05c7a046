"""What ``api --json`` prints."""

from torch_atlas.calls.scripts import self_contained
from torch_atlas.features.python_api.records import DECOMPOSED, FUNCTIONAL, RECORDED, TriedCall, TriedName
from torch_atlas.features.python_api.scripts import export_script


def api_record(name: str, observed: TriedName) -> dict[str, object]:
    return {"name": name, "calls": [_call_record(each) for each in observed.calls], "reason": observed.reason or None}


def _call_record(tried: TriedCall) -> dict[str, object]:
    """A list is null where it is not known, which an empty one would hide."""
    return {
        "call": self_contained(tried.call),
        "differs": [each.label for each in tried.call.differs],
        "operators": tried.operators(RECORDED),
        "functional": tried.operators(FUNCTIONAL),
        "exports_to": tried.operators(DECOMPOSED),
        "error": tried.export.message or None,
        "backward": tried.backward.operators if tried.backward.outcome == "runs" else None,
        "script": export_script(tried.call),
    }
