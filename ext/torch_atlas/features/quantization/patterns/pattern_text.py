"""Puts patterns, dtype configs and their fields into words."""

import re
from collections.abc import Iterable

from torch_atlas.calls.patterns import WILDCARD, Pattern
from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import Code, Inline, Merge, Python, Ref, Text, joined, lines, text
from torch_atlas.document.urls import slug
from torch_atlas.features.quantization.patterns.index import operator_in, pattern_index
from torch_atlas.features.quantization.patterns.records import DType, DTypeConfig, PatternConfig, RegistryValue

ARROW = " → "
_FIELD_LABELS = {
    "root_module": "root",
    "qat_module": "QAT",
    "reference_quantized_module": "reference",
    "fused_module": "fused",
}
_CONSTRAINTS = {
    "quant_min_lower_bound": "quant_min ≥",
    "quant_max_upper_bound": "quant_max ≤",
    "scale_min_lower_bound": "scale ≥",
    "scale_max_upper_bound": "scale ≤",
    "scale_exact_match": "scale =",
    "zero_point_exact_match": "zero_point =",
}


def pattern_label(pattern: Pattern) -> str:
    item = "any input" if pattern.item == WILDCARD else pattern.item
    feeds = ", ".join(map(pattern_label, pattern.inputs))
    return item if not feeds else f"({feeds}){ARROW}{item}" if len(pattern.inputs) > 1 else f"{feeds}{ARROW}{item}"


def short_ref(pattern: Pattern) -> Ref:
    """Link to the pattern under a short label, as in ``Conv2d → F.relu``."""
    label = pattern_label(pattern).replace("torch.nn.functional.", "F.").replace("any input", "any")
    return Ref("pattern", pattern.name, re.sub(r"\btorch\.(?:(?:ao\.)?nn\.|(?=Tensor\.))", "", label))


def pattern_path(name: str) -> str:
    return f"patterns/{slug(name)}"


def pattern_ref(pattern: Pattern) -> Ref:
    if operator := operator_in(pattern):
        return Ref("op", operator)
    return Ref("pattern", pattern.name, pattern_label(pattern) if pattern.inputs else "")


def pattern_tree(pattern: Pattern) -> Text:
    """Link to the pattern. One that branches is drawn as a tree, in which each part leads to the whole."""

    def drawn(part: Pattern) -> Text:
        item = "any input" if part.item == WILDCARD else Ref("pattern", pattern.name, part.item)
        feeds = tuple(map(drawn, part.inputs))
        return text(Merge(feeds) if len(feeds) > 1 else next(iter(feeds), None), ARROW if feeds else None, item)

    return drawn(pattern) if pattern.branches else text(pattern_ref(pattern))


def python_name(catalog: Catalog, name: str) -> Inline:
    """Show a class or a function, which leads to its own page if it is a pattern too."""
    if name in pattern_index(catalog).all:
        return Ref("pattern", name)
    return Python(name) if re.fullmatch(r"[A-Za-z_][\w.]*\.\w+", name) else Code(name)


def terms_text(catalog: Catalog, terms: Iterable[RegistryValue]) -> Text:
    def shown(term: RegistryValue) -> Inline:
        if term.kind == "op":
            return Ref("op", term.text)
        return python_name(catalog, term.text) if term.kind == "python" else term.text

    return joined(map(shown, terms))


def dtype_config_text(config: DTypeConfig) -> Text:
    roles = joined(text(f"{role} ", _dtype(dtype)) for role, dtype in config.roles.items() if dtype)
    return joined([roles, "dynamic" if config.dynamic else None]) or ("any dtype",)


def _dtype(dtype: DType) -> Text:
    limits = ", ".join(f"{_CONSTRAINTS.get(name, name)} {value}" for name, value in dtype.constraints.items())
    return text(Code(dtype.name), f" ({limits})" if limits else None)


def fields_text(catalog: Catalog, config: PatternConfig) -> Text:
    return lines(
        text(f"{_FIELD_LABELS.get(name, name.replace('_', ' '))}: ", python_name(catalog, value))
        for name, value in config.fields.items()
    )
