"""The short answer about an overload: is it core, who decomposes it, and what does export leave?"""

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import Code, Mark, Ref, Table, Text, column, lines, row, text
from torch_atlas.document.marks import core_mark
from torch_atlas.document.phrases import and_more, refs
from torch_atlas.features.decompositions.index import entries_of
from torch_atlas.features.decompositions.traces import OperatorSet, Traces
from torch_atlas.features.operators.index import all_operators
from torch_atlas.features.operators.phrases import op_ref, operator_links
from torch_atlas.features.operators.records import Overload

_MOST_IN_VERDICT = 12
_DEFAULT_KEYS = {"CPU", "CompositeExplicitAutograd", "CompositeExplicitAutogradNonFunctional"}


def verdict_table(catalog: Catalog, overloads: list[Overload], traces: Traces) -> Table:
    columns = (
        column("overload"),
        column("core", "Core ATen"),
        column("tables", "Decomposed in"),
        column("export", "After export"),
    )
    rows = (
        row(
            Ref("op", each.name),
            core_mark(each.core),
            refs("table", entries_of(catalog, each.name)) or "no table",
            lines([after_export(catalog, each, traces), advice(catalog, each, traces)]),
            key=each.name,
        )
        for each in overloads
    )
    return Table(columns, tuple(rows), "overloads")


def after_export(catalog: Catalog, overload: Overload, traces: Traces) -> Text:
    sets = traces.exports_to(overload.name)
    if not sets:
        return text(Mark("raises", "export raises") if traces.exports(overload.name) else Mark("unknown"))
    main, *others = sets

    def other(left: OperatorSet) -> Text:
        if main and set(main) < set(left):
            extra = [name for name in left if name not in main]
            return text("for other inputs also ", operator_links(catalog, extra, _MOST_IN_VERDICT))
        return text("for other inputs: ", left_text(catalog, overload.name, left, _MOST_IN_VERDICT))

    return lines([left_text(catalog, overload.name, main, _MOST_IN_VERDICT), *map(other, others)])


def left_text(catalog: Catalog, name: str, left: OperatorSet, most: int = 0) -> Text:
    if left == (name,):
        return ("stays as it is",)
    return operator_links(catalog, left, most) or ("no operator is left",)


def takes_only_quantized(overload: Overload) -> bool:
    return overload.quantized and not overload.composite and _DEFAULT_KEYS.isdisjoint(overload.dispatch_keys)


def advice(catalog: Catalog, overload: Overload, traces: Traces) -> Text:
    """What a reader who meets this overload can do about it."""
    if takes_only_quantized(overload):
        dynamic = all_operators(catalog).get(f"{overload.operator}_dynamic", [])
        for_cpu = next((each.operator for each in dynamic if "CPU" in each.dispatch_keys), "")
        return text(
            "Its kernel is registered for ",
            Code("QuantizedCPU"),
            " and not for ",
            Code("CPU"),
            ", so it cannot run on a float tensor.",
            text(" The one for CPU is ", Ref("op", for_cpu), ".") if for_cpu else None,
        )
    found = traces.overloads.get(overload.name)
    if found and found.opt_in:
        gives = operator_links(catalog, found.opt_in.operators, 6) or "no operator"
        return text("Opting in to ", Ref("table", found.opt_in.table), " reaches core: ", gives)
    if _must_be_implemented(catalog, overload, traces):
        return ("Not core and in no table: a backend has to implement it.",)
    return ()


def _must_be_implemented(catalog: Catalog, overload: Overload, traces: Traces) -> bool:
    if overload.core or overload.composite or entries_of(catalog, overload.name) or overload.variant != "functional":
        return False
    survives = all(overload.name in left for left in traces.exports_to(overload.name))
    return survives and overload.name.startswith("aten.")


def one_line(catalog: Catalog, overload: Overload, traces: Traces) -> str:
    """The verdict as the lookup shows it."""
    parts = ["Core ATen" if overload.core else "not core"]
    sets = traces.exports_to(overload.name)
    if takes_only_quantized(overload):
        parts.append("takes quantized tensors only")
    elif sets and sets[0] == (overload.name,):
        parts.append("export keeps it")
    elif sets:
        names = [op_ref(name, short=True).label for name in sets[0]]
        parts.append(f"export leaves {', '.join(names[:4]) or 'no operator'}{and_more(len(names), 4)}")
    tables = entries_of(catalog, overload.name)
    return " · ".join([*parts, f"in {', '.join(tables)}" if tables else "in no table"])
