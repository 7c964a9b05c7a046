"""Apple's GPUs in eager mode. It is declared in every build of torch."""

from torch_atlas.features.op_sets.records import OpSetEntry
from torch_atlas.features.operators.extract.declarations import native_functions
from torch_atlas.features.runtimes.extract.reading import Registry, composite_entries
from torch_atlas.features.runtimes.records import DEFAULT_KERNEL, HOW


def read() -> Registry:
    entries = [
        OpSetEntry(name, fields={} if "MPS" in each.keys else {HOW: DEFAULT_KERNEL}, dialect="torchgen")
        for name, each in native_functions().items()
        if any(key == "MPS" or key.startswith("CompositeExplicit") for key in each.keys)
    ]
    return Registry(entries, composite_entries(but={each.text for each in entries}), drops_assertions=True)
