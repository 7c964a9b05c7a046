"""Works out in which of the recorded releases the observations on a card hold."""

from collections.abc import Callable, Mapping
from itertools import takewhile
from typing import Any, NamedTuple

from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.core.environment import minor_of, version_of
from torch_atlas.core.grouping import by_key
from torch_atlas.core.part import Part
from torch_atlas.features.dtypes.records import OPERATOR_DTYPES, PYTHON_DTYPES, Dtypes
from torch_atlas.features.export.parts import TORCHS_TRACES
from torch_atlas.features.export.traces import Traces
from torch_atlas.features.python_api.index import CALLS
from torch_atlas.features.python_api.records import PythonCalls
from torch_atlas.features.training.index import TORCHS_BACKWARDS, Backwards
from torch_atlas.observe.backward import BACKWARD, Backward
from torch_atlas.store.recorded import recordings_by_release

#: What a card shows of a target, by what each value is about. It is empty if nothing was observed.
_Shown = Mapping[str, object]


class _Subject(NamedTuple):
    label: str
    part: Part[Any]
    shown: Callable[[Any, str], _Shown]


def _export(traces: Traces, name: str) -> _Shown:
    return next(({"": (each.outcome, each.operators)} for _, each in traces.exports(name)), {})


def _needs(backward: Backward) -> _Shown:
    return {"": (backward.outcome, sorted(backward.operators))} if backward.is_known else {}


def _backward(backwards: Backwards, name: str) -> _Shown:
    return next((_needs(each) for _, each in backwards.seen(BACKWARD, name, Backward)), {})


def _python_export(calls: PythonCalls, name: str) -> _Shown:
    return next(({"": each.export.stages} for each in calls.of(name).calls), {})


def _python_backward(calls: PythonCalls, name: str) -> _Shown:
    return _needs(calls.of(name).working.backward) if calls.of(name).calls else {}


def _dtypes(dtypes: Dtypes, name: str) -> _Shown:
    """Leave out what depends on the CPU, since releases may be recorded on different ones."""
    known = (each for each in dtypes.of(name).results if each.plain_outcome != "not-run" and not each.depends_on_cpu)
    return {dtype: each.plain_outcome for each in known for dtype in each.dtypes}


OF_AN_OVERLOAD = (
    _Subject("export", TORCHS_TRACES, _export),
    _Subject("backward", TORCHS_BACKWARDS, _backward),
    _Subject("dtypes", OPERATOR_DTYPES, _dtypes),
)
OF_A_NAME = (
    _Subject("export", CALLS, _python_export),
    _Subject("backward", CALLS, _python_backward),
    _Subject("dtypes", PYTHON_DTYPES, _dtypes),
)


def _agree(one: _Shown, other: _Shown) -> bool:
    shared = one.keys() & other.keys()
    return bool(shared) and all(one[key] == other[key] for key in shared)


@per_catalog
def _periods(catalog: Catalog, subject: _Subject) -> dict[str, str]:
    """Word, for each target, the run of releases around the one that is shown in which the same was observed."""
    if not (recording := catalog.facts.recording(subject.part)):
        return {}
    shown = {
        release: {name: subject.shown(record, name) for name in record.targets}
        for release, record in recordings_by_release(subject.part)
    }
    releases = list(shown)
    if (here := version_of(recording.torch)) not in shown:
        return {}

    def period(name: str) -> str:
        def holds(release: str) -> bool:
            return _agree(shown[here][name], shown[release].get(name, {}))

        place = releases.index(here)
        *_, first = takewhile(holds, releases[place::-1])
        *_, last = takewhile(holds, releases[place:])
        if last == releases[-1]:
            return f"since {minor_of(first)}"
        return f"in {minor_of(first)} only" if first == last else f"from {minor_of(first)} to {minor_of(last)}"

    return {name: period(name) for name, each in shown[here].items() if each}


def holding_text(catalog: Catalog, subjects: tuple[_Subject, ...], name: str) -> str:
    """Say since when the card's observations hold. Only a site does, as it takes reading every recorded release."""
    if stand_in := catalog.facts.stand_in(subjects[0].part):
        return f"observed with {stand_in}, the nearest recorded release, and not with this torch"
    if not catalog.whole_site:
        return ""
    periods = by_key((found, each.label) for each in subjects if (found := _periods(catalog, each).get(name)))
    if len(periods) == 1:
        return f"as observed {next(iter(periods))}"
    said = ", ".join(f"{' and '.join(labels)} {period}" for period, labels in periods.items())
    return said and f"as observed: {said}"
