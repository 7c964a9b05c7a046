"""Which calls have a script, on which page it is, and the links that lead to it."""

from collections import defaultdict
from collections.abc import Collection

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import PageRef
from torch_atlas.features.api.index import all_names
from torch_atlas.features.api.phrases import api_path
from torch_atlas.features.operators.phrases import operator_path
from torch_atlas.features.support.marks import PARTLY, UNKNOWN
from torch_atlas.features.support.records import FAILURES, Result
from torch_atlas.features.support.subjects import Subject, Trial, of_name


def scripted_calls(subject: Subject) -> list[tuple[Trial, list[str]]]:
    """List the ordinary call, and the first call for each other failure, each with the runtimes that its script has."""
    runtimes: dict[str, dict[str, None]] = defaultdict(dict)
    for runtime in subject.runs:
        seen: set[Result] = set()
        for trial, result in subject.results(runtime):
            if trial is subject.trials[0] or (result.outcome in FAILURES and result not in seen):
                seen.add(result)
                runtimes[trial.key][runtime] = None
    # Calls with one key give a runtime the same graph, so they share the first one's script.
    return [(each, list(runtimes.pop(each.key))) for each in subject.trials if each.key in runtimes]


def is_on_python_page(catalog: Catalog, subject: Subject, trial: Trial, runtimes: Collection[str]) -> bool:
    """Say whether an overload's page can leave this script to the page of the Python name whose call it is."""
    if trial.name in ("", subject.target.name) or trial.name not in all_names(catalog):
        return False
    theirs = scripted_calls(of_name(catalog, trial.name))
    return any(each.key == trial.key and set(runtimes) <= set(others) for each, others in theirs)


def details_id(subject: Subject) -> str:
    return f"{subject.target.anchor}--runtimes"


def script_id(subject: Subject, trial: Trial) -> str:
    return f"{subject.target.anchor}--script" + ("" if trial.key == subject.trials[0].key else f"-{trial.key}")


def _link(subject: Subject, anchor: str) -> PageRef:
    kind, name = subject.target.kind, subject.target.name
    return PageRef(operator_path(name) if kind == "op" else api_path(name), "", anchor)


def details_link(subject: Subject) -> PageRef | None:
    """Link to the fold that has what each runtime declares and did."""
    return _link(subject, details_id(subject)) if subject.is_declared or subject.trials else None


def script_links(catalog: Catalog, subject: Subject) -> dict[str, PageRef]:
    """Link to the script of each call that has one, by the call's key."""
    links = {}
    for trial, runtimes in scripted_calls(subject):
        holder = of_name(catalog, trial.name) if is_on_python_page(catalog, subject, trial, runtimes) else subject
        links[trial.key] = _link(holder, script_id(holder, trial))
    return links


def deciding_call(subject: Subject, runtime: str) -> Trial | None:
    """Return the call that gave the observed mark on this runtime, if there is a mark."""
    key = subject.observed_key(runtime)
    return None if key == UNKNOWN else subject.failures(runtime)[0][0] if key == PARTLY else subject.trials[0]
