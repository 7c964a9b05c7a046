"""Adds what runtimes declare and did to the card, the page and the JSON of an operator or of a Python name."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from torch_atlas.calls.scripts import self_contained
from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import (
    Block,
    Folded,
    Grid,
    GridRow,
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
from torch_atlas.document.phrases import Fact
from torch_atlas.features.operators.index import all_operators, overloads_named
from torch_atlas.features.operators.records import Overload
from torch_atlas.features.python_api.phrases import api_ref
from torch_atlas.features.runtimes.parts import reaches_runtimes
from torch_atlas.features.runtimes.phrases import (
    case_text,
    declared_text,
    details_id,
    is_on_python_page,
    result_text,
    runtime_ref,
    script_id,
    scripted_calls,
    title_of,
)
from torch_atlas.features.runtimes.records import RUNTIMES
from torch_atlas.features.runtimes.subjects import (
    MARKS,
    OF_OUTCOME,
    UNKNOWN,
    Case,
    RuntimeSupport,
    of_name,
    of_overload,
    op_set_names,
)
from torch_atlas.observe.observation import Observation

SECTION_ID = "where-it-runs"
_MOST_CALLS_NAMED = 4
#: A random result was converted and not compared, and what a delegate leaves to others it did not run.
_PUBLIC_OUTCOME = {"runs": "converts", "falls-back": "not-run"}
_DETAIL = {"runs": "It ran. Its results are random, so they were not compared.", "falls-back": "Not delegated: "}


def _with_its_operator(catalog: Catalog, overload: Overload) -> RuntimeSupport:
    return of_overload(catalog, overload.name, [each.name for each in all_operators(catalog)[overload.operator]])


def overload_card(catalog: Catalog, overload: Overload) -> Iterator[Fact]:
    if reaches_runtimes(overload):
        yield _fact(_with_its_operator(catalog, overload))


def python_card(catalog: Catalog, name: str) -> Iterator[Fact]:
    yield _fact(of_name(catalog, name))


def _fact(subject: RuntimeSupport) -> Fact:
    by_mark = defaultdict(list)
    for runtime in (each for each in RUNTIMES if each in subject.declared):
        by_mark[subject.best_key(runtime)].append(title_of(runtime))
    groups = ((mark, f" {', '.join(by_mark[key])}") for key, mark in MARKS.items() if key in by_mark)
    return Fact("runtime", "Runtimes", MARKS[UNKNOWN] if list(by_mark) == [UNKNOWN] else joined(groups, "; "))


def operator_opening(catalog: Catalog, name: str) -> Iterator[Block]:
    overloads = overloads_named(catalog, name)
    names, called = [each.name for each in overloads], filter(reaches_runtimes, overloads)
    subjects = {each.name.rpartition(".")[2]: of_overload(catalog, each.name, names) for each in called}
    if shown := {label: each for label, each in subjects.items() if each.is_declared}:
        yield _section(catalog, shown)


def overload_details(catalog: Catalog, overload: Overload) -> Iterator[Block]:
    if reaches_runtimes(overload):
        yield from _details(catalog, of_overload(catalog, overload.name))


def python_details(catalog: Catalog, name: str) -> Iterator[Block]:
    if (subject := of_name(catalog, name)).declared:
        yield _section(catalog, {"": subject}, *_details(catalog, subject))


def _section(catalog: Catalog, subjects: Mapping[str, RuntimeSupport], *more: Block) -> Section:
    columns, rows, problems = op_set_names(catalog), [], list[Text]()
    for name, subject in subjects.items():
        label = name if len(subjects) > 1 else ""
        problems += _problems(subject, label)
        for layer, keys in zip(("Declared", "Observed"), subject.keys(columns), strict=True):
            if layer == "Declared" or keys.strip(UNKNOWN):
                rows.append(GridRow(text(Strong(layer), label and f" {label}"), (keys,)))
    grid = Grid("Runtime", tuple(map(title_of, columns)), tuple(rows), MARKS)
    link = paragraph(PageRef("runtimes", "All operators by runtime", optional=True), style="note")
    return Section("Where it runs", (grid, *([bullets(problems)] if problems else []), *more, link), id=SECTION_ID)


def _problems(subject: RuntimeSupport, label: str) -> Iterator[Text]:
    """Yield a line for each way in which calls fail. Only a difference has a message that is short enough for it."""
    runtimes = defaultdict(list)
    for runtime in subject.runs:
        by_outcome = defaultdict(list)
        for case, result in subject.failures(runtime):
            by_outcome[result.plain_outcome].append((case, result))
        for outcome, failures in by_outcome.items():
            case, result = failures[0]
            verdict = result_text(result) if outcome == "differs" else MARKS[OF_OUTCOME[outcome]]
            shown = failures[: 1 if case is subject.cases[0] else _MOST_CALLS_NAMED]
            calls = joined((case_text(each, subject) for each, _ in shown), "; ")
            rest = f", and {len(failures) - len(shown)} more" if failures[len(shown) :] else None
            is_variant = case.call.differs and case.name == subject.target.name
            runtimes[text(verdict, " " if is_variant else " for ", calls, rest)].append(runtime)
    for line, names in runtimes.items():
        yield text(joined(map(runtime_ref, names)), label and f", {label}", ": ", line)


def _details(catalog: Catalog, subject: RuntimeSupport) -> Iterator[Block]:
    if not subject.is_declared and not subject.cases:
        return
    alike: dict[tuple[Text, Text], list[str]] = defaultdict(list)
    for name, standing in subject.declared.items():
        alike[declared_text(standing), _observed_text(subject, name)].append(name)
    rows = tuple(row(joined(map(runtime_ref, names)), *cells) for cells, names in alike.items())
    table = Table((column("runtime"), column("declared"), column("observed")), rows, "runtimes")
    reason = [paragraph(subject.reason)] if subject.reason else []
    # A terminal cannot fold them. It has them in the JSON.
    listings = _scripts(catalog, subject) if catalog.whole_site else ()
    summary = text(Strong("By runtime"), ": what is lacking, messages and scripts")
    yield Folded(summary, (table, *reason, *listings), ids=(details_id(subject),))


def _observed_text(subject: RuntimeSupport, runtime: str) -> Text:
    calls: dict[Observation, list[Case]] = defaultdict(list)
    for case, result in (*subject.results(runtime), *subject.results_of(subject.retyped, runtime)):
        calls[result].append(case)
    if len(calls) == 1 and len(subject.cases) == 1 and not subject.retyped:
        return result_text(*calls)
    described = (
        text(result_text(result), " (", joined((case_text(each, subject) for each in cases), "; "), ")")
        for result, cases in calls.items()
    )
    return lines(described) or text(MARKS[UNKNOWN])


def _scripts(catalog: Catalog, subject: RuntimeSupport) -> Iterator[Block]:
    elsewhere = {}
    for case, runtimes in scripted_calls(subject):
        if is_on_python_page(catalog, subject, case, runtimes):
            elsewhere[case.name] = api_ref(case.name)
            continue
        # Where there are several calls, the table above may be too long to show this one's message beside its script.
        results = [(each, seen) for each in runtimes for _, seen in subject.results_of([case], each)]
        failures = [text(title_of(each), ": ", result_text(seen)) for each, seen in results if seen.fails]
        summary = text(f"The script for {', '.join(map(title_of, runtimes))}: ", case_text(case, subject))
        messages = [paragraph(lines(failures))] if failures and subject.cases[1:] else []
        yield Folded(summary, (*messages, subject.script(case, runtimes)), ids=(script_id(subject, case),))
    if elsewhere:
        yield paragraph("The scripts are on the page of ", joined(elsewhere.values(), " and of "), ".")


def overload_json(catalog: Catalog, overload: Overload) -> Iterator[tuple[str, object]]:
    subject = _with_its_operator(catalog, overload)
    yield "op_sets", {name: _record(catalog, subject, name) for name in subject.declared}


def _record(catalog: Catalog, subject: RuntimeSupport, runtime: str) -> dict[str, object]:
    def outcome(case: Case, result: Observation) -> dict[str, object]:
        found: dict[str, object] = {"outcome": _PUBLIC_OUTCOME.get(result.plain_outcome, result.plain_outcome)}
        if detail := _DETAIL.get(result.plain_outcome, "") + result.message:
            found["detail"] = detail
        # The site has them on the page, and thousands of these files.
        if not catalog.whole_site:
            found |= {"call": self_contained(case.call), "script": subject.script(case, [runtime]).code}
        return found

    standing, results = subject.declared[runtime], subject.results(runtime)
    typical = outcome(*results[0]) if results else {"outcome": "not-run"}
    optional = {
        "how": standing.note if standing.status == "native" else "",
        "lacking": standing.lacking,
        "other_calls": [
            {"differs": [each.label for each in case.call.differs], **outcome(case, result)}
            for case, result in (*results[1:], *subject.results_of(subject.retyped, runtime))
            if case.call.differs
        ],
    }
    return {"declared": standing.status, **typical} | {key: value for key, value in optional.items() if value}
