"""The overloads that a Python name, such as ``torch.arange`` or ``nn.Linear``, was seen to reach."""

import re

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.spellings import rewritten


def reached_by(catalog: Catalog, texts: list[str]) -> dict[str, tuple[list[str], list[str]]]:
    """For each public name, return its own overloads, and all that it uses on the way, as nn.LSTM uses ``zeros``."""
    names = {
        text: rewritten(re.sub(r"^(torch\.)?tensor\.", "Tensor.", text.split("(")[0].strip("<>"))) for text in texts
    }
    if not any(name.startswith("torch.") for name in names.values()):
        return {}
    # The feature that observes Python names builds on this one, so its parts are found by name.
    parts = {part.name: part for part in catalog.facts.parts}
    public = sorted(catalog.facts.get(parts["public_names"]).names.keys() & names.values())
    observed, found = catalog.facts.get(parts["calls"], only=public).names if public else {}, {}
    for text, name in (pair for pair in names.items() if pair[1] in observed):
        calls = {call.stages[0] for call in observed[name].calls if call.stages}
        reached, stem = sorted({each for call in calls for each in call}), name.split(".")[-1].lower().replace("_", "")
        own = [each for each in reached if (each,) in calls or stem in each.replace("_", "")]
        found[text] = own or reached, reached
    return found
