"""Exports calls with dynamic shapes. Each goes alone, since its sizes must meet no other call's."""

from collections.abc import Sequence

from msgspec.structs import replace

from torch_atlas.features.api.extract.exporting import EXPORT_SECONDS, nodes_by_call, operators_in
from torch_atlas.features.api.extract.running import inputs_of, model_of
from torch_atlas.features.api.records import Call, Dynamic
from torch_atlas.features.decompositions.extract.exporting import unnumbered
from torch_atlas.features.models.dimensions import Cause, Dimensions
from torch_atlas.features.models.extract.causes import Causes
from torch_atlas.features.models.extract.dimensions import dimensions_of, export_dynamic
from torch_atlas.worker.isolation import Guard, LostStepError, run_isolated
from torch_atlas.worker.messages import error_text


def with_dynamic_shapes(calls: Sequence[Call]) -> list[Dynamic | None]:
    return [
        Dynamic(error=str(each)) if isinstance(each, LostStepError) else each
        for each in run_isolated(_observe, calls, "exporting them with dynamic shapes")
    ]


def _observe(call: Call, guard: Guard) -> Dynamic | None:
    inputs, causes = inputs_of(call), Causes()
    if not any(each.dim() for each in inputs):
        return None
    programs, error = [], ""
    try:
        with guard.step("export", EXPORT_SECONDS), causes.watching():
            programs.append(export_dynamic(model_of(call), inputs))
        with guard.step("decompose", EXPORT_SECONDS), causes.watching(in_table=True):
            programs.append(programs[0].run_decompositions())
    except Exception as raised:
        error = unnumbered(error_text(raised))
    stages = tuple(operators_in(nodes_by_call(each, [0])[0]) for each in programs)
    return Dynamic(
        stages, error, _without_the_wrapper(dimensions_of(programs[0], causes)) if programs else Dimensions()
    )


def _without_the_wrapper(found: Dimensions) -> Dimensions:
    """The model around the call is ours, so its lines and its one submodule tell the reader nothing."""

    def plain(cause: Cause) -> Cause:
        submodule, weight = (each.partition(".")[2] for each in (cause.submodule, cause.weight))
        return replace(cause, line="", submodule=submodule, weight=weight)

    return Dimensions(
        tuple(replace(each, cause=plain(each.cause)) for each in found.dimensions),
        tuple(replace(each, cause=plain(each.cause)) for each in found.conditions),
    )
