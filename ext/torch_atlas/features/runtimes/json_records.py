"""Adds ``op_sets`` to the JSON of an overload, and to that of each call of a Python name."""

from collections.abc import Iterator

from torch_atlas.calls.call import Call
from torch_atlas.calls.scripts import self_contained
from torch_atlas.core.catalog import Catalog
from torch_atlas.features.operators.records import Overload
from torch_atlas.features.runtimes.front_ends import WAYS
from torch_atlas.features.runtimes.sections import with_its_operator
from torch_atlas.features.runtimes.standings import Standing
from torch_atlas.features.runtimes.subjects import Case, RuntimeSupport, of_name

_Fields = dict[str, object]
_DETAIL = {
    "runs": "It ran. Its results are random, so they were not compared.",
    "falls-back": "Left to other kernels: ",
}


def of_an_overload(catalog: Catalog, overload: Overload) -> Iterator[tuple[str, object]]:
    subject = with_its_operator(catalog, overload)
    first = subject.cases[0] if subject.cases else None
    records = {}
    for runtime, standing in subject.declared.items():
        others = [each for each in subject.all_cases if each is not first and runtime in each.results]
        listed = [{"differs": _differs(each), **_observed(catalog, subject, each, runtime)} for each in others]
        records[runtime] = _declared(standing) | _observed(catalog, subject, first, runtime)
        records[runtime] |= {"other_calls": listed} if listed else {}
    yield "op_sets", records


def of_a_call(catalog: Catalog, call: Call) -> Iterator[tuple[str, object]]:
    subject = of_name(catalog, call.target)
    case = next((each for each in subject.all_cases if each.call.id == call.id), None)
    standings = subject.declared.items()
    yield "op_sets", {name: _declared(each) | _observed(catalog, subject, case, name) for name, each in standings}


def _differs(case: Case) -> list[str]:
    return [each.label for each in case.call.differs] or [case.call.text]


def _declared(standing: Standing) -> _Fields:
    optional = {"how": standing.note if standing.status == "native" else "", "lacking": standing.lacking}
    return {"declared": standing.status} | {key: value for key, value in optional.items() if value}


def _observed(catalog: Catalog, subject: RuntimeSupport, case: Case | None, runtime: str) -> _Fields:
    if not case or runtime not in case.results:
        return {"outcome": "not-run"} | (
            {"detail": subject.reason} if subject.reason and runtime in subject.runs else {}
        )
    result, outcomes = (
        case.results[runtime],
        {key: each.plain_outcome for key, each in case.front_ends[runtime].items()},
    )
    found: _Fields = {"outcome": result.plain_outcome}
    if detail := _DETAIL.get(result.plain_outcome, "") + result.message:
        found["detail"] = detail
    if len(set(outcomes.values())) > 1:
        found["front_ends"] = {way: outcomes[probe] for probe, way in WAYS.items()}
    # The site has them on the page, and thousands of these files.
    if not catalog.whole_site:
        found |= {"call": self_contained(case.call), "script": subject.script(case, runtime).code}
    return found
