"""What leads to what: the reverse index of the traces, and the operators that escape Core ATen."""

from collections import defaultdict

from torch_atlas.core.catalog import Catalog

#: Stands for real default export where a table's name is expected. No table can have a space in its name.
AFTER_EXPORT = "default export"


def functional_form(catalog: Catalog, name: str) -> str:
    """``aten.add.Tensor`` for ``aten.add_.Tensor`` and ``aten.add.out``; the name itself if there is no such form."""
    overload = catalog.overloads.get(name)
    if overload is None or overload.variant == "functional":
        return name
    siblings = (each for each in overload.siblings if each in catalog.overloads)
    return next((each for each in siblings if catalog.overloads[each].variant == "functional"), name)


def producers(catalog: Catalog) -> dict[str, dict[str, list[str]]]:
    """For each overload and table, the overloads whose entry produced it, with variants folded."""
    traces = catalog.facts.traces()
    found: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for name, traced in traces.overloads.items():
        source = functional_form(catalog, name)
        results = {table: entry.operators for table, entry in traced.entries.items()}
        results[AFTER_EXPORT] = tuple(each for left in traces.exports_to(name) for each in left)
        for table, operators in results.items():
            for operator in operators:
                # A variant that calls its functional form and copies the result tells nobody anything.
                is_plumbing = source != name and operator in (source, *_WRITE_BACK)
                if operator != name and not is_plumbing:
                    found[operator][table].add(source)
    order = (AFTER_EXPORT, *catalog.facts.table_names)
    return {name: {key: sorted(tables[key]) for key in order if key in tables} for name, tables in found.items()}


_WRITE_BACK = ("aten.copy_.default", "aten.copy.default", "aten.resize_.default", "prims.copy_to.default")


def escapes(catalog: Catalog) -> dict[str, list[str]]:
    """Each non-core overload that default export left of an aten overload, with all that led to it."""
    traces = catalog.facts.traces()
    found: dict[str, set[str]] = defaultdict(set)
    for name in traces.overloads:
        if name.startswith("aten."):
            for operator in {each for left in traces.exports_to(name) for each in left if not catalog.is_core(each)}:
                found[operator].add(name if operator == name else functional_form(catalog, name))
    return {name: sorted(found[name]) for name in sorted(found)}
