"""Makes a deep model as cheap to export as one that has each of its kinds of layer once."""

from collections.abc import Callable
from typing import Any

import torch

from architectures.real_calls import described, leaves_of
from torch_atlas.features.models.extract.shrinking import kind_of


def skip_repeats(model: Any) -> list[Any]:
    """Make a layer that is like an earlier one in its list give that one's result, where their inputs are alike.

    The list that is returned fills, as the model runs, with the main input of each layer that is skipped.
    """
    unread: list[Any] = []
    pending = [model]
    while pending:
        parent = pending.pop()
        first: dict[str, Any] = {}
        for layer in parent.children():
            is_listed = isinstance(parent, torch.nn.ModuleList | torch.nn.Sequential)
            is_block = bool(layer._modules) and type(layer).forward is not torch.nn.Module.forward
            twin = first.setdefault(kind_of(layer), layer) if is_listed and is_block else layer
            if twin is layer:
                pending.append(layer)
                continue
            if "forward" not in vars(twin):
                twin.forward = _remembering(twin.forward, unread)
            # The model's code may still look at the layer's parts, but export no longer finds them.
            parts: dict[str, Any] = {"_modules": {}, "_parameters": {}, "_buffers": {}}
            vars(layer).update(parts, **twin._modules, forward=twin.forward)
    return unread


def _remembering(forward: Callable[..., Any], unread: list[Any]) -> Callable[..., Any]:
    known: dict[str, Any] = {}

    def remembering(*args: Any, **kwargs: Any) -> Any:
        with torch._C.DisableTorchFunction():
            inputs = repr(described((args, kwargs)))
        if inputs not in known:
            known[inputs] = forward(*args, **kwargs)
        else:
            unread.extend([each for each in leaves_of((args, kwargs)) if isinstance(each, torch.Tensor)][:1])
        return known[inputs]

    return remembering
