"""Has the worker export the models that a command names."""

from collections.abc import Mapping, Sequence

import msgspec
from msgspec.structs import replace

from torch_atlas.core.names import unknown_name
from torch_atlas.core.part import Part
from torch_atlas.core.project import BUILTIN_TABLES, Project
from torch_atlas.features.models.records import ExportedModel, ExportedModels, ModelOrder, is_saved
from torch_atlas.features.op_sets.resolving import Resolved
from torch_atlas.observe.exports import RuntimeTable
from torch_atlas.store.child import run_once
from torch_atlas.terminal.reader import own

TARGET_HELP = "a .pt2 file, or package.module:function that returns (module, inputs) or an ExportedProgram"
_MODELS = Part("models", ExportedModels, "torch_atlas.features.models.extract.models:extract")


def export_models(
    targets: Sequence[str],
    project: Project,
    table: str = "",
    op_set: Resolved | None = None,
    *,
    backward: bool = False,
    dynamic: bool = False,
    runtimes: Mapping[str, RuntimeTable] | None = None,
    runtime: str = "",
) -> dict[str, ExportedModel]:
    """Nothing is cached: a model may read weights and settings from anywhere."""
    if table and table not in BUILTIN_TABLES and not own(table):
        raise unknown_name("table", table, BUILTIN_TABLES, "Write one of your own as package.module:attribute.")
    order = ModelOrder(
        tuple(dict.fromkeys(targets)),
        table,
        backward=backward,
        dynamic=dynamic,
        runtimes=dict(runtimes or {}),
        runtime=runtime,
    )
    if op_set:
        order = replace(order, native=tuple(sorted(op_set.overloads)), dtypes=op_set.dtype_limits)
    project = project.with_settings(tables=own(table))
    if not project.modules and all(map(is_saved, targets)):
        # A download may have a module beside it that takes the name of one which torch imports.
        project = replace(project, path=())
    request = _MODELS.request("", project, msgspec.json.encode(order).decode())
    return run_once(_MODELS, request).by_target
