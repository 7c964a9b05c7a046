"""Turns PyTorch's two spellings of a quantization pattern into one tree."""

from typing import Any

from torch_atlas.calls.patterns import WILDCARD, Pattern
from torch_atlas.core import limits
from torch_atlas.core.errors import AtlasError
from torch_atlas.worker.public_names import public_name, without_spaces


def item_name(item: Any) -> str:
    if isinstance(item, str):
        return without_spaces(f"torch.Tensor.{item}")
    if getattr(item, "__name__", "") == "MatchAllNode":
        return WILDCARD
    return without_spaces(public_name(item))


def from_forward(pattern: Any) -> Pattern:
    """A single item, or a tuple in which each item feeds the next."""
    first, *rest = pattern if isinstance(pattern, tuple) and pattern else (pattern,)
    _check_depth(len(rest))
    tree = Pattern(item_name(first))
    for item in rest:
        tree = Pattern(item_name(item), (tree,))
    return tree


def from_reversed(pattern: Any, depth: int = 0) -> Pattern:
    """FX's own format: the last operation, followed by the patterns of its arguments."""
    _check_depth(depth)
    if not isinstance(pattern, tuple) or not pattern:
        return Pattern(item_name(pattern))
    last, *arguments = pattern
    return Pattern(item_name(last), tuple(from_reversed(argument, depth + 1) for argument in arguments))


def pattern_of(config: Any) -> Pattern:
    """The pattern of a BackendPatternConfig, which sets one spelling or the other."""
    return from_reversed(config._pattern_complex_format) if config.pattern is None else from_forward(config.pattern)


def _check_depth(depth: int) -> None:
    if depth >= limits.PATTERN_DEPTH:
        raise AtlasError(f"A pattern is over the limit of {limits.PATTERN_DEPTH} levels. Split it into shorter ones.")
