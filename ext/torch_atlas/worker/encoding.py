"""What the worker sends, as JSON."""

import msgspec

from torch_atlas.document.visible import all_visible


def encoded(record: object) -> bytes:
    try:
        return msgspec.json.encode(record)
    except UnicodeEncodeError:
        # Any string of the user's may hold a lone surrogate. It is too rare to search every large record for one.
        return msgspec.json.encode(all_visible(msgspec.to_builtins(record)))
