"""The support row on the page of an operator or of a Python name, and the evidence behind it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import (
    Block,
    Folded,
    Grid,
    GridRow,
    Listing,
    PageRef,
    Section,
    Strong,
    Table,
    Text,
    bullets,
    column,
    joined,
    lines,
    paragraph,
    row,
    text,
)
from torch_atlas.features.api.phrases import api_ref
from torch_atlas.features.operators.index import overloads_named
from torch_atlas.features.operators.records import Overload
from torch_atlas.features.support import scripts
from torch_atlas.features.support.marks import MARKS, OF_OUTCOME, UNKNOWN
from torch_atlas.features.support.phrases import declared_text, result_text, runtime_ref, title_of, trial_text
from torch_atlas.features.support.records import FAILURES, Result
from torch_atlas.features.support.subjects import Subject, Trial, of_name, of_overload, op_set_names

SECTION_ID = "where-it-runs"
_MOST_CALLS_NAMED = 4


def _is_shown(subject: Subject) -> bool:
    return any(each.status != "unknown" for each in subject.declared.values())


def operator_opening(catalog: Catalog, name: str) -> Iterator[Block]:
    overloads = overloads_named(catalog, name)
    names = [each.name for each in overloads]
    # Export removes an out= form before any runtime sees it.
    called = [each for each in overloads if each.variant != "out" and each.name.startswith("aten.")]
    subjects = {each.name.rpartition(".")[2]: of_overload(catalog, each.name, names) for each in called}
    if shown := {label: each for label, each in subjects.items() if _is_shown(each)}:
        yield _section(catalog, shown, "")


def overload_details(catalog: Catalog, overload: Overload) -> Iterator[Block]:
    if overload.variant != "out" and overload.name.startswith("aten."):
        yield from _details(catalog, of_overload(catalog, overload.name), "")


def python_details(catalog: Catalog, name: str) -> Iterator[Block]:
    if (subject := of_name(catalog, name)).declared:
        yield _section(catalog, {"": subject}, name, *_details(catalog, subject, name))


def _section(catalog: Catalog, subjects: Mapping[str, Subject], about: str, *more: Block) -> Section:
    columns = op_set_names(catalog)
    rows = []
    for label, subject in subjects.items():
        for layer, keys in zip(("Declared", "Observed"), subject.keys(columns), strict=True):
            if layer == "Declared" or keys.strip(UNKNOWN):
                rows.append(GridRow(text(Strong(layer), f" {label}" if len(subjects) > 1 else None), (keys,)))
    grid = Grid("Runtime", tuple(map(title_of, columns)), tuple(rows), MARKS)
    several = len(subjects) > 1
    problems = [line for label, each in subjects.items() for line in _problems(each, label * several, about)]
    link = paragraph(PageRef("runtimes", "All operators by runtime", optional=True), style="note")
    return Section("Where it runs", (grid, *([bullets(problems)] if problems else []), *more, link), id=SECTION_ID)


def _problems(subject: Subject, label: str, about: str) -> Iterator[Text]:
    """A line for each way to fail. Only a difference is short enough to give here."""
    runtimes: dict[Text, list[str]] = defaultdict(list)
    for runtime in subject.runs:
        by_outcome: dict[str, list[tuple[Trial, Result]]] = defaultdict(list)
        for trial, result in subject.failures(runtime):
            by_outcome[result.outcome].append((trial, result))
        for failures in by_outcome.values():
            trial, result = failures[0]
            verdict = result_text(result) if result.outcome == "differs" else text(MARKS[OF_OUTCOME[result.outcome]])
            shown = failures[: 1 if trial is subject.trials[0] else _MOST_CALLS_NAMED]
            calls = joined((trial_text(each, about) for each, _ in shown), "; ")
            rest = f", and {len(failures) - len(shown)} more" if failures[len(shown) :] else None
            runtimes[text(verdict, " for " * (not trial.differs or trial.name != about) or " ", calls, rest)].append(
                runtime
            )
    return (
        text(joined(map(runtime_ref, names)), label and f", {label}", ": ", line) for line, names in runtimes.items()
    )


def _details(catalog: Catalog, subject: Subject, about: str) -> Iterator[Block]:
    if not _is_shown(subject) and not subject.trials:
        return
    alike: dict[tuple[Text, Text], list[str]] = defaultdict(list)
    for name, standing in subject.declared.items():
        alike[declared_text(standing), _observed_text(subject, name, about)].append(name)
    rows = tuple(row(joined(map(runtime_ref, names)), *cells) for cells, names in alike.items())
    table = Table((column("runtime"), column("declared"), column("observed")), rows, "runtimes")
    reason = [paragraph(subject.reason)] if subject.reason else []
    # A terminal cannot fold them. It has them in the JSON.
    listings = _scripts(subject, about) if catalog.whole_site else ()
    yield Folded(text(Strong("By runtime"), ": what is lacking, messages and scripts"), (table, *reason, *listings))


def _observed_text(subject: Subject, runtime: str, about: str) -> Text:
    calls: dict[Result, list[Trial]] = defaultdict(list)
    for trial, result in (*subject.results(runtime), *subject.retyped_results(runtime)):
        calls[result].append(trial)
    if len(calls) == 1 and len(subject.trials) == 1 and not subject.retyped:
        return result_text(*calls)
    described = (
        text(result_text(result), " (", joined((trial_text(each, about) for each in trials), "; "), ")")
        for result, trials in calls.items()
    )
    return lines(described) or text(MARKS[UNKNOWN])


def _scripts(subject: Subject, about: str) -> Iterator[Block]:
    """That of the ordinary call, and of the first call for each other failure."""
    runners: dict[str, dict[str, str]] = defaultdict(dict)
    for runtime, runs in subject.runs.items():
        seen: set[Result] = set()
        for trial, result in subject.results(runtime):
            if trial is subject.trials[0] or (result.outcome in FAILURES and result not in seen):
                seen.add(result)
                runners[trial.key][runtime] = runs.runner
    trials = [each for each in subject.trials if each.key in runners]
    for trial in (each for each in trials if each.name in ("", about)):
        # Thousands of these would take a third of a build to highlight.
        listing = Listing(scripts.script_of_all(trial.case, runners[trial.key]), "text")
        titles = ", ".join(map(title_of, runners[trial.key]))
        yield Folded(text(f"The script for {titles}: ", trial_text(trial, about)), (listing,))
    if elsewhere := dict.fromkeys(each.name for each in trials if each.name not in ("", about)):
        yield paragraph("The scripts are on the page of ", joined(map(api_ref, elsewhere), " and of "), ".")
