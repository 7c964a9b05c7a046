"""Chooses the reader of an op-set file by its suffix."""

from importlib import import_module
from pathlib import Path

from torch_atlas.core import limits
from torch_atlas.core.files import read_within
from torch_atlas.core.project import split_options
from torch_atlas.features.op_sets.records import OpSetEntry
from torch_atlas.features.op_sets.rows.row import OpSource
from torch_atlas.features.op_sets.rows.support import entries_of

#: Modules of this folder, by name so that only the parser in use is loaded. Any other file is a plain list.
_READERS = {"delimited": ".csv .tsv", "structured": ".json .yaml .yml", "markdown": ".md .markdown", "rest": ".rst"}


def read_op_set_file(target: Path) -> tuple[OpSetEntry, ...]:
    """Read the file at this path, which may end in options such as ``#name:TITLE``."""
    path = Path(split_options(str(target))[0])
    cure = "Check the path." + " The options are #name:, #supported:, #unsupported: and #ignore:." * ("#" in path.name)
    return parse_op_set(read_within(path, limits.OP_SET_FILE_BYTES, "op set", cure), str(target))


def parse_op_set(data: bytes, target: str) -> tuple[OpSetEntry, ...]:
    source = OpSource(target)
    text, suffix = source.text_of(data), Path(source.origin).suffix.lower()
    module = next((name for name, suffixes in _READERS.items() if suffix in suffixes.split()), "plain")
    try:
        entries = entries_of(import_module(f"{__package__}.{module}").read(text, source), source)
    except RecursionError:
        raise source.error(1, f"it is nested past the limit of {limits.OP_SET_DEPTH} levels. Flatten it.") from None
    if not entries:
        raise source.error(1, "it lists no operator. Write one name on each line, such as aten.add.Tensor.")
    return entries
