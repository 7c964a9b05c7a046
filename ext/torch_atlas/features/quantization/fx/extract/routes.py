"""Finds how a model comes to hold a pattern. Nobody writes fused and QAT modules: FX makes them from others."""

from contextlib import suppress
from typing import Any, NamedTuple

from torch.ao.quantization import quantize_fx

from torch_atlas.calls.patterns import Pattern
from torch_atlas.features.quantization.patterns.extract.backends import pattern_of


class Route(NamedTuple):
    #: What the float model is written with.
    written: Pattern
    qat: bool = False
    #: The class that fusion has to make of it.
    fused: Any = None


def route_to(pattern_config: Any, backend: Any) -> Route:
    target = pattern_config.pattern
    if isinstance(target, type):
        others = [each for each in backend.configs if each is not pattern_config]
        for source in others:
            if source.qat_module is target and not _makers(source.pattern, "qat_module", [pattern_config]):
                return Route(_unfused(source, others).written, qat=True)
    return _unfused(pattern_config, backend.configs)


def _unfused(pattern_config: Any, configs: list[Any]) -> Route:
    own = pattern_of(pattern_config)
    makers = map(pattern_of, _makers(pattern_config.pattern, "fused_module", configs))
    sources = [pattern for pattern in makers if len(pattern.items) > 1]
    if not sources:
        return Route(own)
    return Route(min(sources, key=lambda pattern: len(pattern.items)), fused=pattern_config.pattern)


def _makers(target: Any, field: str, configs: list[Any]) -> list[Any]:
    return [each for each in configs if target is not None and getattr(each, field) is target]


def fuses_only_in_training(model: Any, fused: Any, backend: Any) -> bool:
    """Say whether only QAT makes this fused module. Outside it a batch norm, as in ConvBn2d, is folded away."""
    # A fusion that raises does so again in the probe itself, which reports it.
    with suppress(Exception):
        return not any(type(each) is fused for each in quantize_fx.fuse_fx(model, backend_config=backend).modules())
    return False
