"""Builds a target such as ``transformers:llama``: shrunk, in eval mode and float32, with random weights."""

import copy
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import torch
from msgspec.structs import replace

from torch_atlas.calls.extract.overloads.example import tensor_text
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.names import unknown_name
from torch_atlas.features.models.extract import shrinking
from torch_atlas.features.models.extract.configs import checkpoint_settings, class_of, default_config
from torch_atlas.features.models.extract.example_inputs import BATCH, guessed_inputs, with_image_tokens
from torch_atlas.features.models.extract.libraries import go_offline, import_timm, import_transformers
from torch_atlas.features.models.records import Making
from torch_atlas.worker.messages import error_text

#: A model with more parameters than the first is made narrower. One with more than the second gets no weights.
_FEW_PARAMETERS, _MOST_PARAMETERS = 25_000_000, 250_000_000
#: An input with more elements takes long at full width, however few the parameters are.
_LARGE_INPUT = 1_000_000


class NamedModel(NamedTuple):
    module: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    making: Making


def import_library(target: str) -> None:
    (import_timm if target.startswith("timm:") else import_transformers)(target)


def named_model(target: str) -> NamedModel:
    import_library(target)
    source, _, name = target.partition(":")
    settings = checkpoint_settings(name) if source == "hf" else None
    go_offline()
    torch.manual_seed(0)
    if source == "timm" or (settings and "model_type" not in settings):
        return _from_timm(target, settings["architecture"] if settings else name)
    if settings and settings["model_type"] not in import_transformers().CONFIG_MAPPING:
        raise AtlasError(
            f"{target} is of the type {settings['model_type']!r}, which this transformers lacks, and we run no code of "
            "a checkpoint. Upgrade transformers, or name a function of your own that returns (module, inputs)."
        )
    return _from_transformers(target, default_config(settings.pop("model_type") if settings else name, settings))


def built(config: Any, device: str) -> Any:
    with torch.device(device):
        return class_of(config)._from_config(config, dtype=torch.float32).eval()


def _from_timm(target: str, name: str) -> NamedModel:
    timm = import_timm(target)
    if not timm.is_model(name) or ":" in name:
        raise unknown_name("model of timm", name, timm.list_models())
    full = timm.create_model(name, pretrained=False).eval()
    args = (torch.randn(BATCH, *full.pretrained_cfg["input_size"]),)
    module = copy.deepcopy(full)
    dropped = shrinking.drop_repeats(module)
    if not _runs(module, args, {}):
        module, dropped = full, 0
    return _finished(module, args, {}, Making(parameters=(_size(full), 0), dropped_blocks=dropped))


def _from_transformers(target: str, config: Any) -> NamedModel:
    try:
        full = built(config, "meta")
    except Exception as error:
        raise AtlasError(
            f"transformers cannot build {target}: {error_text(error).rstrip('.')}. Name a checkpoint as "
            "hf:ID_OR_FOLDER, or a function of your own that returns (module, inputs)."
        ) from error
    making = Making(parameters=(_size(full), 0))
    for settings in _ways_to_shrink(full):
        # A configuration may tie its settings together in any way, so only running it shows that they still fit.
        with suppress(Exception), torch.no_grad():
            smaller, changed = shrinking.with_settings(config, settings)
            if _size(built(smaller, "meta")) <= _MOST_PARAMETERS:
                module = built(smaller, "cpu")
                for guess in guessed_inputs(module):
                    if _runs(module, (), inputs := with_image_tokens(module, guess)):
                        return _finished(module, (), inputs, replace(making, settings=changed))
    if not (inputs := next(guessed_inputs(full), {})):
        raise AtlasError(f"We know no inputs for {target}. Name a function that returns (module, inputs).")
    return _finished(full, (), inputs, making)


def _ways_to_shrink(full: Any) -> Iterator[shrinking.ConfigChanges]:
    layers = shrinking.fewer_layers(full)
    words, widths = shrinking.fewer_words(full.config), shrinking.narrower(full.config)
    with suppress(Exception):
        is_large = any(each.numel() > _LARGE_INPUT for each in next(guessed_inputs(full)).values())
        for settings in () if is_large else (layers, layers | words):
            if _size(built(shrinking.with_settings(full.config, settings)[0], "meta")) <= _FEW_PARAMETERS:
                yield settings
                break
    ways: list[shrinking.ConfigChanges] = [layers | words | widths, layers | widths, layers | words, words | widths]
    yield from {repr(each): each for each in (*ways, layers, {})}.values()


def _runs(module: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    with suppress(Exception), torch.no_grad():
        module(*args, **kwargs)
        return True
    return False


def _size(module: Any) -> int:
    return sum(each.numel() for each in module.parameters())


def _finished(module: Any, args: tuple[Any, ...], kwargs: dict[str, Any], making: Making) -> NamedModel:
    with torch.no_grad():
        # Many blocks start with a scale of zero, and a wrong result inside them would not reach the outputs.
        for each in module.parameters():
            if not each.is_meta and each.is_floating_point() and each.numel() and each.abs().max() < 1e-4:
                each.normal_(0, 0.1)
    inputs = {name: tensor_text(each) for name, each in (kwargs or {"x": args[0]}).items()}
    parameters = making.parameters[0], _size(module)
    making = replace(making, model_class=type(module).__name__, inputs=inputs, parameters=parameters)
    return NamedModel(module, args, kwargs, making)
