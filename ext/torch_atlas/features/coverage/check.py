"""Checks that a stored result is still true, that the op set names only operators, and that its table matches eager."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from torch_atlas.core import limits
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.files import decoded, read_within
from torch_atlas.document.elements import counted
from torch_atlas.document.plain import plain
from torch_atlas.features.coverage.analysis import STATUSES, Coverage
from torch_atlas.features.coverage.explanations import unrecognised_text, what_a_snapshot_lacks
from torch_atlas.features.coverage.exports import default_exports
from torch_atlas.features.export.parts import TABLES, TRACES
from torch_atlas.features.export.traces import DIFFERS_BY_ROUNDING, DIFFERS_ON_GUESSES, EntryTrace

#: How much a backend can do with an overload. One that the result does not name is absent.
_WORTH = {"native": 3, "reachable": 2, "reachable for some inputs": 1, "missing": 0, "unknown": 0, "absent": 0}


class Earlier(msgspec.Struct):
    """The keys of a stored ``--json`` result that a check reads."""

    native: list[str]
    reachable: list[str]
    missing: list[str] = []
    unknown: list[str] = []
    depends_on_input: list[str] = []
    #: Results had no such key while they were estimated.
    dtypes: dict[str, list[str]] | msgspec.UnsetType = msgspec.UNSET


class Findings(msgspec.Struct):
    """What a check found, as lists of sentences. Any but ``unchecked`` fails the check."""

    lost: list[str] = []
    gained: list[str] = []
    changed: list[str] = []
    not_counted: list[str] = []
    differs_from_eager: list[str] = []
    unchecked: list[str] = []

    @property
    def outdated(self) -> list[str]:
        return [*self.lost, *self.gained, *self.changed]

    @property
    def failures(self) -> list[str]:
        return [*self.outdated, *self.not_counted, *self.differs_from_eager]


def read_earlier(path: Path) -> Earlier:
    cure = "Make it with `torch-atlas coverage OP_SET --json > FILE`."
    data = read_within(path, limits.OP_SET_FILE_BYTES, "earlier result", cure)
    try:
        earlier = msgspec.json.decode(decoded(data), type=Earlier)
    except (msgspec.DecodeError, RecursionError) as error:
        raise AtlasError(f"{path} is not a result of coverage ({error}). {cure}") from error
    if earlier.dtypes is msgspec.UNSET:
        raise AtlasError(
            f"{path} is from an earlier torch-atlas, which estimated its results, so they cannot be compared. "
            f"Write it again: run this command with `--json > {path}` in place of `--check {path}`."
        )
    return earlier


def check(coverage: Coverage, earlier: Earlier) -> Findings:
    if lacking := what_a_snapshot_lacks(coverage):
        raise AtlasError(f"The check cannot be made. {plain(lacking)}")
    findings = Findings()
    _compare(coverage, earlier, findings)
    if coverage.lowering:
        return findings
    findings.not_counted += (
        f"Not counted: {plain(unrecognised_text(each))}"
        for each in coverage.resolved.unrecognised
        if not coverage.is_built_in
    )
    facts = coverage.catalog.facts
    table = facts.get(TABLES, coverage.table)
    # Export's own entry for a composite custom operator is that operator's kernel.
    own = [entry.overload for entry in table.entries if entry.overload in table.own and entry.kind != "composite"]
    traces = facts.exact.get(TRACES, only=own)
    for name in own:
        trace = traces.entry(coverage.table, name)
        if differences := list(_differences(trace)) or _export_failure(coverage, name):
            findings.differs_from_eager += (f"The entry of {name} {each}" for each in differences)
        elif not trace.comparison.matched:
            reason = trace.message or next(iter(trace.comparison.not_compared), "it declined every example")
            findings.unchecked.append(f"The entry of {name} was not compared with eager: {reason.rstrip('.')}.")
        else:
            findings.unchecked += (f"The entry of {name} {each}" for each in _left_open(trace))
    return findings


def _left_open(trace: EntryTrace) -> Iterator[str]:
    """Yield what is not known to be right about an entry that matches eager on other examples."""
    for reason, count in trace.comparison.not_compared.items():
        if reason != DIFFERS_BY_ROUNDING:
            yield f"was not compared with eager on {counted(count, 'example')}: {reason}."
    for failure in trace.failures:
        if failure.outcome == "raises":
            yield f"raises for {failure.inputs}, which eager takes: {failure.message}"


def _states(by_status: dict[str, list[str]], partly: set[str]) -> dict[str, str]:
    return {
        name: f"{status} for some inputs" if status == "reachable" and name in partly else status
        # Of two claims about one overload, the greater is the one to check.
        for status, names in reversed(by_status.items())
        for name in names
    }


def _compare(coverage: Coverage, earlier: Earlier, findings: Findings) -> None:
    before = _states({status: getattr(earlier, status) for status in STATUSES}, set(earlier.depends_on_input))
    partly = {name for name, each in coverage.standings.items() if each.exceptions}
    now = _states({status: coverage.names(status) for status in STATUSES}, partly)
    old_dtypes, dtypes = earlier.dtypes or {}, coverage.resolved.dtype_limits
    for name in sorted(before.keys() | now.keys()):
        old, new = before.get(name, "absent"), now.get(name, "absent")
        sentence = f"{name} was {old} and is now {new}"
        if _WORTH[old] != _WORTH[new]:
            (findings.lost if _WORTH[old] > _WORTH[new] else findings.gained).append(sentence)
        elif old != new and "absent" not in (old, new):
            findings.changed.append(sentence)
        elif sorted(old_dtypes.get(name, [])) != dtypes.get(name, []):
            was, has = (", ".join(each.get(name, [])) or "any dtype" for each in (old_dtypes, dtypes))
            findings.changed.append(f"{name} took {was} and now takes {has}")


def _differences(trace: EntryTrace) -> Iterator[str]:
    """Yield the ways in which an entry is known to be wrong."""
    if smallest := trace.comparison.smallest:
        yield f"differs from eager for {smallest.inputs}. {smallest.detail}"
    elif DIFFERS_ON_GUESSES in trace.comparison.not_compared:
        yield "differs from eager on inputs that we guessed. If they may be invalid, give yours with --examples."
    # An entry need not take every exotic example, but it must take some.
    for failure in trace.failures:
        if failure.outcome in ("crashes", "hangs") or (failure.outcome == "raises" and not trace.graphs):
            yield f"{failure.outcome} for {failure.inputs}, which eager takes: {failure.message}"


def _export_failure(coverage: Coverage, name: str) -> list[str]:
    """Say if the entry makes export fail. It may do so with eager's values, as when it writes to its input."""
    main = coverage.standings[name].main if name in coverage.standings else None
    exports_by_default = default_exports(coverage.catalog).exports_to(name)
    if main and main.export.error and name in main.export.applied and exports_by_default:
        return [f"makes export fail for {main.call.text}: {main.export.error}"]
    return []
