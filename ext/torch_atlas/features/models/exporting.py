"""Has the worker export the models that a command names."""

import msgspec
from msgspec.structs import replace

from torch_atlas.core.names import unknown_name
from torch_atlas.core.part import Part
from torch_atlas.core.project import BUILTIN_TABLES, Project
from torch_atlas.features.models.records import ExportedModel, ExportedModels, ModelRequest, is_saved
from torch_atlas.features.op_sets.resolving import Resolved
from torch_atlas.store.child import run_once
from torch_atlas.terminal.reader import own

TARGET_HELP = "a .pt2 file, or package.module:function that returns (module, inputs) or an ExportedProgram"
_MODELS = Part("models", ExportedModels, "torch_atlas.features.models.extract.models:extract")


def export_models(order: ModelRequest, project: Project, op_set: Resolved | None = None) -> dict[str, ExportedModel]:
    """Export the models anew. Nothing is cached, since a model may read weights and settings from anywhere."""
    if order.table and order.table not in BUILTIN_TABLES and not own(order.table):
        raise unknown_name("table", order.table, BUILTIN_TABLES, "Write one of your own as package.module:attribute.")
    if op_set:
        order = replace(order, native=tuple(sorted(op_set.overloads)), dtypes=op_set.dtype_limits)
    project = project.with_settings(tables=own(order.table))
    if not project.modules and all(map(is_saved, order.targets)):
        # A download may have a module beside it that takes the name of one which torch imports.
        project = replace(project, path=())
    request = _MODELS.request("", project, msgspec.json.encode(order).decode())
    return run_once(_MODELS, request).by_target
