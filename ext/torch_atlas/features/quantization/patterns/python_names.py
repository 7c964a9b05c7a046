"""Links a Python name with the quantization patterns that it is part of."""

from collections.abc import Iterator

from torch_atlas.calls.patterns import Pattern
from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import Text, joined, text
from torch_atlas.document.phrases import Fact
from torch_atlas.features.operators.phrases import operator_links
from torch_atlas.features.python_api.index import all_names, has_all_calls, observed_of
from torch_atlas.features.python_api.phrases import api_ref
from torch_atlas.features.python_api.records import RECORDED
from torch_atlas.features.quantization.patterns.index import pattern_index
from torch_atlas.features.quantization.patterns.pattern_text import pattern_ref

_MOST_OPERATORS = 6


def own_patterns(catalog: Catalog, name: str) -> list[Pattern]:
    """List the patterns that are this Python name alone."""
    patterns = pattern_index(catalog).all
    return [patterns[item] for item in _items(catalog, name) if item in patterns]


def related_patterns(catalog: Catalog, name: str) -> Iterator[tuple[str, Text]]:
    if catalog.whole_site:
        chains = (each for item in _items(catalog, name) for each in pattern_index(catalog).containing.get(item, ()))
        yield "Quantization patterns", joined(map(pattern_ref, [*own_patterns(catalog, name), *chains]), " · ")


def _items(catalog: Catalog, name: str) -> list[str]:
    return list(dict.fromkeys(filter(None, (name, all_names(catalog)[name].documented_as, *_as_fx_names_it(name)))))


def _as_fx_names_it(name: str) -> list[str]:
    """List FX's names for a method. It has one by its bare name, and ``x + y`` as ``operator.add``."""
    method = name.removeprefix("torch.Tensor.")
    if method == name:
        return []
    return [f"operator.{method.strip('_')}"] if method.startswith("__") else [method, repr(method)]


def of_pattern(catalog: Catalog, pattern: Pattern) -> Iterator[Fact]:
    if not has_all_calls(catalog):
        return
    calls = {item: observed_of(catalog, item).calls for item in pattern.items if item in all_names(catalog)}
    recorded = {item: found[0].operators(RECORDED) for item, found in calls.items() if found}
    described = (
        text(api_ref(item), " records ", operator_links(catalog, operators, _MOST_OPERATORS))
        for item, operators in recorded.items()
        if operators
    )
    yield Fact("export", "In torch.export", joined(described, "; "))
