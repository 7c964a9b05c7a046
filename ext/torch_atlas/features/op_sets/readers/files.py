"""Chooses the reader of an op-set file by its suffix."""

import re
from collections.abc import Callable, Iterable
from importlib import import_module
from pathlib import Path

from torch_atlas.core import limits
from torch_atlas.core.files import read_within
from torch_atlas.core.project import split_options
from torch_atlas.core.text import decoded
from torch_atlas.features.op_sets.records import OpSetEntry
from torch_atlas.features.op_sets.rows.row import Group
from torch_atlas.features.op_sets.rows.source import Source
from torch_atlas.features.op_sets.rows.support import entries_of

#: Modules of this folder, by name so that only the parser in use is loaded. Any other file is a plain list.
_READERS = {
    ".csv": "delimited",
    ".tsv": "delimited",
    ".json": "json_file",
    ".yaml": "yaml_file",
    ".yml": "yaml_file",
    ".md": "markdown",
    ".markdown": "markdown",
    ".rst": "rest",
}
#: What word processors and web pages leave in text that is copied from them.
_INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f\u2060\xad]")


def read_op_set_file(target: Path) -> tuple[OpSetEntry, ...]:
    """``target`` is the path with its options, if it has any."""
    path = Path(split_options(str(target))[0])
    cure = "Check the path." + " The options are #name:, #supported: and #unsupported:." * ("#" in path.name)
    return parse_op_set(read_within(path, limits.OP_SET_FILE_BYTES, "op set", cure), str(target))


def parse_op_set(data: bytes, target: str) -> tuple[OpSetEntry, ...]:
    source = Source(target)
    text = _INVISIBLE.sub("", decoded(data)).replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    if "\0" in text:
        raise source.error(1, "it is not a text file. Save it as plain text, CSV, JSON or YAML.")
    module = _READERS.get(Path(source.origin).suffix.lower(), "plain")
    read: Callable[[str, Source], Iterable[Group]] = import_module(f"{__package__}.{module}").read
    try:
        entries = entries_of(read(text, source), source)
    except RecursionError:
        raise source.too_deep(1) from None
    if not entries:
        raise source.error(1, "it lists no operator. Write one name on each line, such as aten.add.Tensor.")
    return entries
