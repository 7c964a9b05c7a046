"""What the worker sends, as JSON."""

from typing import Any

import msgspec

from torch_atlas.document.visible import visible


def encoded(record: object) -> bytes:
    try:
        return msgspec.json.encode(record)
    except UnicodeEncodeError:
        # Any string of the user's may hold a lone surrogate. It is too rare to search every large record for one.
        return msgspec.json.encode(_spelled_out(msgspec.to_builtins(record)))


def _spelled_out(value: Any) -> Any:
    if isinstance(value, dict):
        return {_spelled_out(key): _spelled_out(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_spelled_out(item) for item in value]
    return visible(value) if isinstance(value, str) else value
