"""Exports calls with dynamic shapes. Each goes alone, since its sizes must meet no other call's."""

from msgspec.structs import replace

from torch_atlas.calls.call import Call
from torch_atlas.calls.extract.python.running import inputs_of, model_of
from torch_atlas.core.events import Request
from torch_atlas.features.python_api.records import DynamicExport, DynamicExports
from torch_atlas.observe.dimensions import Cause, Dimensions
from torch_atlas.observe.extract.causes import Causes
from torch_atlas.observe.extract.dimensions import dimensions_of, export_dynamic
from torch_atlas.observe.extract.exporting import nodes_by_call, operators_in
from torch_atlas.observe.extract.notebook import failure, observe_calls
from torch_atlas.worker import patches
from torch_atlas.worker.messages import export_error_text


def extract(request: Request) -> DynamicExports:
    patches.apply(patches.FOR_EXPORT)
    return observe_calls(request, _observe, DynamicExports, DynamicExport)


def _observe(call: Call) -> DynamicExport:
    inputs, causes = inputs_of(call), Causes()
    if not any(each.dim() for each in inputs):
        return DynamicExport()
    programs, found = [], DynamicExport("runs")
    try:
        with causes.watching():
            programs.append(export_dynamic(model_of(call), inputs))
        with causes.watching(in_table=True):
            programs.append(programs[0].run_decompositions())
    except Exception as error:
        found = failure(DynamicExport, error, export_error_text)
    stages = tuple(operators_in(nodes_by_call(each, [0])[0]) for each in programs)
    dimensions = _without_the_wrapper(dimensions_of(programs[0], causes)) if programs else Dimensions()
    return replace(found, stages=stages, dimensions=dimensions)


def _without_the_wrapper(found: Dimensions) -> Dimensions:
    """Remove the lines and the one submodule of the model around the call, since that model is ours."""

    def plain(cause: Cause) -> Cause:
        submodule, weight = (each.partition(".")[2] for each in (cause.submodule, cause.weight))
        return replace(cause, line="", submodule=submodule, weight=weight)

    return Dimensions(
        tuple(replace(each, cause=plain(each.cause)) for each in found.dimensions),
        tuple(replace(each, cause=plain(each.cause)) for each in found.conditions),
    )
