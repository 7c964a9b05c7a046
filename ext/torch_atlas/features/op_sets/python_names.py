"""The overloads that a Python name, such as ``torch.arange`` or ``nn.Linear``, was seen to reach."""

import re

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.spellings import rewritten
from torch_atlas.features.python_api.parts import CALLS, PUBLIC_NAMES


def reached_by(catalog: Catalog, texts: list[str]) -> dict[str, tuple[list[str], list[str]]]:
    """For each public name, return its own overloads, and all that it uses on the way, as nn.LSTM uses ``zeros``."""
    bare = {text: text.partition("(")[0].strip("<>") for text in texts}
    names = {text: rewritten(re.sub(r"^(torch\.)?tensor\.", "Tensor.", name)) for text, name in bare.items()}
    if not any(name.startswith("torch.") for name in names.values()):
        return {}
    public = sorted(catalog.facts.get(PUBLIC_NAMES).names.keys() & names.values())
    observed, found = {name: catalog.facts.get(CALLS, only=public).of(name) for name in public}, {}
    for text, name in (pair for pair in names.items() if pair[1] in observed):
        # Export makes a graph functional before any table applies, and so may put other overloads in it.
        calls, stem = (
            [each.export.stages for each in observed[name].calls if each.export.stages],
            name.split(".")[-1].lower(),
        )
        recorded = sorted({each for stages in calls for each in stages[0]})
        is_alone = {stages[0][0] for stages in calls if len(stages[0]) == 1}
        own = [each for each in recorded if each in is_alone or stem.replace("_", "") in each.replace("_", "")]
        found[text] = own or recorded, sorted({each for stages in calls for stage in stages[:2] for each in stage})
    return found
