"""Converts a snapshot of format 1 as it is read. No other code knows that there was such a format.

Format 1 kept each call together with its results, and described in a text how calls differ. The functions here work on
plain JSON, so that they need no change when a record gains a field.
"""

from typing import Any

import msgspec

from torch_atlas.store.format_1 import overloads, python_names, quantization
from torch_atlas.store.format_1.surveys import Json


def converted(old: Json) -> Json:
    """Return the snapshot in format 2. A part that is only read from torch has not changed."""
    new: dict[str, Any] = old | overloads.converted(old) | python_names.converted(old) | quantization.converted(old)
    fields: Json = msgspec.to_builtins(new)
    return fields
