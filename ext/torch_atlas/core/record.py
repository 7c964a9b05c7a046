"""Every stored record derives from ``Record``."""

from typing import TypeVar

import msgspec

T = TypeVar("T")


# Records form no cycles, and tracking a million of them would double the time to read a snapshot.
class Record(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """A record is immutable. It is stored without its defaults, so a new field with one keeps old files readable."""


def decoded_or_none(data: bytes | msgspec.Raw, record: type[T]) -> T | None:
    """Decode JSON, or return None if it is damaged. Use it only for files that we can make again."""
    try:
        return msgspec.json.decode(data, type=record)
    except (msgspec.DecodeError, ValueError, RecursionError):
        return None
