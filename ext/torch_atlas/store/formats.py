"""JSON files that outlast a release of ours. Each opens with the name and version of its format."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec

from torch_atlas.core import limits
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.files import read_within, refuse_foreign, write_output
from torch_atlas.core.record import Record
from torch_atlas.core.text import decoded
from torch_atlas.document.visible import visible_json

R = TypeVar("R", bound=Record)

_OPENING = re.compile(r'\s*\{\s*"format":\s*"(?P<format>[^"]*)",\s*"version":\s*\d+,\s*"(?P<field>\w+)":')
#: What an upgrade raises for JSON that is not laid out as its version says.
_OF_A_WRONG_SHAPE = (LookupError, TypeError, AttributeError, ValueError)


class _Header(Record, frozen=True):
    format: str
    version: int


@dataclass(frozen=True)
class StoredFormat(Generic[R]):
    """A file is the record's own fields, after ``format`` and ``version``."""

    name: str
    version: int
    record: type[R]
    #: What a user calls such a file, and the command that makes one.
    noun: str
    command: str
    #: It takes the JSON of a file of the version before this one, and returns that of this version.
    upgrade: Callable[[dict[str, Any]], dict[str, Any]] = dict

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
        data = read_within(path, limits.STORED_FILE_BYTES, self.noun, f"`{self.command}` makes one.")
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
        """Whether a file of this format starts so. It is not parsed, since one that was cut short is ours too."""
        found = _OPENING.match(opening.decode(errors="replace"))
        return bool(found and found["format"] == self.name and found["field"] in self.record.__struct_fields__)
