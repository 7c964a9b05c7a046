"""Describes each entry of a decomposition table."""

from msgspec.structs import replace

from torch_atlas.core.project import Project
from torch_atlas.core.request import Request
from torch_atlas.core.sources import Source
from torch_atlas.features.export.extract.entry_sources import describe
from torch_atlas.features.export.tables import DecompositionTable
from torch_atlas.worker import compat
from torch_atlas.worker.live_tables import operator_for, table_with_recipe
from torch_atlas.worker.loading import overload_name
from torch_atlas.worker.ownership import torchs_table_for
from torch_atlas.worker.public_names import public_name


def extract(request: Request) -> DecompositionTable:
    try:
        table, recipe = table_with_recipe(request.name, request.project)
    except compat.NotInThisTorchError as error:
        return DecompositionTable(request.name, absent=str(error))
    operators = {key: operator_for(key) for key in table}
    keys = {overload_name(op): key for key, op in operators.items() if op is not None}
    # The generated C++ lists TorchScript functions in the order in which they were registered.
    names = list(keys) if all(isinstance(key, str) for key in table) else sorted(keys)
    sources: dict[Source, int] = {}
    entries = []
    for name in names:
        key = keys[name]
        entry, source = describe(name, table[key])
        index = sources.setdefault(source, len(sources)) if source else None
        entries.append(replace(entry, source=index, key=key if isinstance(key, str) else ""))
    unrecognised = sorted(public_name(key) for key, op in operators.items() if op is None)
    described = DecompositionTable(request.name, recipe, tuple(entries), tuple(sources), tuple(unrecognised))
    if request.project == Project():
        return described
    origins = {name: torchs_table_for(operators[key], request.name, table[key]) for name, key in keys.items()}
    return replace(
        described,
        own=tuple(name for name in names if not origins[name]),
        taken_from={name: origins[name] for name in names if origins[name] not in ("", request.name)},
    )
