"""The overloads that a kernel serves besides its own, which depends on the tool that the op set is written for."""

import re

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.names import operator_of, overload_from_schema
from torch_atlas.features.op_sets.records import Dialect, OpSetEntry
from torch_atlas.features.operators.index import all_operators, all_overloads, functional_form

_ARGUMENT = re.compile(r"(\S+) (\w+)(?:=(?:\[[^\]]*\]|[^,]*))?(?:,|$)")


def also_served(catalog: Catalog, name: str, dialect: Dialect) -> list[str]:
    overloads = all_overloads(catalog)
    is_out = overloads[name].variant == "out"
    if dialect == "torchgen":
        # Only for a structured operator are the other forms generated from the out= kernel.
        forms = all_operators(catalog)[operator_of(name)] + all_operators(catalog).get(f"{operator_of(name)}_", [])
        return [form.name for form in forms if form.delegate == name]
    functional = functional_form(catalog, name) if is_out and dialect != "selective-build" else name
    served = [functional]
    if dialect == "executorch" and "view_copy" in overloads[functional].tags:
        # ExecuTorch replaces each view by its copying form.
        served.append(functional.replace("_copy.", "."))
    return [each for each in served if each != name and each in overloads]


def served_by_schema(catalog: Catalog, entry: OpSetEntry) -> list[str]:
    """For a schema that names no overload of ours, those with the same arguments.

    It may leave out the overload's name; and ExecuTorch declares out= forms that torch knows only as functional.
    """
    head, bracket, _ = entry.text.partition("(")
    name = entry.text if "::" in head or head.startswith("aten.") else f"aten::{entry.text}"
    if not bracket or not (entry.dialect == "executorch" or overload_from_schema(name).endswith(".default")):
        return []
    forms = all_operators(catalog).get(operator_of(overload_from_schema(name)), [])
    candidates = (form for form in forms if form.schema and form.variant != "out")
    return [form.name for form in candidates if _inputs(form.schema) == _inputs(name)]


def own_operator(catalog: Catalog, entry: OpSetEntry, named: list[str]) -> list[str]:
    """Among a backend's own operators, a name means torch's only if the arguments are of the same types."""
    head, bracket, _ = entry.text.partition("(")
    if "::" in head or head.startswith("aten.") or not (bracket or entry.dialect):
        return named
    overloads, kinds = all_overloads(catalog), [kind for kind, _ in _inputs(entry.text)]
    names = [name for name, each in overloads.items() if each.from_project]
    own = [name for name in names if name.partition(".")[2] in (head, f"{head}.default")]
    return own or [name for name in named if bracket and kinds == [each[0] for each in _inputs(overloads[name].schema)]]


def needs_dense_kernel(catalog: Catalog, name: str) -> bool:
    """Tell whether the overload takes ordinary tensors, as one such as ``_coalesce`` does not."""
    overload = all_overloads(catalog)[name]
    special = "Sparse|Nested|Mkldnn|Meta|Zero" + "|Composite" * bool(overload.default_kernel_error)
    return bool(overload.delegate) or not all(re.match(special, key) for key in overload.declared_keys or [""])


def _inputs(schema: str) -> list[tuple[str, str]]:
    """The type and name of each argument that is not written to."""
    arguments = _ARGUMENT.findall(schema.partition("(")[2].rpartition(") ->")[0])
    return [(kind.replace("SymInt", "int"), name) for kind, name in arguments if "!" not in kind]
