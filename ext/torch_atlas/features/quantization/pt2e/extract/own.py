"""Finds a user's quantizer, and writes the Python that makes it."""

from collections.abc import Mapping
from importlib.util import find_spec

from torch_atlas.core.errors import AtlasError
from torch_atlas.features.quantization.patterns.records import MODES, Mode
from torch_atlas.worker import compat, user_code

_SETTING = "atlas_quantizers"


def recipes_of(target: str) -> dict[Mode | None, str]:
    """Return the Python for each mode. The key is None if the user does not say which mode it is."""
    if not find_spec("torchao"):
        raise AtlasError(f"{_SETTING}: probing {target} needs torchao. Install it with `pip install torchao`.")
    base = compat.private("torchao.quantization.pt2e.quantizer", "Quantizer")
    found = user_code.resolve(target, _SETTING)
    recipe = user_code.recipe(target, _SETTING, "quantizer")
    by_mode = found if isinstance(found, Mapping) else {None: found}
    if isinstance(found, Mapping) and (not found or found.keys() - set(MODES)):
        raise AtlasError(f"{_SETTING}: {target} has the keys {list(found)}. Use some of {', '.join(MODES)}.")
    for each in by_mode.values():
        if not isinstance(each, base):
            raise AtlasError(
                f"{_SETTING}: {target} gives an object of type {type(each).__name__}. It must give a Quantizer of "
                "torchao.quantization.pt2e.quantizer, or a dict with one for each mode."
            )
    return {mode: f'{recipe}["{mode}"]' if mode else recipe for mode in (*MODES, None) if mode in by_mode}
