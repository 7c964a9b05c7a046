"""JSON files that outlast a release of ours. Each opens with the name and version of its format."""

import functools
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec

from torch_atlas.core import limits
from torch_atlas.core.environment import Environment
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.files import decoded, read_within, refuse_foreign, write_output
from torch_atlas.core.part import Part
from torch_atlas.core.record import Record
from torch_atlas.document.visible import visible_json
from torch_atlas.observe.report import Survey

R = TypeVar("R", bound=Record)

_OPENING = re.compile(r'\s*\{\s*"format":\s*"(?P<format>[^"]*)",\s*"version":\s*\d+,\s*"(?P<field>\w+)":')
#: What an upgrade raises for JSON that is not laid out as its version says.
_OF_A_WRONG_SHAPE = (LookupError, TypeError, AttributeError, ValueError)


class _Header(Record, frozen=True):
    format: str
    version: int


@dataclass(frozen=True)
class StoredFormat(Generic[R]):
    """Reads and writes one kind of file, which holds a record's own fields after ``format`` and ``version``."""

    name: str
    version: int
    record: type[R]
    #: What a user calls such a file, and the command that makes one.
    noun: str
    command: str
    #: It takes the JSON of a file of the version before this one, and returns that of this version.
    upgrade: Callable[[dict[str, Any]], dict[str, Any]] = dict
    most_bytes: int = limits.STORED_FILE_BYTES

    def encode(self, value: R, *, indent: bool = False) -> bytes:
        fields = msgspec.json.decode(msgspec.json.encode(value), type=dict[str, msgspec.Raw])
        data = msgspec.json.encode({"format": self.name, "version": self.version, **fields})
        return (msgspec.json.format(data, indent=1) if indent else data) + b"\n"

    def decode(self, data: bytes, origin: str) -> R:
        cure = f"Make a new one with `{self.command}`."
        foreign = f"{origin} is not a torch-atlas {self.noun}. Make one with `{self.command}`."
        text = decoded(data)
        try:
            header = msgspec.json.decode(text, type=_Header)
        except (msgspec.DecodeError, RecursionError) as error:
            if self.name not in text[:200]:
                raise AtlasError(foreign) from None
            raise AtlasError(f"{origin} is cut short or damaged ({error}). {cure}") from None
        if header.format != self.name or header.version < 1:
            raise AtlasError(foreign)
        if header.version > self.version:
            raise AtlasError(
                f"{origin} has format version {header.version}, and this torch-atlas reads up to version "
                f"{self.version}. Upgrade torch-atlas."
            )
        try:
            data = visible_json(text.encode())
            if header.version < self.version:
                return msgspec.convert(self.upgrade(msgspec.json.decode(data)), self.record)
            return msgspec.json.decode(data, type=self.record)
        except (msgspec.DecodeError, RecursionError, *_OF_A_WRONG_SHAPE) as error:
            raise AtlasError(f"{origin} is damaged ({error}). {cure}") from None

    def read(self, path: Path) -> R:
        data = read_within(path, self.most_bytes, self.noun, f"`{self.command}` makes one.")
        return self.decode(data, str(path))

    def check_writable(self, path: Path) -> None:
        """Refuse a path before long work, not after it."""
        refuse_foreign(path, self._opens_file)

    def write(self, path: Path, value: R, *, indent: bool = False) -> None:
        write_output(path, self.encode(value, indent=indent), self._opens_file)

    def json_schema(self) -> dict[str, Any]:
        definitions = msgspec.json.schema(self.record)["$defs"]
        root = definitions.pop(self.record.__name__)
        header = {"format": {"const": self.name}, "version": {"const": self.version}}
        return {
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            **root,
            "title": f"torch-atlas {self.noun}",
            "properties": header | root["properties"],
            "required": [*header, *root["required"]],
            "$defs": definitions,
        }

    def _opens_file(self, opening: bytes) -> bool:
        """Say whether a file of this format starts so. It is not parsed, since one that was cut short is ours too."""
        found = _OPENING.match(opening.decode(errors="replace"))
        return bool(found and found["format"] == self.name and found["field"] in self.record.__struct_fields__)


#: A record with a field for each part, which only the list of features knows.
Envelope = Any


class StoredPart(NamedTuple):
    """Holds one record of a part, with its name and where it was observed."""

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


def packed(parts: tuple[Part[Any], ...], records: Iterable[StoredPart]) -> Envelope:
    fields: dict[str, Any] = {"provenance": {}}
    for part, name, record, provenance in records:
        fields[part.name] = fields.get(part.name, {}) | {name: record} if part.names else record
        if provenance:
            fields["provenance"][part_label(part, name)] = provenance
    return envelope_format(*parts).record(**fields)


def names_in(envelope: Envelope, part: Part[Any]) -> tuple[str, ...]:
    return tuple(getattr(envelope, part.name)) if part.names else ("",)


def unpacked(envelope: Envelope, part: Part[Any], name: str) -> StoredPart:
    value = getattr(envelope, part.name)
    return StoredPart(part, name, value[name] if part.names else value, envelope.provenance.get(part_label(part, name)))


def part_label(part: Part[Any], name: str) -> str:
    return f"{part.name} {name}".strip()


def encoded(held: StoredPart) -> bytes:
    return envelope_format(held.part).encode(packed((held.part,), [held]))


def encoded_in_lines(held: StoredPart) -> bytes:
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

    # Any other record, such as a runtime's registry, has its long lists further down.
    depth = (3 if isinstance(held.record, Survey) else 5) + bool(held.part.names)
    return lines(msgspec.json.decode(encoded(held)), depth) + b"\n"
