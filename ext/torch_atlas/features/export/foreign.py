"""Keeps a snapshot's code out of the tables' scripts and the C++ file. See ``core/foreign_code.py``."""

from collections.abc import Sequence
from hashlib import sha256

from msgspec.structs import replace

from torch_atlas.core.foreign_code import commented_out, known_or_commented_out
from torch_atlas.core.recipes import TABLE_PLACES, table_recipe
from torch_atlas.features.export.tables import DecompositionTable

_RECIPES = frozenset(map(table_recipe, TABLE_PLACES))
#: The digests of PyTorch's TorchScript decompositions, which are the same from torch 2.6 to 2.16.
_TORCHSCRIPT = {
    "e9bf1561a11bec5f86a6f459b54ae124cd9c2feeccd8d3a4d0142e95595d8357",
    "f2d7fc28280e7d1a9e86d7af5df45bd582dc2dad8a4e0a310efa2a35a45073ca",
}


def checked_table(table: DecompositionTable, recordings: Sequence[DecompositionTable]) -> DecompositionTable:
    """Check the recipe, and the TorchScript that libtorch would run. Other source is only ever quoted."""
    compiled = {entry.source for entry in table.entries if entry.key}
    sources = tuple(
        replace(each, code=commented_out(each.code))
        if index in compiled and sha256(each.code.encode()).hexdigest() not in _TORCHSCRIPT
        else each
        for index, each in enumerate(table.sources)
    )
    return replace(table, recipe=known_or_commented_out(table.recipe, _RECIPES), sources=sources)
