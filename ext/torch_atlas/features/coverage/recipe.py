"""The table that a backend should give export, as Python."""

from torch_atlas.calls.scripts import python_for
from torch_atlas.core.catalog import Catalog
from torch_atlas.features.coverage.analysis import Coverage
from torch_atlas.features.export.parts import TABLES
from torch_atlas.observe.exports import KEPT_COMPOSITES, RuntimeTable

_WITHOUT_KEPT = """\
table = {}
for key, function in source.items():
    is_packet = isinstance(key, torch._ops.OpOverloadPacket)
    for op in [getattr(key, name) for name in key.overloads()] if is_packet else [key]:
        if str(op) not in kept and not isinstance(op, str) and not (is_packet and op in source):
            table[op] = function
"""
_TAKING_ENTRIES = "entries |= {op: function for op, function in table.items() if str(op) in taken}"
_OPENING_COMPOSITES = """\
# Export keeps these composites whole, and the runtime gets what their own kernels call.
for op in (operator.attrgetter(name)(torch.ops) for name in sorted(taken)):
    entries[op] = functools.partial(op._op_dk, torch.DispatchKey.CompositeImplicitAutograd)"""


def table_in_python(coverage: Coverage) -> str:
    """Return a script that leaves in ``table`` the very table that the coverage was observed with."""
    if coverage.lowering:
        return _runtimes_table(coverage.catalog, coverage.lowering)
    source = coverage.catalog.facts.get(TABLES, coverage.table)
    # By name, since overloads of other namespaces exist only once something has imported them.
    names = "".join(f"    {name!r},\n" for name in coverage.kept_whole)
    scripted = "".join(
        f"table[{python_for(entry.overload)}] = source[{entry.key!r}]\n"
        for entry in source.entries
        if entry.key and entry.overload not in coverage.native
    )
    kept = f"{{\n{names}}}" if names else "set()"
    return (
        f"import torch\n{source.recipe}\nsource = dict(table.items())\n"
        f"# The backend implements these, so export is to keep them whole.\nkept = {kept}\n{_WITHOUT_KEPT}{scripted}"
        "# Pass it on: torch.export.export(model, inputs).run_decompositions(table)"
    )


def _runtimes_table(catalog: Catalog, lowering: RuntimeTable) -> str:
    if not lowering.decomposes:
        return "# This runtime takes a program as torch.export.export gives it.\ntable = None"
    imports = "import functools\nimport operator\n\n" * (KEPT_COMPOSITES in lowering.entries)
    steps = [f"{imports}import torch\n\nentries = {{}}"]
    for table, overloads in lowering.entries.items():
        names = "".join(f"    {name!r},\n" for name in overloads)
        if table == KEPT_COMPOSITES:
            steps.append(f"taken = {{\n{names}}}\n{_OPENING_COMPOSITES}")
        else:
            steps.append(f"{catalog.facts.get(TABLES, table).recipe}\ntaken = {{\n{names}}}\n{_TAKING_ENTRIES}")
    remark = "# The runtime then drops assertions.\n" * lowering.drops_assertions
    return "\n".join([*steps, f"{remark}table = entries"])
