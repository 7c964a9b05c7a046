"""The one format for parts on disk. A snapshot holds them all; a cache entry or a recorded file holds one.

After ``format`` and ``version`` comes ``provenance``, by each record's label, and then a key for each part. Its value
is the part's record or, for a part with names, a record for each name.
"""

import functools
from collections.abc import Iterable
from typing import Any, NamedTuple

import msgspec

from torch_atlas.core.environment import Environment
from torch_atlas.core.part import Part
from torch_atlas.core.record import Record
from torch_atlas.store.formats import StoredFormat

#: A record with a field for each part, which only the list of features knows.
Envelope = Any


class Held(NamedTuple):
    """One record of a part."""

    part: Part[Any]
    name: str
    record: Any
    #: None for what was read from a user's file.
    provenance: Environment | None


@functools.cache
def envelope_format(*parts: Part[Any]) -> StoredFormat[Envelope]:
    fields: list[Any] = [("provenance", dict[str, Environment], {}), *map(_field, parts)]
    record = msgspec.defstruct("Snapshot", fields, bases=(Record,), frozen=True, kw_only=True, module=__name__)
    return StoredFormat("torch-atlas-snapshot", 2, record, "snapshot", "torch-atlas snapshot -o FILE", _from_format_1)


def _from_format_1(fields: dict[str, Any]) -> dict[str, Any]:
    # Imported here to keep it out of every command's start-up.
    from torch_atlas.store.format_1 import converted

    return converted(fields)


def _field(part: Part[Any]) -> Any:
    if part.names:
        return part.name, dict[str, part.record], {}  # type: ignore[name-defined]
    is_required = any(field.required for field in msgspec.structs.fields(part.record))
    return (part.name, part.record) if is_required else (part.name, part.record, part.record())


def packed(parts: tuple[Part[Any], ...], records: Iterable[Held]) -> Envelope:
    fields: dict[str, Any] = {"provenance": {}}
    for part, name, record, provenance in records:
        fields[part.name] = fields.get(part.name, {}) | {name: record} if part.names else record
        if provenance:
            fields["provenance"][_label(part, name)] = provenance
    return envelope_format(*parts).record(**fields)


def names_in(envelope: Envelope, part: Part[Any]) -> tuple[str, ...]:
    return tuple(getattr(envelope, part.name)) if part.names else ("",)


def unpacked(envelope: Envelope, part: Part[Any], name: str) -> Held:
    value = getattr(envelope, part.name)
    return Held(part, name, value[name] if part.names else value, envelope.provenance.get(_label(part, name)))


def _label(part: Part[Any], name: str) -> str:
    return f"{part.name} {name}".strip()


def encoded(held: Held) -> bytes:
    return envelope_format(held.part).encode(packed((held.part,), [held]))


def encoded_in_lines(held: Held) -> bytes:
    """Encode it with a line for each target and each observation, so that version control shows what changed."""

    def lines(value: Any, depth: int) -> bytes:
        if not (depth and value and isinstance(value, dict | list)):
            return msgspec.json.encode(value)
        if isinstance(value, list):
            return b"[\n%s\n]" % b",\n".join(
                lines(item, (depth - 1) * (isinstance(item, dict) and "observations" in item)) for item in value
            )
        pairs = (
            b"%s:%s" % (msgspec.json.encode(key), lines(item, 4 if key == "reports" else depth - 1))
            for key, item in value.items()
        )
        return b"{\n%s\n}" % b",\n".join(pairs)

    return lines(msgspec.json.decode(encoded(held)), 4 if held.part.names else 3) + b"\n"
