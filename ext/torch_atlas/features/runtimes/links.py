"""Which calls have a script, on which page it is, and the links that lead to it."""

from collections import defaultdict
from collections.abc import Collection

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import PageRef
from torch_atlas.features.operators.phrases import operator_path
from torch_atlas.features.python_api.index import all_names
from torch_atlas.features.python_api.phrases import api_path
from torch_atlas.features.runtimes.marks import PARTLY, UNKNOWN
from torch_atlas.features.runtimes.subjects import Case, Subject, of_name
from torch_atlas.observe.observation import Observation


def scripted_calls(subject: Subject) -> list[tuple[Case, list[str]]]:
    """List the ordinary call, and the first call for each other failure, each with the runtimes that its script has."""
    runtimes: dict[str, dict[str, None]] = defaultdict(dict)
    for runtime in subject.runs:
        seen: set[Observation] = set()
        for case, result in subject.results(runtime):
            if case is subject.cases[0] or (result.fails and result not in seen):
                seen.add(result)
                runtimes[case.key][runtime] = None
    # Calls with one key give a runtime the same graph, so they share the first one's script.
    return [(each, list(runtimes.pop(each.key))) for each in subject.cases if each.key in runtimes]


def is_on_python_page(catalog: Catalog, subject: Subject, case: Case, runtimes: Collection[str]) -> bool:
    """Say whether an overload's page can leave this script to the page of the Python name whose call it is."""
    if case.name in ("", subject.target.name) or case.name not in all_names(catalog):
        return False
    theirs = scripted_calls(of_name(catalog, case.name))
    return any(each.key == case.key and set(runtimes) <= set(others) for each, others in theirs)


def details_id(subject: Subject) -> str:
    return f"{subject.target.anchor}--runtimes"


def script_id(subject: Subject, case: Case) -> str:
    return f"{subject.target.anchor}--script" + ("" if case.key == subject.cases[0].key else f"-{case.key}")


def _link(subject: Subject, anchor: str) -> PageRef:
    kind, name = subject.target.kind, subject.target.name
    return PageRef(operator_path(name) if kind == "op" else api_path(name), "", anchor)


def details_link(subject: Subject) -> PageRef | None:
    """Link to the fold that has what each runtime declares and did."""
    return _link(subject, details_id(subject)) if subject.is_declared or subject.cases else None


def script_links(catalog: Catalog, subject: Subject) -> dict[str, PageRef]:
    """Link to the script of each call that has one, by the call's key."""
    links = {}
    for case, runtimes in scripted_calls(subject):
        holder = of_name(catalog, case.name) if is_on_python_page(catalog, subject, case, runtimes) else subject
        links[case.key] = _link(holder, script_id(holder, case))
    return links


def deciding_call(subject: Subject, runtime: str) -> Case | None:
    """Return the call that gave the observed mark on this runtime, if there is a mark."""
    key = subject.observed_key(runtime)
    return None if key == UNKNOWN else subject.failures(runtime)[0][0] if key == PARTLY else subject.cases[0]
