"""Tells a built-in op set from one of the user's, which wins if it has the same name."""

from pathlib import Path

from torch_atlas.core.errors import AtlasError
from torch_atlas.core.facts import Facts
from torch_atlas.features.op_sets.arguments import named_op_set
from torch_atlas.features.op_sets.parts import OP_SETS
from torch_atlas.features.op_sets.records import OpSet
from torch_atlas.features.runtimes.known import RUNTIMES
from torch_atlas.features.runtimes.parts import DECLARED
from torch_atlas.features.runtimes.records import Declared
from torch_atlas.terminal.reader import Reader

OP_SET_HELP = f"{', '.join(RUNTIMES)}, a file or package.module:attribute; to choose a column, add #supported:TITLE"


def built_in(facts: Facts, name: str) -> Declared | None:
    if name not in RUNTIMES or name in facts.names(OP_SETS):
        return None
    if name not in facts.names(DECLARED):
        raise AtlasError(f"The snapshot has no op set {name}. Make it again with `torch-atlas snapshot -o FILE`.")
    return facts.get(DECLARED, name)


def op_set_argument(reader: Reader, target: str, facts: Facts) -> tuple[OpSet, Declared | None]:
    """The second is set for a built-in one."""
    declared = None if target in RUNTIMES and Path(target).is_file() else built_in(facts, target)
    return declared.op_set if declared else named_op_set(reader, target, facts), declared
