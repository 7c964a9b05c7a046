"""The table that a backend should give export, as Python."""

from torch_atlas.features.coverage.analysis import Coverage
from torch_atlas.features.decompositions.parts import TABLES
from torch_atlas.features.operators.phrases import python_for

_WITHOUT_KEPT = """\
table = {}
for key, function in source.items():
    is_packet = isinstance(key, torch._ops.OpOverloadPacket)
    for op in [getattr(key, name) for name in key.overloads()] if is_packet else [key]:
        if str(op) not in kept and not isinstance(op, str) and not (is_packet and op in source):
            table[op] = function
"""


def table_in_python(coverage: Coverage) -> str:
    """It leaves in ``table`` the very table that the coverage was observed with."""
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
