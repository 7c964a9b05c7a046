"""Has the worker examine the models that a command names."""

import os
import shutil
from collections.abc import Iterable

import msgspec
from msgspec.structs import replace

from torch_atlas.core import limits
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.events import OnProgress
from torch_atlas.core.names import unknown_name
from torch_atlas.core.part import Part
from torch_atlas.core.project import BUILTIN_TABLES, Project
from torch_atlas.features.models.records import (
    ExaminedModel,
    ExaminedModels,
    ExportedModel,
    ModelRequest,
    is_named,
    is_saved,
)
from torch_atlas.features.op_sets.resolving import Resolved
from torch_atlas.features.runtimes.records import RUNTIMES
from torch_atlas.store.child import run_once
from torch_atlas.store.installed import Installed
from torch_atlas.terminal.reader import own

TARGET_HELP = (
    "transformers:TYPE, timm:NAME, hf:ID_OR_FOLDER, a .pt2 file, "
    "or package.module:function that returns (module, inputs) or an ExportedProgram"
)
EXTRACTOR = "torch_atlas.features.models.extract.examining:extract"
_MODELS = Part("models", ExaminedModels, EXTRACTOR)


def installed_runtimes(names: Iterable[str]) -> tuple[str, ...]:
    """Return those of these runtimes that can really be tried here. Inductor needs a C++ compiler."""

    def is_installed(name: str) -> bool:
        if packages := RUNTIMES[name].packages:
            return all(map(Installed.version, packages))
        return any(map(shutil.which, filter(None, [os.environ.get("CXX"), "g++", "clang++"])))

    return tuple(name for name in names if RUNTIMES[name].tried and is_installed(name))


def examine(
    order: ModelRequest, project: Project, op_set: Resolved | None = None, progress: OnProgress | None = None
) -> dict[str, ExaminedModel]:
    """Examine the models anew. Nothing is cached, since a model may read weights and settings from anywhere."""
    if order.table and order.table not in BUILTIN_TABLES and not own(order.table):
        raise unknown_name("table", order.table, BUILTIN_TABLES, "Write one of your own as package.module:attribute.")
    if op_set:
        order = replace(order, native=tuple(sorted(op_set.overloads)), dtypes=op_set.dtype_limits)
    project = project.with_settings(tables=own(order.table))
    if not project.modules and all(is_saved(each) or is_named(each) for each in order.targets):
        # A download may have a module beside it that takes the name of one which torch imports.
        project = replace(project, path=())
    options = msgspec.json.encode(replace(order, seconds=limits.USER_CODE_SECONDS)).decode()
    return run_once(_MODELS, _MODELS.request("", project, options), progress).by_target


def export_models(order: ModelRequest, project: Project, op_set: Resolved | None = None) -> list[ExportedModel]:
    """List the operators of each model, for a caller that can do nothing with fewer than all."""
    found = []
    for target, model in examine(order, project, op_set).items():
        if not model.exported:
            said = model.refusal and model.refusal.first.message
            raise AtlasError(model.error or f"Export of {target} failed. PyTorch says: {said}")
        found.append(model.exported)
    return found
