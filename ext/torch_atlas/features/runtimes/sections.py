"""Adds what runtimes declare and did to the card and the page of an operator or of a Python name."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import (
    Block,
    Evidence,
    Grid,
    GridRow,
    PageRef,
    Piece,
    Section,
    Strong,
    Target,
    Text,
    bullets,
    joined,
    paragraph,
    text,
)
from torch_atlas.document.phrases import Fact
from torch_atlas.features.operators.index import all_operators, overloads_named
from torch_atlas.features.operators.records import Overload
from torch_atlas.features.reports.index import in_short
from torch_atlas.features.runtimes import blocks_page
from torch_atlas.features.runtimes.cures.evidence import cures_on
from torch_atlas.features.runtimes.cures.pages import cure_blocks
from torch_atlas.features.runtimes.details import details
from torch_atlas.features.runtimes.front_ends import TRACING_TORCH, deciding_probe, way_of
from torch_atlas.features.runtimes.marks import MARKS, UNKNOWN, is_notable, is_taken, key_of
from torch_atlas.features.runtimes.parts import reaches_runtimes
from torch_atlas.features.runtimes.phrases import ORDINARY, case_label, result_text, runtime_ref, script_link, title_of
from torch_atlas.features.runtimes.records import EXPORTED, HALVES, RUNTIMES
from torch_atlas.features.runtimes.subjects import (
    DEPLOYED,
    TRAINING,
    Case,
    RuntimeSupport,
    of_name,
    of_overload,
    op_set_names,
    runners_of,
)

SECTION_ID = "where-it-runs"
_MOST_CALLS_NAMED = 3
_ROWS = {DEPLOYED: "Observed", **{each: f"In {each}" for each in (*HALVES, TRAINING)}}


def with_its_operator(catalog: Catalog, overload: Overload) -> RuntimeSupport:
    return of_overload(catalog, overload.name, [each.name for each in all_operators(catalog)[overload.operator]])


def overload_card(catalog: Catalog, overload: Overload) -> Iterator[Fact]:
    if reaches_runtimes(overload):
        yield from _facts(catalog, with_its_operator(catalog, overload))


def python_card(catalog: Catalog, name: str) -> Iterator[Fact]:
    yield from _facts(catalog, of_name(catalog, name))


def _facts(catalog: Catalog, subject: RuntimeSupport) -> Iterator[Fact]:
    runtimes = [each for each in (*RUNTIMES, *runners_of(catalog)) if each in subject.declared]
    deployed = _by_mark(catalog, subject, DEPLOYED, {each: subject.best_key(each) for each in runtimes})
    trains = subject.cases and subject.cases[0].group == TRAINING
    yield Fact("runtime", "Runtimes, in training mode" if trains else "Runtimes", deployed or MARKS[UNKNOWN])
    keys = {each: key for each in runtimes if (key := subject.observed_key(each, TRAINING)) != UNKNOWN}
    if keys:
        yield Fact("runtime", "Runtimes, in training mode", _by_mark(catalog, subject, TRAINING, keys))


def _by_mark(catalog: Catalog, subject: RuntimeSupport, group: str, keys: Mapping[str, str]) -> Text:
    titles: dict[str, list[Piece]] = defaultdict(list)
    cured: dict[str, list[str]] = defaultdict(list)
    for runtime, key in keys.items():
        case = _notable_case(subject, runtime, group)
        title = script_link(catalog, subject, case, title_of(runtime)) if case else title_of(runtime)
        is_out_of_reach = not catalog.facts.build.can_trace and _passes_only_traced(subject, runtime, group)
        titles[key].append(text(title, f" ({TRACING_TORCH})") if is_out_of_reach else title)
        if case and case.results[runtime].fails and case.call.id in cures_on(catalog, runtime):
            cured[key].append(title_of(runtime))

    def cure_note(key: str) -> str:
        where = "" if len(cured[key]) == len(titles[key]) else f" on {', '.join(cured[key])}"
        return f" (with a cure{where})" if cured[key] else ""

    marks = (text(mark, " ", joined(titles[key]), cure_note(key)) for key, mark in MARKS.items() if key in titles)
    return joined(marks, "; ") if set(titles) - {UNKNOWN} else ()


def _passes_only_traced(subject: RuntimeSupport, runtime: str, group: str) -> bool:
    if not subject.deciding_case(runtime, group):
        return False
    ordinary, result = subject.results(runtime, group)[0]
    exported = ordinary.front_ends[runtime].get(EXPORTED)
    return is_taken(result) and bool(exported and exported.fails)


def _notable_case(subject: RuntimeSupport, runtime: str, group: str) -> Case | None:
    case = subject.deciding_case(runtime, group)
    return case if case and is_notable(case.results[runtime]) else None


def operator_opening(catalog: Catalog, name: str) -> Iterator[Block]:
    overloads = overloads_named(catalog, name)
    names, called = [each.name for each in overloads], filter(reaches_runtimes, overloads)
    subjects = {each.name.rpartition(".")[2]: of_overload(catalog, each.name, names) for each in called}
    if shown := {label: each for label, each in subjects.items() if each.is_declared}:
        yield _section(catalog, shown)


def section_anchor(catalog: Catalog, subject: Target) -> str:
    """Return the id of "Where it runs", if the site has that on the page of an operator or a Python name."""
    if not catalog.whole_site or subject.kind != "op":
        return SECTION_ID * (subject.kind == "api")
    called = filter(reaches_runtimes, all_operators(catalog).get(subject.name, ()))
    return SECTION_ID * any(of_overload(catalog, each.name).is_declared for each in called)


def overload_details(catalog: Catalog, overload: Overload) -> Iterator[Block]:
    if reaches_runtimes(overload):
        yield from details(catalog, of_overload(catalog, overload.name))


def python_details(catalog: Catalog, name: str) -> Iterator[Block]:
    if (subject := of_name(catalog, name)).declared:
        yield _section(
            catalog, {"": subject}, *blocks_page.with_other_layers(catalog, name), *details(catalog, subject)
        )


def _section(catalog: Catalog, subjects: Mapping[str, RuntimeSupport], *more: Block) -> Section:
    columns, rows, problems = op_set_names(catalog), [], list[Text]()
    for name, subject in subjects.items():
        label = name if len(subjects) > 1 else ""
        problems += _problems(catalog, subject, label)
        rows.append(GridRow(text(Strong("Declared"), label and f" {label}"), (subject.keys(columns)[0],)))
        for group, title in ((group, title) for group, title in _ROWS.items() if subject.groups[group]):
            if (keys := "".join([subject.observed_key(each, group) for each in columns])).strip(UNKNOWN):
                cases = (_notable_case(subject, each, group) for each in columns)
                evidence = Evidence.of([[case and script_link(catalog, subject, case) for case in cases]])
                heading = text(title if group else Strong(title), label and f" {label}" if not group else None)
                rows.append(GridRow(heading, (keys,), evidence=evidence))
    grid = Grid("Runtime", tuple(map(title_of, columns)), tuple(rows), MARKS)
    link = paragraph(PageRef("runtimes", "All operators by runtime", optional=True), style="note")
    failures = (bullets(problems), *cure_blocks(catalog, subjects.values())) if problems else ()
    origins = "; ".join(f"{name} is from a report on {in_short(each)}" for name, each in runners_of(catalog).items())
    notes = [paragraph(f"{origins}.", style="note")] if origins else []
    return Section("Where it runs", (grid, *notes, *failures, *more, link), id=SECTION_ID)


def _problems(catalog: Catalog, subject: RuntimeSupport, label: str) -> Iterator[Text]:
    """Yield a line for each way in which deployed calls fail or part ways, with the runtimes that it holds for."""
    if subject.reason and subject.all_cases:
        yield text(subject.reason)
    runtimes = defaultdict(list)
    for runtime in subject.runs:
        for line in _lines(catalog, subject, runtime):
            runtimes[line].append(runtime)
    for line, names in runtimes.items():
        yield text(joined(map(runtime_ref, names)), label and f", {label}", ": ", line)


def _lines(catalog: Catalog, subject: RuntimeSupport, runtime: str) -> Iterator[Text]:
    def named(cases: Sequence[Case]) -> Text:
        labels = [(case, case_label(case, subject)) for case in cases[:_MOST_CALLS_NAMED]]
        links = joined((script_link(catalog, subject, case, label) for case, label in labels), "; ")
        # Only the label of another Python name's call starts with that name.
        is_variant = labels[0][1] != ORDINARY and (cases[0].owner == subject.target or cases[0].owner.kind == "op")
        rest = f"; and {len(cases) - len(labels)} more" if cases[len(labels) :] else None
        return text(" " if is_variant else " for ", links, rest)

    by_key: dict[str, list[Case]] = defaultdict(list)
    for case, result in (results := subject.results(runtime)):
        by_key[key_of(result)].append(case)
    by_key.pop(UNKNOWN, None)
    if not by_key:
        return
    first, ordinary = results[0]
    for key, cases in by_key.items():
        result = cases[0].results[runtime]
        # Only a difference has a message that is short enough for a line.
        verdict = result_text(result) if result.outcome == "differs" and not cases[1:] else MARKS[key]
        if len(by_key) == 1 and result.fails:
            yield text(
                verdict, " for ", script_link(catalog, subject, cases[0], "every call" if cases[1:] else ORDINARY)
            )
        elif result.fails or (cases[0] is not first and (is_notable(result) or is_notable(ordinary))):
            yield text(verdict, named(cases))
    if is_taken(ordinary) and any(each.fails for each in first.front_ends[runtime].values()):
        way = way_of(deciding_probe(first.front_ends[runtime]), can_trace=catalog.facts.build.can_trace)
        yield text(MARKS[key_of(ordinary)], " ", script_link(catalog, subject, first, f"only when {way}"))
