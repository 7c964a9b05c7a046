"""The base of every stored record."""

import msgspec


# Records form no cycles, and tracking a million of them would double the time to read a snapshot.
class Record(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """Immutable, and stored without its defaults, so that adding a field with a default keeps old files readable."""
