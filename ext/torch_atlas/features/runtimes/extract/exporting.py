"""Exports the deciding example of each overload with each runtime's table."""

import logging
from functools import partial

import msgspec

from torch_atlas.core.request import Request
from torch_atlas.features.decompositions.extract.exporting import export_all, in_batches, job_from_text
from torch_atlas.features.runtimes.extract.tables import table_of
from torch_atlas.features.runtimes.records import Left, LeftByRuntime, LoweringOrder
from torch_atlas.worker import patches
from torch_atlas.worker.isolation import LostStepError
from torch_atlas.worker.loading import load_operators


def extract(request: Request) -> LeftByRuntime:
    orders = msgspec.json.decode(request.options, type=dict[str, LoweringOrder])
    # Export logs each failure at length before it raises.
    logging.disable(logging.CRITICAL)
    load_operators(request.project)
    patches.apply(patches.FOR_EXPORT)
    return LeftByRuntime({name: _left(name, order) for name, order in orders.items()})


def _left(runtime: str, order: LoweringOrder) -> Left:
    made = {each.overload: job_from_text(each.overload, each.inputs, each.dynamic) for each in order.examples}
    jobs = {name: job for name, job in made.items() if job}
    export = partial(export_all, table=table_of(order.lowering) or {}, untried=True)
    results = in_batches(
        lambda batch, guard: export(batch, guard=guard), list(jobs.values()), f"exporting for {runtime}"
    )
    operators, errors = {}, dict.fromkeys(made.keys() - jobs.keys(), "Its example cannot be made again from its text.")
    for name, result in zip(jobs, results, strict=True):
        if isinstance(result, LostStepError) or result.error:
            errors[name] = str(result) if isinstance(result, LostStepError) else result.error
        else:
            operators[name] = result.operators
    return Left(operators, dict(sorted(errors.items())))
