"""What autograd does with each call."""

from collections.abc import Sequence

from torch_atlas.features.api.extract.running import inputs_of, model_of
from torch_atlas.features.api.records import Call
from torch_atlas.features.training.extract.observing import observe_backward
from torch_atlas.features.training.records import Backward
from torch_atlas.worker.isolation import Guard, LostStepError, run_isolated


def backwards(calls: Sequence[Call]) -> list[Backward]:
    return [
        Backward(message=f"Its backward {each.outcome}: {each}.") if isinstance(each, LostStepError) else each
        for each in run_isolated(_observe, calls, "differentiating Python calls")
    ]


def _observe(call: Call, guard: Guard) -> Backward:
    model = model_of(call)
    return observe_backward(model, inputs_of(call), model.parameters(), list(call.inputs))
