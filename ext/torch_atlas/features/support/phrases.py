"""What a runtime declares, and what it did, in words."""

from torch_atlas.document.elements import Code, Piece, Ref, Text, text
from torch_atlas.features.api.phrases import api_ref, differs_text
from torch_atlas.features.coverage.explanations import some
from torch_atlas.features.runtimes.known import RUNTIMES
from torch_atlas.features.runtimes.records import DEFAULT_KERNEL
from torch_atlas.features.runtimes.standings import Standing
from torch_atlas.features.support.marks import MARKS, OF_OUTCOME, declared_key
from torch_atlas.features.support.records import Result
from torch_atlas.features.support.subjects import Trial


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


def result_text(result: Result) -> Text:
    is_quoted = result.outcome in ("raises", "falls-back")
    detail = text(" ", Code(result.detail) if is_quoted else result.detail) if result.detail else None
    return text(MARKS[OF_OUTCOME[result.outcome]], detail)


def trial_text(trial: Trial, about: str = "") -> Text:
    """``about`` is the Python name that the page is about, if any."""
    how = text("with ", differs_text(trial.differs)) if trial.differs else None
    if trial.name in ("", about):
        return text(how or "the ordinary call")
    return text(api_ref(trial.name), how and " ", how)
