"""Ends each row as counted, declared unsupported or in doubt."""

import re
from collections.abc import Iterable, Iterator

from torch_atlas.features.op_sets.records import OpSetEntry
from torch_atlas.features.op_sets.rows.columns import NOTHING, Columns
from torch_atlas.features.op_sets.rows.dtypes import dtypes_in
from torch_atlas.features.op_sets.rows.names import is_qualified
from torch_atlas.features.op_sets.rows.row import Group, Row
from torch_atlas.features.op_sets.rows.source import Source, option
from torch_atlas.features.op_sets.rows.words import Says, answer, is_doubtful, is_negative, stance, statement, words

#: What one part of a row says, and the text that says it.
Claim = tuple[Says, str]

_OVERLOAD = re.compile(r"\boverloads?\b|(?:\.|except )(?:Scalar|Tensor|default|out)\b")


def entries_of(groups: Iterable[Group], source: Source) -> tuple[OpSetEntry, ...]:
    found, count = [], 0
    for rows in filter(None, groups):
        found.append(rows)
        source.check_size(count := count + len(rows))
    entries: list[OpSetEntry] = []
    for rows in found:
        columns = Columns(rows, source)
        entries += (_entry(row, columns, source) for row in rows)
    source.check_options_were_used()
    return tuple(sorted(entries, key=lambda entry: entry.line))


def _entry(row: Row, columns: Columns, source: Source) -> OpSetEntry:
    claims = [*_status(row, columns, source), *_remark(row, columns, source), *_notes(row, columns, source)]
    if not claims and not source.takes_all:
        claims += _gaps(row, columns, source)
    claims += _heading(row, source, has_own_status=bool(claims))
    said = dict(reversed(claims))
    doubt = row.doubt
    if Says.NO in said and Says.YES in said:
        doubt = f"both {said[Says.YES]!r} and {said[Says.NO]!r} are said of it; correct one"
    elif Says.UNCLEAR in said and Says.NO not in said:
        text = said[Says.UNCLEAR]
        hints = [option("supported", text)] * (not is_negative(text)) + [option("unsupported", text)]
        doubt = f"{repr(text[:100]) if text else 'a blank'} is neither yes nor no; add {' or '.join(hints)}"
    return OpSetEntry(
        row.name,
        row.line,
        row.exact,
        supported=not doubt and Says.NO not in said,
        dtypes=_dtypes(row, columns),
        fields={title: cell for title, cell in {**_remark_field(row), **row.fields}.items() if cell},
        dialect=row.dialect,
        doubt=doubt,
        aside=row.aside and not is_qualified(row.name),
    )


def _settled(said: Says | None, text: str, source: Source) -> Claim:
    if said in (Says.YES, Says.NO):
        return said, text
    return {True: Says.YES, False: Says.NO, None: Says.UNCLEAR}[source.choice(text)], text


def _status(row: Row, columns: Columns, source: Source) -> Iterator[Claim]:
    claims = []
    for title, means_yes in columns.status.items():
        if title not in row.fields:
            # A record may leave out "supported", but one that leaves out the chosen backend does not claim it.
            claims += [_settled(None, "", source)] * (means_yes and source.choice(title) is not None)
            continue
        cell = row.fields[title]
        said = columns.all[title].says(cell, opposite=not means_yes)
        if means_yes:
            claims.append(_settled(said or (Says.YES if dtypes_in(cell) else None), cell, source))
        elif cell and said is not Says.YES and not dtypes_in(cell):
            claims.append(_settled(said, cell, source))
    # Beside "supported: yes", a status such as "v2" is only a detail.
    is_plain = any(said is Says.YES for said, _ in claims) and len(claims) > 1
    yield from (claim for claim in claims if not is_plain or claim[0] is not Says.UNCLEAR or statement(claim[1]))
    ticks = {title: columns.all[title].says(row.fields[title]) for title in columns.by_dtype if title in row.fields}
    if ticks and not claims and any(columns.all[title].found - {None} for title in ticks):
        if Says.YES in ticks.values():
            return
        unclear = [row.fields[title] for title, said in ticks.items() if said is not Says.NO and row.fields[title]]
        yield _settled(None, unclear[0], source) if unclear else (Says.NO, "no dtype")


def _remark(row: Row, columns: Columns, source: Source) -> Iterator[Claim]:
    if dtypes_in(row.remark) or not (row.remark or Says.YES in columns.remarks.found):
        return
    said = columns.remarks.says(row.remark)
    is_open = words(row.remark) in ("null", "none", "n a", "na") or not words(row.remark)
    is_among_answers = Says.YES in columns.remarks.found and not row.fields
    if said or (row.remark and is_open) or is_among_answers or _may_deny(row.remark):
        yield _settled(said, row.remark, source)


def _may_deny(remark: str) -> bool:
    """A kernel's name does not, and nor does a remark about some dtypes or some arguments."""
    found = words(remark).split()
    if found[:1] in (["except"], ["excluding"]):
        return True
    is_limit = {"for", "when", "if", "with", "unless"} & set(found) or any(map(dtypes_in, found))
    return " " in remark and is_doubtful(remark) and not is_limit


def _notes(row: Row, columns: Columns, source: Source) -> Iterator[Claim]:
    for title in columns.notes:
        cell = row.fields.get(title, "")
        if title in columns.of_dtypes and (answer(cell) is Says.NO or cell.lower() == "none"):
            yield Says.NO, cell
        elif (statement(cell) is Says.UNCLEAR and "fall" in words(cell)) or _excludes_an_overload(cell, row):
            yield _settled(None, cell, source)
        # "TODO: make it faster" is no status.
        elif is_negative(cell) and statement(cell) and not (words(cell).startswith("todo ") and ":" in cell):
            is_about_support = any(word in words(cell) for word in ("support", "implement", "available"))
            if statement(cell) is Says.NO or is_about_support:
                yield _settled(statement(cell), cell, source)


def _excludes_an_overload(note: str, row: Row) -> bool:
    """Such as "all but add.Scalar", beside a name that would count for all the overloads."""
    is_bare = not re.search(r"\(|\w\.(default|[A-Z])", row.name)
    return is_bare and _OVERLOAD.search(note) is not None and (is_doubtful(note) or "all but" in note.lower())


def _gaps(row: Row, columns: Columns, source: Source) -> Iterator[Claim]:
    for title in columns.expected:
        cell = row.fields.get(title)
        # Blank dtypes are only left unsaid.
        if cell is not None and cell.lower() in NOTHING and (cell or title not in columns.of_dtypes):
            yield _settled(None, cell, source)


def _heading(row: Row, source: Source, *, has_own_status: bool) -> list[Claim]:
    """The nearest heading that takes a side decides."""
    for heading in reversed(row.under):
        said = stance(heading)
        if (chosen := source.choice(heading)) is not None:
            said = Says.YES if chosen else Says.NO
        if said is Says.YES:
            return []
        if said is Says.NO or (said and not has_own_status and not (source.takes_all and not is_negative(heading))):
            return [(said, heading)]
    return []


def _dtypes(row: Row, columns: Columns) -> tuple[str, ...]:
    ticks = {title: row.fields[title] for title in columns.by_dtype if row.fields.get(title)}
    if ticks:
        said = {title: columns.all[title].says(cell) for title, cell in ticks.items()}
        is_clear = set(said.values()) <= {Says.YES, Says.NO}
        return tuple(columns.by_dtype[title] for title in ticks if is_clear and said[title] is Says.YES)
    if len(columns.of_dtypes) == 1 and columns.of_dtypes[0] in row.fields:
        return dtypes_in(row.fields[columns.of_dtypes[0]])
    cells = [row.fields.get(title, "") for title in columns.of_dtypes]
    cells = [cell for cell in cells if cell] or [
        row.remark,
        *(row.fields.get(title, "") for title, means_yes in columns.status.items() if means_yes),
    ]
    found = [dtypes_in(cell) for cell in cells if cell]
    return found[0] if len(found) == 1 else ()


def _remark_field(row: Row) -> dict[str, str]:
    if answer(row.remark) and " " not in row.remark:
        return {}
    return {"dtypes" if dtypes_in(row.remark) else "note": row.remark}
