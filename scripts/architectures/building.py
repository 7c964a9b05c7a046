"""Builds an architecture by name, in eval mode and float32, with inputs for it. Nothing is downloaded.

Those of transformers and timm are on the meta device, at the full size of their default configuration.
"""

from typing import Any, NamedTuple

import torch

from architectures.written import WRITTEN
from torch_atlas.calls.architectures import Field
from torch_atlas.features.models.extract.configs import HEADS, default_config, head_of, nested
from torch_atlas.features.models.extract.example_inputs import BATCH, guessed_inputs
from torch_atlas.features.models.extract.libraries import go_offline, import_timm, import_transformers
from torch_atlas.features.models.extract.named_models import built

#: All the experts of a layer are one tensor, which may be larger than any machine will reserve.
_MOST_EXPERTS = 64


class Inputs(NamedTuple):
    args: tuple[Any, ...] = ()
    kwargs: dict[str, Any] = {}


class Built(NamedTuple):
    model: Any
    #: Guesses, the likeliest first.
    inputs: list[Inputs]
    field: Field


def build(name: str) -> Built:
    """Build ``transformers:TYPE``, ``timm:NAME``, or ``nn:NAME`` for one of our own."""
    source, _, rest = name.partition(":")
    return {"transformers": _from_transformers, "timm": _from_timm, "nn": _from_nn}[source](rest)


def _from_nn(name: str) -> Built:
    make, field = WRITTEN[name]
    model, inputs = make()
    return Built(model.eval(), [Inputs(inputs)], field)


def _from_timm(name: str) -> Built:
    timm = import_timm()
    with torch.device("meta"):
        model = timm.create_model(name).eval()
    return Built(model, [Inputs((torch.zeros(BATCH, *model.pretrained_cfg["input_size"]),))], "vision")


def _from_transformers(model_type: str) -> Built:
    import_transformers()
    go_offline()
    config = default_config(model_type)
    for _, each in nested(config):
        for name in ("num_experts", "num_local_experts", "n_routed_experts"):
            if isinstance(count := getattr(each, name, None), int) and count > _MOST_EXPERTS:
                setattr(each, name, _MOST_EXPERTS)
    model = built(config, "meta")
    guesses = list(guessed_inputs(model))
    field = HEADS[head_of(model_type)] or _field_of(next(iter(guesses), {}))
    return Built(model, [Inputs((), each) for each in guesses], field)


def _field_of(inputs: dict[str, Any]) -> Field:
    kinds: dict[str, Field] = {
        "input_ids": "language",
        "pixel_values": "vision",
        "pixel_values_videos": "vision",
        "input_features": "speech",
        "input_values": "speech",
    }
    found = {field for name, field in kinds.items() if name in inputs}
    return "multimodal" if len(found) > 1 else next(iter(found), "other")
