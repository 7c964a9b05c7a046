"""Words what a runtime declares and what it did, and links to each call's script."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import lru_cache

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import Code, PageRef, Piece, Ref, Text, text
from torch_atlas.document.phrases import and_more
from torch_atlas.document.plain import plain
from torch_atlas.features.operators.phrases import operator_path, some
from torch_atlas.features.python_api.index import all_names
from torch_atlas.features.python_api.phrases import api_path, api_ref, with_text
from torch_atlas.features.runtimes.records import DEFAULT_KERNEL, RUNTIMES
from torch_atlas.features.runtimes.standings import Standing
from torch_atlas.features.runtimes.subjects import MARKS, OF_OUTCOME, Case, RuntimeSupport, declared_key, of_name
from torch_atlas.observe.observation import Observation

_MOST_FAILURES_NOTED = 3


def title_of(name: str) -> str:
    return RUNTIMES[name].title if name in RUNTIMES else name


def runtime_ref(name: str) -> Ref:
    return Ref("runtime", name, title_of(name))


def declared_text(standing: Standing) -> Text:
    more: Piece = None
    if standing.lacking:
        more = text(" It lacks ", some(standing.lacking), ".")
    elif standing.left:
        more = text(" into ", some(standing.left))
    elif standing.note == DEFAULT_KERNEL:
        more = f" through {standing.note}"
    return text(MARKS[declared_key(standing)], more)


def result_text(result: Observation) -> Text:
    is_quoted = result.plain_outcome in ("raises", "falls-back")
    detail = text(" ", Code(result.message) if is_quoted else result.message) if result.message else None
    return text(MARKS[OF_OUTCOME[result.plain_outcome]], detail)


def notes_of(subject: RuntimeSupport, runtimes: Sequence[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return what a click on each declared cell tells, and what a click on each observed one does."""
    declared = tuple(_declared_note(subject.declared[each]) for each in runtimes)
    return declared, tuple(_observed_note(subject, each) for each in runtimes)


@lru_cache(4096)
def _declared_note(standing: Standing) -> str:
    if standing.lacking:
        return f"It lacks {', '.join(standing.lacking)}."
    return f"It becomes {', '.join(standing.left)}." if standing.left else standing.note


def _observed_note(subject: RuntimeSupport, runtime: str) -> str:
    if not (results := subject.results(runtime)):
        return subject.reason if runtime in subject.runs else ""
    if not (failures := subject.failures(runtime)):
        return results[0][1].message
    shown, opening = failures[:_MOST_FAILURES_NOTED], f"On {title_of(runtime)}, "
    said = [plain(text(opening, case_text(case), ": ", result_text(result))) for case, result in shown]
    return "\n".join([*said, and_more(len(failures), len(shown))]).strip()


def case_text(case: Case, page: RuntimeSupport | None = None) -> Text:
    """Describe a call. Its Python name is left out on that name's own page."""
    how = with_text(case.call.differs)
    if not case.name or (page and page.target.name == case.name):
        return text(how or "the ordinary call")
    return text(api_ref(case.name), how and " ", how)


def scripted_calls(subject: RuntimeSupport) -> list[tuple[Case, list[str]]]:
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


def is_on_python_page(catalog: Catalog, subject: RuntimeSupport, case: Case, runtimes: Collection[str]) -> bool:
    """Say whether an overload's page can leave this script to the page of the Python name whose call it is."""
    if case.name == subject.target.name or case.name not in all_names(catalog):
        return False
    theirs = scripted_calls(of_name(catalog, case.name))
    return any(each.key == case.key and set(runtimes) <= set(others) for each, others in theirs)


def details_id(subject: RuntimeSupport) -> str:
    return f"{subject.target.anchor}--runtimes"


def script_id(subject: RuntimeSupport, case: Case) -> str:
    return f"{subject.target.anchor}--script" + ("" if case.key == subject.cases[0].key else f"-{case.key}")


def _link(subject: RuntimeSupport, anchor: str) -> PageRef:
    kind, name = subject.target.kind, subject.target.name
    return PageRef(operator_path(name) if kind == "op" else api_path(name), "", anchor)


def details_link(subject: RuntimeSupport) -> PageRef | None:
    """Link to the fold that has what each runtime declares and did."""
    return _link(subject, details_id(subject)) if subject.is_declared or subject.cases else None


def script_links(catalog: Catalog, subject: RuntimeSupport) -> dict[str, PageRef]:
    """Link to the script of each call that has one, by the call's key."""
    links = {}
    for case, runtimes in scripted_calls(subject):
        holder = of_name(catalog, case.name) if is_on_python_page(catalog, subject, case, runtimes) else subject
        links[case.key] = _link(holder, script_id(holder, case))
    return links
