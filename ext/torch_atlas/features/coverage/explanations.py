"""Why an overload stands where it does, in a few words."""

from torch_atlas.calls.call import labels_of
from torch_atlas.core.project import DEFAULT_TABLE
from torch_atlas.document.elements import Code, Mark, Piece, Text, counted, joined, text
from torch_atlas.document.phrases import refs
from torch_atlas.document.plain import plain
from torch_atlas.features.coverage.analysis import CallVerdict, Coverage, Judgement
from torch_atlas.features.export.parts import entries_of
from torch_atlas.features.op_sets.resolving import Resolved, Unrecognised
from torch_atlas.features.operators.index import all_overloads
from torch_atlas.features.operators.phrases import some

_MOST_NAMES = 4


def status_mark(standing: Judgement) -> Mark:
    partly = standing.status == "reachable" and standing.exceptions
    return Mark(standing.status, f"{standing.status} for some inputs" if partly else standing.status)


def explanation(coverage: Coverage, name: str) -> Text:
    standing = coverage.standings[name]
    declared = "the op set says that it is not supported" if name in coverage.resolved.unsupported else None
    # The first example for each outcome.
    distinct = {each.lacking: each for each in reversed(standing.exceptions)}.values()
    exceptions = (_exception(each) for each in standing.exceptions if each in distinct)
    return joined([declared, _main_reason(coverage, name, standing), *exceptions], "; ")


def _main_reason(coverage: Coverage, name: str, standing: Judgement) -> Piece:
    main = standing.main
    if main is None or standing.status == "unknown":
        return standing.reason.rstrip(".")
    if standing.status == "native":
        return text("but export does not keep it whole, and then needs ", some(main.lacking)) if main.lacking else None
    if standing.status == "reachable" and not all_overloads(coverage.catalog)[name].schema:
        return "export puts its body in its place"
    if standing.status == "reachable":
        return text("becomes ", some(main.export.operators)) if main.export.operators else "leaves no operator"
    if main.call.dynamic:
        return text("only with dynamic shapes, export leaves ", some(main.lacking), ", which takes no kernel")
    if main.lacking != (name,):
        return text("needs ", some(main.lacking))
    if name in main.export.applied:
        return "its entry keeps it"
    if tables := [table for table in entries_of(coverage.catalog, name) if table != coverage.table]:
        return text("export keeps it; it is decomposed in ", refs("table", tables))
    return "export keeps it" if name in coverage.entries else "export keeps it, and no table decomposes it"


def _exception(verdict: CallVerdict) -> Text:
    call = verdict.call
    how = Code(labels_of(call.differs) or call.text)
    return text("with ", how, text(" it needs ", some(verdict.lacking)) if verdict.lacking else " it is reachable")


def unrecognised_text(entry: Unrecognised) -> Text:
    reason = f": {entry.reason}" if entry.reason else None
    hint = text(". The nearest name is ", refs("op", [entry.nearest])) if entry.nearest else None
    return text(Code(entry.text), f" on line {entry.line}" if entry.line else None, reason, hint)


def complaints_of(name: str, resolved: Resolved) -> list[str]:
    """Return one message for all the entries that count for no operator, or none if there is no such entry."""
    if not resolved.unrecognised:
        return []
    shown = "; ".join(plain(unrecognised_text(each)) for each in resolved.unrecognised[:_MOST_NAMES])
    count = counted(len(resolved.unrecognised), "entry", "entries")
    return [f"The op set {name} has {count} that cannot be counted, such as: {shown}."]


def what_a_snapshot_lacks(coverage: Coverage) -> Text:
    """Say how many overloads a snapshot cannot settle, and which command would. It is empty if there is none."""
    if not (count := len(coverage.unsettled)):
        return ()
    is_default = coverage.table == DEFAULT_TABLE
    command = f"torch-atlas snapshot --op-set NAME=OP_SET{'' if is_default else ' --table NAME=TABLE'} -o FILE"
    return text(
        f"The snapshot holds no export for {counted(count, 'overload')} with this op set and table, so the result "
        "there is unknown. Use the installed torch, or make a snapshot that settles it: ",
        Code(command),
        ".",
    )
