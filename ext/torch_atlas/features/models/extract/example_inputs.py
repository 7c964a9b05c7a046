"""Makes up inputs for a transformers model, from its configuration and the arguments of its ``forward``."""

import inspect
from collections.abc import Iterator
from typing import Any

import torch

from torch_atlas.features.models.extract.configs import nested

#: A batch of one would hide broadcasting, and make many copies into views.
BATCH = 2
_TOKENS, _TARGET_TOKENS, _PADDING = 24, 10, 4
#: Special tokens are mostly among the first few, or the last.
_ORDINARY_TOKENS = 4, 30


def _setting(config: Any, *names: str, default: Any) -> Any:
    found = (getattr(each, name, None) for _, each in nested(config) for name in names)
    return next((each for each in found if each), default)


def guessed_inputs(model: Any) -> Iterator[dict[str, Any]]:
    """Yield guesses, the likeliest first. They hold every kind of data that it takes, so no tower of it is left out."""
    config, takes = model.config, inspect.signature(model.forward).parameters
    data = {name: each for name, each in _shapes(config, "input_ids" in takes).items() if name in takes}
    if "pixel_values" in data:
        data.pop("pixel_values_videos", None)
    tokens = {"input_ids": _TOKENS, "decoder_input_ids": _TARGET_TOKENS}
    text = {name: torch.randint(*_ORDINARY_TOKENS, (BATCH, count)) for name, count in tokens.items() if name in takes}
    if "input_ids" in takes and "attention_mask" in takes:
        text["attention_mask"] = torch.ones(BATCH, _TOKENS, dtype=torch.int64)
        text["attention_mask"][-1, -_PADDING:] = 0
    for choice in range(max(map(len, data.values()), default=bool(text))):
        yield text | {name: torch.randn(each[min(choice, len(each) - 1)]) for name, each in data.items()}
    if "attention_mask" in text and not data:
        yield {name: each for name, each in text.items() if name != "attention_mask"}
        # A classifier may read the last token, and make its decoder's inputs itself.
        if isinstance(end := getattr(config, "eos_token_id", None), int):
            yield {"input_ids": text["input_ids"].index_fill(1, torch.tensor(_TOKENS - 1), end)}


def _shapes(config: Any, takes_text: bool) -> dict[str, list[tuple[int, ...]]]:
    vision = getattr(config, "vision_config", None) or config
    size = _setting(vision, "image_size", default=224 if vision is not config else 256)
    size = (size, size) if isinstance(size, int) else tuple(size)[-2:]
    channels = _setting(vision, "num_channels", default=3)
    frames = _setting(vision, "num_frames", "frames_per_clip", default=0)
    bins = _setting(config, "num_mel_bins", "feature_projection_input_dim", "input_feat_per_channel", default=80)
    steps = 2 * _setting(config, "max_source_positions", default=100)
    length = _setting(config, "context_length", default=32)
    video = (BATCH, frames, channels, *size)
    return {
        "pixel_values": [video] if frames and not takes_text else [(BATCH, channels, *size)],
        "input_features": [(BATCH, bins, steps), (BATCH, 200, bins)],
        "input_values": [(BATCH, 16000), (BATCH, 1, 16000), (BATCH, _setting(config, "max_length", default=1), bins)],
        "past_values": [(BATCH, length, _setting(config, "num_input_channels", default=1)), (BATCH, length)],
        "pixel_values_videos": [video],
    }


def with_image_tokens(model: Any, inputs: dict[str, Any]) -> dict[str, Any]:
    """Open the text with a placeholder for each feature of the image, if the model puts the two together."""
    token = getattr(model.config, "image_token_id", None)
    if token is None or not {"input_ids", "attention_mask", "pixel_values"} <= inputs.keys():
        return inputs
    features = model.base_model.get_image_features(inputs["pixel_values"], return_dict=True).pooler_output
    places = torch.full((BATCH, features[0].shape[:-1].numel()), token)
    return inputs | {
        "input_ids": torch.cat([places, inputs["input_ids"]], 1),
        "attention_mask": torch.cat([torch.ones_like(places), inputs["attention_mask"]], 1),
    }
