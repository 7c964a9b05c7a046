"""Apple's GPUs in eager mode. It is declared in every build of torch."""

from torch_atlas.features.op_sets.records import OpSetEntry
from torch_atlas.features.runtimes.extract.reading import Registry, composite_entries
from torch_atlas.features.runtimes.records import DEFAULT_KERNEL, HOW
from torch_atlas.worker.declarations import native_functions

#: It picks a kernel by device, so what an export on the CPU makes of it says nothing.
_ATTENTION, _ATTENTION_KERNEL = "scaled_dot_product_attention", "_scaled_dot_product_attention_math_for_mps"
#: Export wraps this around a check. Eager mode calls the check itself.
_EFFECTS = "higher_order.with_effects"


def read() -> Registry:
    declared = native_functions()
    entries = [
        OpSetEntry(name, fields={} if "MPS" in each.keys else {HOW: DEFAULT_KERNEL}, dialect="torchgen")
        for name, each in declared.items()
        if any(key == "MPS" or key.startswith("CompositeExplicit") for key in each.keys) or name.startswith("aten.sym_")
    ]
    entries.append(OpSetEntry(_EFFECTS, fields={HOW: "needs no kernel"}))
    if f"aten.{_ATTENTION_KERNEL}.default" in declared:
        entries.append(OpSetEntry(f"aten.{_ATTENTION}.default", fields={HOW: f"through {_ATTENTION_KERNEL}"}))
    return Registry(entries, composite_entries(but={each.text for each in entries}), drops_assertions=True)
