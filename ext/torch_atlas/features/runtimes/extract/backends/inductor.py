"""Inductor, the compiler behind ``torch.compile``."""

from msgspec.structs import replace

from torch_atlas.features.runtimes.extract.reading import Registry, composite_entries, entries_of_object
from torch_atlas.features.runtimes.records import EAGER_FALLBACK, HOW
from torch_atlas.worker import compat
from torch_atlas.worker.sources import is_fallback


def read() -> Registry:
    lowering = compat.private(compat.LOWERINGS)
    # An operator's packet is listed too, beside each of its overloads.
    keys = [key for key in lowering.lowerings if not hasattr(key, "overloads")]
    falling_back = {key for key in keys if is_fallback(lowering.lowerings[key])}
    lowered = entries_of_object([key for key in keys if key not in falling_back])
    others = [replace(each, fields={HOW: EAGER_FALLBACK}) for each in entries_of_object(list(falling_back))]
    table = composite_entries() | dict(compat.builtin_table("inductor")[0])
    return Registry([*lowered, *others], table)
