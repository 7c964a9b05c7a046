"""Runs the backward of a call whose arguments were cast to some dtype."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import torch
from torch.utils._pytree import tree_map

from torch_atlas.features.dtypes.extract.casting import Arguments, CastableCall, is_integral
from torch_atlas.worker.isolation import Guard
from torch_atlas.worker.messages import error_text


class GradientsRefusedError(Exception):
    """A call that runs raised once its inputs required gradients."""


def differentiable(call: CastableCall, guard: Guard) -> tuple[str, ...]:
    """List the arguments that have a gradient in the usual dtype. Running statistics, for one, have none."""
    names = tuple(name for name in call.cast_arguments if not isinstance(call.arguments[name], torch.dtype))
    if len(names) < 2 or is_integral(call.dtype) or has_gradient(call, names, guard):
        return names
    return tuple(name for name in names if has_gradient(call, [name], guard)) or names


def has_gradient(call: CastableCall, wanted: Sequence[str], guard: Guard) -> bool:
    """Say whether a backward runs in the call's usual dtype."""
    with suppress(Exception), guard.step(f"gradient of {wanted}"):
        return bool(gradients_of(call, call.in_dtype(call.dtype), call.dtype, wanted))
    return False


def gradients_of(
    call: CastableCall,
    arguments: Arguments,
    dtype: torch.dtype,
    wanted: Sequence[str],
    incoming: Callable[[torch.Tensor], torch.Tensor] = torch.clone,
) -> list[torch.Tensor]:
    """Run the backward, and return the gradients that arrive.

    ``incoming`` makes the gradient of a result from its values. A copy gives those of a sum of squares, which is well
    defined even where results are so only up to a phase.
    """
    leaves: list[torch.Tensor] = []

    def tracked(value: object) -> object:
        if isinstance(value, torch.nn.Module):
            leaves.extend(each for each in value.parameters() if each.requires_grad)
        if not isinstance(value, torch.Tensor) or is_integral(value.dtype):
            return value
        leaves.append(value.requires_grad_())
        # An in-place operator refuses a leaf.
        return value.clone()

    arguments = arguments | {name: tree_map(tracked, arguments[name]) for name in wanted if name in arguments}
    try:
        outputs = [each for each in call.run(arguments, dtype) if each.requires_grad]
    except Exception as error:
        raise GradientsRefusedError(error_text(error)) from error
    if not outputs:
        return []
    found = torch.autograd.grad(outputs, leaves, [incoming(each.detach()) for each in outputs], allow_unused=True)
    return [each for each in found if each is not None]
