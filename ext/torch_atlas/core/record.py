"""The base of every stored record."""

from typing import TypeVar

import msgspec

T = TypeVar("T")


# Records form no cycles, and tracking a million of them would double the time to read a snapshot.
class Record(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """Immutable, and stored without its defaults, so that adding a field with a default keeps old files readable."""


def decoded_or_none(data: bytes | msgspec.Raw, record: type[T]) -> T | None:
    """For the files that we can make again, where a damaged one counts as a missing one."""
    try:
        return msgspec.json.decode(data, type=record)
    except (msgspec.DecodeError, ValueError, RecursionError):
        return None
