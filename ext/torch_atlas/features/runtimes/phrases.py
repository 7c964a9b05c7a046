"""Words what a runtime declares and what it did, and links to each call's script."""

from collections.abc import Sequence
from functools import lru_cache

from torch_atlas.calls.call import Change
from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import Code, PageRef, Piece, Ref, Target, Text, text
from torch_atlas.document.phrases import and_more
from torch_atlas.document.plain import plain
from torch_atlas.features.operators.index import all_overloads
from torch_atlas.features.operators.phrases import operator_path, some
from torch_atlas.features.python_api.index import all_names
from torch_atlas.features.python_api.phrases import api_path, short, with_text
from torch_atlas.features.runtimes.marks import MARKS, declared_key, key_of
from torch_atlas.features.runtimes.records import CAPTURE, DEFAULT_KERNEL, runtime_of
from torch_atlas.features.runtimes.standings import Standing
from torch_atlas.features.runtimes.subjects import Case, RuntimeSupport
from torch_atlas.observe.observation import Observation

BLOCKS_PATH = "runtimes/blocks"
ORDINARY = "the ordinary call"
_MOST_FAILURES_NOTED = 3
_ID_LENGTH = 6


def title_of(name: str) -> str:
    return runtime_of(name).title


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
    is_quoted = result.plain_outcome in ("raises", "falls-back") or result.stage == CAPTURE
    detail = text(" ", Code(result.message) if is_quoted else result.message) if result.message else None
    return text(MARKS[key_of(result)], " PyTorch itself raises" if result.stage == CAPTURE else None, detail)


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
    if subject.reason or not (results := subject.results(runtime)):
        return subject.reason if runtime in subject.runs else ""
    if not (failures := subject.failures(runtime)):
        return results[0][1].message
    shown, opening = failures[:_MOST_FAILURES_NOTED], f"On {title_of(runtime)}, "
    said = [plain(text(opening, case_label(case), ": ", result_text(result))) for case, result in shown]
    return "\n".join([*said, and_more(len(failures), len(shown))]).strip()


def case_label(case: Case, page: RuntimeSupport | None = None) -> str:
    """Describe a call. Its Python name is left out on that name's own page."""
    how = _how(case.call.differs)
    if case.owner.kind != "api" or (page and page.target == case.owner):
        return how or ORDINARY
    return f"{short(case.owner.name)} {how}".rstrip()


@lru_cache(4096)
def _how(differs: tuple[Change, ...]) -> str:
    return plain(with_text(differs))


def has_script(case: Case) -> bool:
    """Say whether a call's script is published. That of a variant which passes everywhere would only fill the site."""
    return bool(case.results) and (not case.call.differs or bool(case.notable_on))


def holder_of(catalog: Catalog, subject: RuntimeSupport, case: Case) -> Target:
    """Return the target on whose page a call's script is. This torch may lack the name whose call it is."""
    pages = all_names(catalog) if case.owner.kind == "api" else all_overloads(catalog)
    return case.owner if case.owner.name in pages else subject.target


def details_id(subject: RuntimeSupport) -> str:
    return f"{subject.target.anchor}--runtimes"


def script_id(holder: Target, case: Case) -> str:
    is_ordinary = not case.call.differs and holder == case.owner
    return f"{holder.anchor}--script" + ("" if is_ordinary else f"-{case.call.id[:_ID_LENGTH]}")


def _link(target: Target, anchor: str, label: str = "") -> PageRef:
    paths = {"op": operator_path, "api": api_path}
    return PageRef(paths[target.kind](target.name) if target.kind in paths else BLOCKS_PATH, label, anchor)


def details_link(subject: RuntimeSupport) -> PageRef | None:
    """Link to the fold that has what each runtime declares and did."""
    return _link(subject.target, details_id(subject)) if subject.is_declared or subject.all_cases else None


def script_link(catalog: Catalog, subject: RuntimeSupport, case: Case, label: str = "") -> PageRef:
    """Link to a call's script, or to the details if it has none."""
    if not has_script(case):
        return _link(subject.target, details_id(subject), label)
    holder = holder_of(catalog, subject, case)
    return _link(holder, script_id(holder, case), label)
