"""Prepares one exported program as each of several runtimes would."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from torch_atlas.core import limits
from torch_atlas.features.models.extract.calls import calls_in
from torch_atlas.features.models.records import Prepared
from torch_atlas.observe.exports import RuntimeTable
from torch_atlas.observe.extract.lowerings import table_of
from torch_atlas.worker import patches
from torch_atlas.worker.isolation import Guard, LostStepError, run_isolated
from torch_atlas.worker.messages import error_text


def prepared_for(program: Any, lowerings: Mapping[str, RuntimeTable]) -> dict[str, Prepared]:
    results = run_isolated(partial(_prepare, program), list(lowerings.values()), "applying the runtimes' tables")
    found = (Prepared(error=str(each)) if isinstance(each, LostStepError) else each for each in results)
    return dict(zip(lowerings, found, strict=True))


def _prepare(program: Any, lowering: RuntimeTable, guard: Guard) -> Prepared:
    patches.apply(patches.FOR_EXPORT)
    try:
        with guard.step("decompose", limits.USER_CODE_SECONDS):
            table = table_of(lowering)
            lowered = program if table is None else program.run_decompositions(table)
    except Exception as error:
        return Prepared(error=error_text(error))
    return Prepared(tuple(sorted({call.name for call in calls_in(lowered.graph_module)})))
