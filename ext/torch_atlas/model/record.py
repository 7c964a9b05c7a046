"""The base of every stored record."""

import msgspec


class Record(msgspec.Struct, frozen=True, omit_defaults=True):
    """Immutable, and stored without its defaults, so that adding a field with a default keeps old files readable."""
