"""Finds the configuration and the class of a transformers model: of a model type, or of a checkpoint."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from torch_atlas.calls.architectures import Field
from torch_atlas.core import limits
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.files import read_within
from torch_atlas.core.names import unknown_name
from torch_atlas.features.models.extract.libraries import import_transformers
from torch_atlas.worker.messages import error_text

#: The heads that transformers has, from the most specific on. A model is built with the first that it has.
HEADS: dict[str, Field | None] = {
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
#: These settings of a checkpoint name code to fetch and run, or describe weights, which we do not read.
_IGNORED = re.compile(
    r"auto_map|custom_pipelines|quantization_config|use_pretrained_backbone|\w*_implementation(_internal)?"
)


def _classes(head: str) -> dict[str, Any]:
    """Return the name of the class with this head, by model type."""
    auto = import_transformers().models.auto.modeling_auto
    return dict(getattr(auto, f"MODEL_{head}_MAPPING_NAMES".replace("__", "_"), {}))


def head_of(model_type: str) -> str:
    if (head := next((each for each in HEADS if model_type in _classes(each)), None)) is None:
        cure = "A checkpoint is written as hf:ID_OR_FOLDER."
        raise unknown_name("model type of transformers", model_type, _classes(""), cure)
    return head


def class_of(config: Any) -> Any:
    """Return the class that a checkpoint names, or else that of the model type with its usual head."""
    transformers = import_transformers()
    usual = _classes(head_of(config.model_type))[config.model_type]
    names = [*(config.architectures or ()), usual if isinstance(usual, str) else usual[0]]
    found = (getattr(transformers, str(name), None) for name in names)
    return next(each for each in found if isinstance(each, type) and issubclass(each, transformers.PreTrainedModel))


def default_config(model_type: str, settings: dict[str, Any] | None = None) -> Any:
    """Return a configuration with no cache of keys and values, which export refuses as an output."""
    head_of(model_type)
    given = _MISSING_SETTINGS.get(model_type, {}) if settings is None else settings
    config = import_transformers().AutoConfig.for_model(model_type, **given)
    for _, each in nested(config):
        if hasattr(each, "use_cache"):
            each.use_cache = False
    return config


def nested(config: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Yield a configuration and those inside it, each with its path, as in ``vision_config.``."""
    yield path, config
    for name, each in list(vars(config).items()):
        if isinstance(each, import_transformers().PretrainedConfig):
            yield from nested(each, f"{path}{name}.")


def _without_ignored(settings: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if not _IGNORED.fullmatch(name)}


def checkpoint_settings(place: str) -> dict[str, Any]:
    """Read the ``config.json`` of a folder or of a repository on the Hub. No other file is touched."""
    if (file := Path(place).expanduser()).exists() or place.startswith((".", "/", "~")):
        file = file if file.is_file() else file / "config.json"
    else:
        from huggingface_hub import hf_hub_download

        try:
            file = Path(hf_hub_download(place, "config.json"))
        except Exception as error:
            raise AtlasError(
                f"hf:{place} is no folder, and the Hub gave no config.json for it ({error_text(error)}). "
                "Check the id, or log in with `hf auth login` if the model is gated."
            ) from None
    data = read_within(file, limits.MODEL_CONFIG_BYTES, "configuration", "Name a folder that save_pretrained wrote.")
    try:
        found = json.loads(data, object_hook=_without_ignored)
    except (ValueError, RecursionError) as error:
        raise AtlasError(f"{file} is no JSON ({error}). Save the model again with save_pretrained.") from None
    if not (isinstance(found, dict) and isinstance(found.get("model_type", found.get("architecture")), str)):
        raise AtlasError(f"{file} names no model_type, so it is not of transformers or timm. Check the path.")
    return found
