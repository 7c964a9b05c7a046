"""What a runtime declares, and what it did, in words."""

from collections.abc import Sequence
from functools import lru_cache

from torch_atlas.document.elements import Code, Piece, Ref, Text, text
from torch_atlas.document.phrases import and_more
from torch_atlas.document.plain import plain
from torch_atlas.features.operators.phrases import some
from torch_atlas.features.python_api.phrases import api_ref, with_text
from torch_atlas.features.runtimes.known import RUNTIMES
from torch_atlas.features.runtimes.marks import MARKS, OF_OUTCOME, declared_key
from torch_atlas.features.runtimes.records import DEFAULT_KERNEL
from torch_atlas.features.runtimes.standings import Standing
from torch_atlas.features.runtimes.subjects import Case, Subject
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


def notes_of(subject: Subject, runtimes: Sequence[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """What a click on each declared cell tells, and on each observed one."""
    declared = tuple(_declared_note(subject.declared[each]) for each in runtimes)
    return declared, tuple(_observed_note(subject, each) for each in runtimes)


@lru_cache(4096)
def _declared_note(standing: Standing) -> str:
    if standing.lacking:
        return f"It lacks {', '.join(standing.lacking)}."
    return f"It becomes {', '.join(standing.left)}." if standing.left else standing.note


def _observed_note(subject: Subject, runtime: str) -> str:
    if not (results := subject.results(runtime)):
        return subject.reason if runtime in subject.runs else ""
    if not (failures := subject.failures(runtime)):
        return results[0][1].message
    shown = failures[:_MOST_FAILURES_NOTED]
    said = [
        plain(text(f"On {title_of(runtime)}, ", case_text(case), ": ", result_text(result))) for case, result in shown
    ]
    return "\n".join([*said, and_more(len(failures), len(shown))]).strip()


def case_text(case: Case, about: str = "") -> Text:
    """``about`` is the Python name that the page is about, if any."""
    how = with_text(case.call.differs) if case.call.differs else None
    if case.name in ("", about):
        return text(how or "the ordinary call")
    return text(api_ref(case.name), how and " ", how)
