"""Builds an architecture by name, in eval mode and float32, with inputs for it. Nothing is downloaded.

Those of transformers and timm are on the meta device, at the full size of their default configuration.
"""

import functools
import inspect
import os
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple
from unittest import mock

import torch

from torch_atlas.calls.architectures import Field

#: A batch of one would hide broadcasting, and make many copies into views.
_BATCH = 2
_TOKENS, _TARGET_TOKENS = 24, 10
#: The heads that transformers has, from the most specific on. A model is built with the first that it has.
_HEADS: dict[str, Field | None] = {
    "FOR_OBJECT_DETECTION": "detection",
    "FOR_ZERO_SHOT_OBJECT_DETECTION": "detection",
    "FOR_UNIVERSAL_SEGMENTATION": "detection",
    "FOR_CTC": "speech",
    "FOR_SPEECH_SEQ_2_SEQ": "speech",
    "FOR_ZERO_SHOT_IMAGE_CLASSIFICATION": "multimodal",
    "FOR_IMAGE_TEXT_TO_TEXT": "multimodal",
    "FOR_SEQ_TO_SEQ_CAUSAL_LM": None,
    "FOR_MASKED_LM": None,
    "FOR_CAUSAL_LM": None,
    "FOR_DEPTH_ESTIMATION": "vision",
    "FOR_IMAGE_CLASSIFICATION": "vision",
    "FOR_SEMANTIC_SEGMENTATION": "vision",
    "": None,
}
#: Without these, which their checkpoints have, the default configurations do not run.
_MISSING_SETTINGS: dict[str, dict[str, Any]] = {
    "deepseek_v2": {"num_experts_per_tok": 6},
    "esm": {"vocab_size": 33, "pad_token_id": 1, "mask_token_id": 32},
    "gemma3": {"mm_tokens_per_image": 49},
    "hunyuan_v1_dense": {"head_dim": 128},
    "ministral": {"head_dim": 128},
    "nemotron": {"num_key_value_heads": 8},
    "wav2vec2-bert": {"vocab_size": 32},
}
_TORCHVISION = ("", ".ops", ".ops.misc", ".transforms", ".transforms.functional", ".datasets")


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


@functools.cache
def import_timm() -> Any:
    """Import timm without torchvision, which its models do not use, and which loads beside few builds of torch."""
    os.environ["HF_HUB_OFFLINE"] = "1"
    absent = mock.MagicMock(FrozenBatchNorm2d=type("FrozenBatchNorm2d", (torch.nn.Module,), {}))
    for each in ("ToTensor", "RandomCrop"):
        setattr(absent, each, object)
    names = [f"torchvision{each}" for each in _TORCHVISION]
    sys.modules.update(dict.fromkeys(names, absent))
    try:
        import timm
    finally:
        for each in names:
            del sys.modules[each]
    return timm


@functools.cache
def import_transformers() -> Any:
    # Some of its models have a backbone from timm.
    import_timm()
    import transformers

    # It would take timm to be missing, since torchvision is.
    checks = transformers.utils.import_utils
    checks.BACKENDS_MAPPING["timm"] = (lambda: True, "")
    transformers.utils.is_timm_available = checks.is_timm_available = lambda: True
    transformers.logging.set_verbosity_error()
    return transformers


def transformers_classes(head: str = "") -> dict[str, Any]:
    """Return the name of the class with this head, by model type."""
    auto = import_transformers().models.auto.modeling_auto
    return dict(getattr(auto, f"MODEL_{head}_MAPPING_NAMES".replace("__", "_")))


def _from_nn(name: str) -> Built:
    from architectures.written import WRITTEN

    make, field = WRITTEN[name]
    model, inputs = make()
    return Built(model.eval(), [Inputs(inputs)], field)


def _from_timm(name: str) -> Built:
    timm = import_timm()
    with torch.device("meta"):
        model = timm.create_model(name).eval()
    return Built(model, [Inputs((torch.zeros(_BATCH, *model.pretrained_cfg["input_size"]),))], "vision")


def _from_transformers(model_type: str) -> Built:
    transformers = import_transformers()
    head = next(each for each in _HEADS if model_type in transformers_classes(each))
    names = transformers_classes(head)[model_type]
    config = transformers.AutoConfig.for_model(model_type, **_MISSING_SETTINGS.get(model_type, {}))
    for each in _configs(config):
        _settle(each)
    with torch.device("meta"):
        model_class = getattr(transformers, names if isinstance(names, str) else names[0])
        model = model_class._from_config(config, dtype=torch.float32).eval()
    guesses = list(_guessed_inputs(model))
    return Built(model, [Inputs((), each) for each in guesses], _HEADS[head] or _field_of(next(iter(guesses), {})))


def _configs(config: Any) -> Iterator[Any]:
    yield config
    for each in list(vars(config).values()):
        if isinstance(each, import_transformers().PreTrainedConfig):
            yield from _configs(each)


def _settle(config: Any) -> None:
    if hasattr(config, "use_cache"):
        config.use_cache = False
    # All the experts of a layer are one tensor, which may be larger than any machine will reserve.
    for name in ("num_experts", "num_local_experts", "n_routed_experts"):
        if isinstance(count := getattr(config, name, None), int) and count > 64:
            setattr(config, name, 64)


def _setting(config: Any, *names: str, default: Any) -> Any:
    found = (getattr(each, name, None) for each in _configs(config) for name in names)
    return next((each for each in found if each), default)


def _guessed_inputs(model: Any) -> Iterator[dict[str, Any]]:
    """Give the model every kind of data that it takes, so that no tower of it is left out."""
    config, takes = model.config, inspect.signature(model.forward).parameters
    vision = getattr(config, "vision_config", None) or config
    size = _setting(vision, "image_size", default=224 if vision is not config else 256)
    size = (size, size) if isinstance(size, int) else tuple(size)[-2:]
    channels = _setting(vision, "num_channels", default=3)
    frames = _setting(vision, "num_frames", "frames_per_clip", default=0)
    bins = _setting(config, "num_mel_bins", "feature_projection_input_dim", "input_feat_per_channel", default=80)
    steps = 2 * _setting(config, "max_source_positions", default=100)
    video = (_BATCH, frames, channels, *size)
    shapes = {
        "pixel_values": [video] if frames and "input_ids" not in takes else [(_BATCH, channels, *size)],
        "input_features": [(_BATCH, bins, steps), (_BATCH, 200, bins)],
        "input_values": [
            (_BATCH, 16000),
            (_BATCH, 1, 16000),
            (_BATCH, _setting(config, "max_length", default=1), bins),
        ],
        "past_values": [
            (
                _BATCH,
                length := _setting(config, "context_length", default=32),
                _setting(config, "num_input_channels", default=1),
            ),
            (_BATCH, length),
        ],
    }
    if "pixel_values" not in takes:
        shapes["pixel_values_videos"] = [video]
    data = {name: each for name, each in shapes.items() if name in takes}
    tokens = {"input_ids": _TOKENS, "decoder_input_ids": _TARGET_TOKENS}
    text = {name: torch.ones(_BATCH, count, dtype=torch.int64) for name, count in tokens.items() if name in takes}
    if "input_ids" in takes and "attention_mask" in takes:
        text["attention_mask"] = torch.ones(_BATCH, _TOKENS, dtype=torch.int64)
    for choice in range(max(map(len, data.values()), default=bool(text))):
        yield text | {name: torch.zeros(each[min(choice, len(each) - 1)]) for name, each in data.items()}
    if "attention_mask" in text and not data:
        yield {name: each for name, each in text.items() if name != "attention_mask"}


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
