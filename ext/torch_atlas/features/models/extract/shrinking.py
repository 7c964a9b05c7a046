"""Makes an architecture small enough to run, and keeps each kind of layer that it has."""

import copy
import re
from fractions import Fraction
from typing import Any

import torch

from torch_atlas.features.models.extract.configs import nested

#: The new value of each setting, by its path.
ConfigChanges = dict[str, Any]

_DEPTH = re.compile(r"(?!num_feat)(\w+_)?layers?|depth|num_blocks")
_STAGE_DEPTHS = re.compile(r"depths?")
#: A configuration that lists several layers in one of these needs them all.
_PICKED_LAYERS = re.compile(r"\w*out_indices|\w*_layers_ids|extract_layers")
_EXPERTS = {"num_experts": 8, "num_local_experts": 8, "n_routed_experts": 8, "moe_num_experts": 8}
_ROUTING = {"num_experts_per_tok": 2, "moe_k": 2, "top_k_experts": 2, "n_group": 2, "topk_group": 1}
_HEADS = re.compile(r"(?!index_)(\w+_)?heads?|n_groups|mamba_n_groups")
_WIDTH = re.compile(
    r"hidden_size|d_model|d_embed|n_embd|n_inner|dim|d_ff|dff|d_inner|emb(ed(ding)?)?_dim|hidden_dim|lru_width|mlp_dim"
    r"|\w*intermediate_size\w*|\w*ffn_(dim|hidden_size)|word_embed_proj_dim|attention_hidden_size|mamba_d_ssm"
)
_VOCABULARY = re.compile(r"\w*vocab_size\w*")
_TOKEN = re.compile(r"\w+_token_(id|index)")
_WORDS, _FEWEST_LAYERS, _LEAST_WIDTH, _MANY_HEADS = 1000, 2, 128, 12
#: Attributes that only count layers.
_COUNTER = re.compile(r"_.*|.*(idx|index|_id|_num|_number|depth|name)")


def kind_of(layer: Any) -> str:
    """Return a text that is equal for layers that do the same with other weights."""

    def settings(module: Any) -> list[Any]:
        return [
            (name, value)
            for name, value in vars(module).items()
            if isinstance(value, int | str | tuple | None) and not _COUNTER.fullmatch(name)
        ]

    # A layer that drops paths in training does nothing here, whatever its rate.
    parts = [(type(each).__name__, settings(each)) for each in layer.modules()]
    return repr((parts, [each.shape for each in layer.parameters()]))


def drop_repeats(model: Any) -> int:
    """In each ``nn.Sequential`` of one class of blocks, take out those that are like an earlier one, and count them."""
    dropped = 0
    for stage in [each for each in model.modules() if isinstance(each, torch.nn.Sequential)]:
        first: dict[str, Any] = {}
        for name, block in list(stage.named_children()) if len(set(map(type, stage))) == 1 else ():
            if first.setdefault(kind_of(block), block) is not block:
                delattr(stage, name)
                dropped += 1
    return dropped


def fewer_layers(model: Any) -> ConfigChanges:
    """Cut each stack after the first layer of its last kind, and leave few experts."""
    needed: dict[int, int] = {}
    for stack in (each for each in model.modules() if isinstance(each, torch.nn.ModuleList) and len(each)):
        kinds = [each and kind_of(each) for each in stack]
        needed[len(stack)] = max(needed.get(len(stack), _FEWEST_LAYERS), max(map(kinds.index, kinds)) + 1)
    found: ConfigChanges = {}
    for path, config in nested(model.config):
        own = vars(config)
        picks = any(_PICKED_LAYERS.fullmatch(name) and len(value or ()) > 1 for name, value in own.items())
        for name, value in own.items():
            if _DEPTH.fullmatch(name) and type(value) is int and value in needed and not picks:
                lists = {key: each for key, each in own.items() if isinstance(each, list) and len(each) == value}
                # Layers may differ only in what the configuration says of them.
                texts = (list(map(str, each)) for each in lists.values())
                depth = max([needed[value], *(max(map(each.index, each)) + 1 for each in texts)])
                found |= {path + name: depth} | {path + key: each[:depth] for key, each in lists.items()}
            elif _STAGE_DEPTHS.fullmatch(name) and isinstance(value, list | tuple):
                found[path + name] = [min(each, _FEWEST_LAYERS) for each in value]
            elif (most := (_EXPERTS | _ROUTING).get(name)) and type(value) is int:
                found[path + name] = min(value, most)
    return found


def narrower(config: Any) -> ConfigChanges:
    """Divide the widths and the numbers of heads alike, so that each head keeps its size."""
    found: ConfigChanges = {}
    for path, each in nested(config):
        numbers = {name: value for name, value in vars(each).items() if type(value) is int and value > 0}
        heads = {name: value for name, value in numbers.items() if _HEADS.fullmatch(name)}
        widths = {name: value for name, value in numbers.items() if _WIDTH.fullmatch(name)}
        width = getattr(each, "hidden_size", None) or min(widths.values(), default=0)
        factor = _factor(getattr(each, "num_attention_heads", None) or max(heads.values(), default=0), width)
        found |= {path + name: max(value // factor, 1) for name, value in (heads | widths).items()}
    return found


def _factor(heads: Any, width: Any) -> Fraction:
    if not (type(heads) is type(width) is int):
        return Fraction(1)
    dividing = (each for each in range(2, width // _LEAST_WIDTH + 1) if not (width % each or heads % each))
    # A prime number of heads has no divisor.
    otherwise = Fraction(heads, 2) if heads > _MANY_HEADS else Fraction(1)
    return max((Fraction(each) for each in dividing if each != heads), default=otherwise)


def fewer_words(config: Any) -> ConfigChanges:
    """Cut the vocabulary, and move the special tokens into what is left of it."""
    values = {path + name: (name, value) for path, each in nested(config) for name, value in vars(each).items()}
    large = {key: pair for key, pair in values.items() if type(pair[1]) is int and pair[1] >= _WORDS}
    tokens = {key: value for key, (name, value) in large.items() if _TOKEN.fullmatch(name)}
    order = sorted(set(tokens.values()), reverse=True)
    sizes = {key: _WORDS for key, (name, _) in large.items() if _VOCABULARY.fullmatch(name)}
    return sizes and sizes | {key: _WORDS - 1 - order.index(value) for key, value in tokens.items()}


def with_settings(config: Any, settings: ConfigChanges) -> tuple[Any, dict[str, tuple[str, str]]]:
    """Return a copy of the configuration, and the old and the new value of each number that changed."""
    changed, config = {}, copy.deepcopy(config)
    owners = {path + name: (each, name) for path, each in nested(config) for name in vars(each)}
    for key, value in settings.items():
        owner, name = owners[key]
        old, vars(owner)[name] = vars(owner)[name], value
        if isinstance(value, int) or _STAGE_DEPTHS.fullmatch(name):
            changed[key] = str(list(old) if isinstance(old, tuple) else old), str(value)
    return config, {key: pair for key, pair in changed.items() if pair[0] != pair[1]}
