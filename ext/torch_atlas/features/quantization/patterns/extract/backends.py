"""Reads backend configs, PyTorch's and the user's alike, and the patterns in them."""

from collections.abc import Mapping
from typing import Any

from torch_atlas.calls.patterns import WILDCARD, Pattern
from torch_atlas.core import limits
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.events import Request
from torch_atlas.core.project import Project
from torch_atlas.features.quantization.patterns.records import Backend, DType, DTypeConfig, Match, PatternConfig
from torch_atlas.worker import compat, user_code
from torch_atlas.worker.public_names import importable_name, public_name, without_spaces

_FX = f"{compat.QUANTIZATION}.fx"
_FIELDS_SHOWN_APART = {"pattern", "_pattern_complex_format", "dtype_configs", "observation_type"}


def item_name(item: Any) -> str:
    if isinstance(item, str):
        return without_spaces(f"torch.Tensor.{item}")
    if getattr(item, "__name__", "") == "MatchAllNode":
        return WILDCARD
    return without_spaces(public_name(item))


def from_forward(pattern: Any) -> Pattern:
    """Read a single item, or a tuple in which each item feeds the next."""
    first, *rest = pattern if isinstance(pattern, tuple) and pattern else (pattern,)
    _check_depth(len(rest))
    tree = Pattern(item_name(first))
    for item in rest:
        tree = Pattern(item_name(item), (tree,))
    return tree


def from_reversed(pattern: Any, depth: int = 0) -> Pattern:
    """Read FX's own format: the last operation, followed by the patterns of its arguments."""
    _check_depth(depth)
    if not isinstance(pattern, tuple) or not pattern:
        return Pattern(item_name(pattern))
    last, *arguments = pattern
    return Pattern(item_name(last), tuple(from_reversed(argument, depth + 1) for argument in arguments))


def pattern_of(config: Any) -> Pattern:
    """Return the pattern of a BackendPatternConfig, which sets one spelling or the other."""
    return from_reversed(config._pattern_complex_format) if config.pattern is None else from_forward(config.pattern)


def _check_depth(depth: int) -> None:
    if depth >= limits.PATTERN_DEPTH:
        raise AtlasError(f"A pattern is over the limit of {limits.PATTERN_DEPTH} levels. Split it into shorter ones.")


def live_backend_with_recipe(name: str, project: Project) -> tuple[Any, str]:
    """Return the BackendConfig, and Python that leaves it in ``config``. It may raise NotInThisTorchError."""
    if name not in project.own("backends"):
        return compat.builtin_backend(name)
    compat.private(f"{compat.BACKEND_CONFIG}.utils")
    config_type = compat.private(compat.BACKEND_CONFIG, "BackendConfig")
    for module in project.imports:
        user_code.import_module(module, "atlas_imports")
    target = project.own("backends")[name]
    setting = _setting(name, project)
    found = user_code.resolve(target, setting)
    recipe = user_code.recipe(target, setting, "config")
    if isinstance(found, Mapping) and "configs" in found:
        with user_code.running(f"{setting}: BackendConfig.from_dict"):
            found = config_type.from_dict(found)
        recipe = (
            f"from {compat.BACKEND_CONFIG} import BackendConfig\n{recipe}\nconfig = BackendConfig.from_dict(config)"
        )
    if not isinstance(found, config_type):
        raise AtlasError(
            f"{setting}: {target} is of type {type(found).__name__}. Give a BackendConfig, its dict form "
            '(with a "configs" key), or a function that returns one.'
        )
    if len(found.configs) > limits.REGISTRY_ENTRIES:
        raise AtlasError(f"{setting}: {target} is over the limit of {limits.REGISTRY_ENTRIES:,} patterns. Split it.")
    return found, recipe


def _setting(name: str, project: Project) -> str:
    return f"backend {name}" if project.own("backends").get(name, name) == name else f"atlas_backends[{name!r}]"


def extract(request: Request) -> Backend:
    try:
        config, recipe = live_backend_with_recipe(request.name, request.project)
    except compat.NotInThisTorchError as error:
        return Backend(request.name, absent=str(error))
    try:
        patterns = tuple(map(_pattern_config, config.configs))
    except (AtlasError, AttributeError, TypeError) as error:
        raise AtlasError(f"{_setting(request.name, request.project)} cannot be read: {error}") from error
    return Backend(
        request.name,
        recipe,
        patterns,
        fusion_order=_match_order(config, "fuse_handler", "_get_fusion_pattern_to_fuse_handler_cls"),
        quantize_order=_match_order(config, "quantize_handler", "_get_pattern_to_quantize_handlers"),
    )


def _pattern_config(config: Any) -> PatternConfig:
    fields = {
        name.lstrip("_"): public_name(value)
        for name, value in vars(config).items()
        if name not in _FIELDS_SHOWN_APART and value is not None and value != {}
    }
    dtype_configs = tuple(map(dtype_config_of, config.dtype_configs))
    return PatternConfig(pattern_of(config), dtype_configs, public_name(config.observation_type), fields)


def dtype_config_of(config: Any) -> DTypeConfig:
    return DTypeConfig(
        input=_constrained(config.input_dtype_with_constraints),
        output=_constrained(config.output_dtype_with_constraints),
        weight=_constrained(config.weight_dtype_with_constraints),
        bias=_dtype(config.bias_dtype, {}),
        dynamic=bool(config.is_dynamic),
    )


def _constrained(dtype: Any) -> DType | None:
    bounds = {name: value for name, value in vars(dtype).items() if name != "dtype" and value is not None}
    return _dtype(dtype.dtype, {name: value if type(value) is int else float(value) for name, value in bounds.items()})


def _dtype(dtype: Any, constraints: dict[str, int | float]) -> DType | None:
    if dtype is None and not constraints:
        return None
    return DType("any" if dtype is None else public_name(dtype).removeprefix("torch."), constraints)


def _match_order(config: Any, module: str, function: str) -> tuple[Match, ...] | None:
    try:
        handlers = compat.private(f"{_FX}.{module}", function)(config)
        ordered = compat.private(f"{_FX}.pattern_utils", "_sorted_patterns_dict")(handlers)
    except compat.NotInThisTorchError:
        return None
    return tuple(
        Match(from_reversed(pattern), importable_name(handler) or handler.__name__)
        for pattern, handler in ordered.items()
    )
