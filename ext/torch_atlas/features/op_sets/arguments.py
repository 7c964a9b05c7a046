"""Finds the op set that an argument of a command names."""

from torch_atlas.core.facts import Facts
from torch_atlas.core.project import is_import_string
from torch_atlas.features.op_sets.parts import OP_SETS
from torch_atlas.features.op_sets.records import OpSet
from torch_atlas.terminal.reader import Reader


def named_op_set(reader: Reader, target: str, facts: Facts | None = None) -> OpSet:
    """Return the op set that ``facts`` hold by this name, or else read the file or object that it names."""
    holder = facts if facts and target in facts.names(OP_SETS) else reader.live(op_sets={target: target})
    return holder.get(OP_SETS, target)


def import_with_op_set(reader: Reader, target: str) -> None:
    """Import the module that holds an op set with the project, since it may register operators too."""
    if is_import_string(target) and not reader.reads_snapshot:
        # First, so that a mistake in it is reported as one of the op set's.
        named_op_set(reader, target)
        reader.also_import(target.partition(":")[0])
