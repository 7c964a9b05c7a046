"""Looks up the quantizers of a catalog, and puts their patterns in order."""

from collections.abc import Iterable, Iterator

from torch_atlas.calls.patterns import Pattern
from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.features.quantization.patterns.index import most_used_first
from torch_atlas.features.quantization.pt2e.known import KNOWN
from torch_atlas.features.quantization.pt2e.parts import QUANTIZERS
from torch_atlas.features.quantization.pt2e.records import Probed, Quantizer


@per_catalog
def all_quantizers(catalog: Catalog) -> dict[str, Quantizer]:
    """Return them by name, or none without the full reference, since probing a user's own takes minutes."""
    names = catalog.facts.names(QUANTIZERS) if catalog.whole_site else ()
    return {name: catalog.facts.get(QUANTIZERS, name) for name in names}


def successors(catalog: Catalog) -> dict[str, Quantizer]:
    """Return for each backend config the quantizer that its users move to."""
    found = all_quantizers(catalog)
    return {each.succeeds: found[name] for name, each in KNOWN.items() if each.succeeds and name in found}


def variants_of(catalog: Catalog, name: str) -> dict[str, Quantizer]:
    """Return the quantizers that are this one with another setting, each under that setting."""
    found = all_quantizers(catalog)
    settings = {other: each.variant_of for other, each in KNOWN.items() if other in found and each.variant_of}
    return {setting: found[other] for other, (original, setting) in settings.items() if original == name}


def probed_patterns(catalog: Catalog, _: None) -> Iterator[Pattern]:
    return (probed.pattern for each in all_quantizers(catalog).values() for probed in each.patterns.values())


def in_order_of_use(probes: Iterable[Probed]) -> list[Pattern]:
    return sorted({each.pattern for each in probes}, key=most_used_first)
