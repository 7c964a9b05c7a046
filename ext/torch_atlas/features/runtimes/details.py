"""Makes the fold that has each call of a target, what every runtime did with it, and its script."""

from collections import defaultdict
from collections.abc import Iterator

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import (
    Block,
    Evidence,
    Folded,
    Grid,
    GridRow,
    Strong,
    Table,
    Text,
    column,
    counted,
    lines,
    paragraph,
    row,
    text,
)
from torch_atlas.features.runtimes.front_ends import WAYS
from torch_atlas.features.runtimes.marks import MARKS, UNKNOWN, is_notable, is_taken, key_of
from torch_atlas.features.runtimes.phrases import (
    case_label,
    declared_text,
    details_id,
    has_script,
    holder_of,
    result_text,
    script_id,
    script_link,
    title_of,
)
from torch_atlas.features.runtimes.subjects import Case, RuntimeSupport
from torch_atlas.observe.observation import Observation


def details(catalog: Catalog, subject: RuntimeSupport) -> Iterator[Block]:
    if not subject.is_declared and not subject.all_cases:
        return
    alike: dict[tuple[Text, Text], list[str]] = defaultdict(list)
    for name, standing in subject.declared.items():
        alike[declared_text(standing), _observed_text(catalog, subject, name)].append(name)
    rows = tuple(row(", ".join(map(title_of, names)), *cells) for cells, names in alike.items())
    blocks: list[Block] = [Table((column("runtime"), column("declared"), column("observed")), rows, "runtimes")]
    blocks += [paragraph(subject.reason)] if subject.reason and not subject.all_cases else []
    # A terminal cannot fold them. It has them in the JSON.
    if catalog.whole_site:
        blocks += [_grid_of_calls(catalog, subject)] if subject.all_cases[1:] else []
        blocks += scripts(catalog, subject)
    contents = "what is lacking, messages and scripts" if catalog.whole_site else "what is lacking, and messages"
    summary = text(Strong("By runtime and by call"), f": {contents}")
    yield Folded(summary, tuple(blocks), ids=(details_id(subject),))


def _observed_text(catalog: Catalog, subject: RuntimeSupport, runtime: str) -> Text:
    """Give the result of the ordinary call. A terminal has no scripts, so it also gets the failures of the others."""
    if not (results := [] if subject.reason else subject.results(runtime)):
        return text(MARKS[UNKNOWN])
    if (first := results[0][0]) is not subject.cases[0]:
        return (
            text(result_text(results[0][1]), f" ({case_label(first, subject)})")
            if first.stands_in
            else text(MARKS[UNKNOWN])
        )
    others: dict[Observation, list[str]] = defaultdict(list)
    for case in () if catalog.whole_site else subject.all_cases:
        if (result := case.results.get(runtime)) and is_notable(result) and result != results[0][1]:
            others[result].append(case_label(case, subject))
    said = (text(result_text(result), f" ({'; '.join(labels)})") for result, labels in others.items())
    return lines([result_text(results[0][1]), *said])


def _grid_of_calls(catalog: Catalog, subject: RuntimeSupport) -> Grid:
    runtimes = [name for name in subject.runs if any(name in each.results for each in subject.all_cases)]

    def grid_row(case: Case) -> GridRow:
        label, users = case_label(case, subject), case.call.used_by
        keys = "".join([key_of(case.results[name]) if name in case.results else UNKNOWN for name in runtimes])
        link = script_link(catalog, subject, case, label) if has_script(case) else None
        links = [link if name in case.results and case.results[name].fails else None for name in runtimes]
        heading = text(link or label, f" ({counted(users, 'architecture')})" if users else None)
        return GridRow(heading, (keys,), evidence=Evidence.of([links]))

    cases = (case for group in subject.groups.values() for case in group)
    return Grid("Call", tuple(map(title_of, runtimes)), tuple(map(grid_row, cases)), MARKS)


def scripts(catalog: Catalog, subject: RuntimeSupport) -> Iterator[Block]:
    """Yield a fold for each script that this page holds, with what the runtimes said to it."""
    for case in filter(has_script, subject.all_cases):
        if holder_of(catalog, subject, case) == subject.target:
            said = list(_messages(case, beside_table=not case.call.differs and bool(subject.declared)))
            messages = [paragraph(lines(said))] if said else []
            summary = text(f"The script: {case_label(case, subject)}")
            yield Folded(summary, (*messages, subject.script(case)), ids=(script_id(subject.target, case),))


def _messages(case: Case, beside_table: bool) -> Iterator[Text]:
    """Yield what each front end said, where that is more than a pass. The table has the ordinary call's fallbacks."""
    places: dict[Observation, list[str]] = defaultdict(list)
    for runtime, results in case.front_ends.items():
        is_one = len(set(results.values())) == 1
        for probe, result in list(results.items())[: 1 if is_one else None]:
            is_told = beside_table and result.outcome == "falls-back"
            if not is_told and (result.message or not is_taken(result)):
                places[result].append(title_of(runtime) if is_one else f"{title_of(runtime)}, {WAYS[probe]}")
    return (text(f"{'; '.join(names)}: ", result_text(result)) for result, names in places.items())
