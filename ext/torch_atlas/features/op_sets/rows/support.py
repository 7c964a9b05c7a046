"""The one rule: a row counts only if nothing about it that might be a status is left unread.

Its cells and its headings each make a claim. The row is unsupported if one says no, and in doubt if one is unread.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from torch_atlas.features.op_sets.records import OpSetEntry
from torch_atlas.features.op_sets.rows import words
from torch_atlas.features.op_sets.rows.columns import Columns
from torch_atlas.features.op_sets.rows.names import is_name, is_qualified
from torch_atlas.features.op_sets.rows.row import Alternative, Claim, Group, OpRow, OpSource, option, quoted
from torch_atlas.features.op_sets.rows.words import Says, dtypes_in, in_prose, is_doubtful, is_negative, stance


def entries_of(groups: Iterable[Group], source: OpSource) -> tuple[OpSetEntry, ...]:
    found = [*groups]
    source.check_size(sum(map(len, found)))
    headings, entries = _Headings([row for rows in found for row in rows], source), []
    for group in found:
        if rows := [row for row in group if not headings.leaves_out(row.under)]:
            columns = Columns(rows, source)
            for row in rows:
                claims = [*row.claims, *columns.claims(row)]
                claims += headings.claims(row.under, has_own_yes=any(each.says is Says.YES for each in claims))
                entries.append(_entry(row, claims, source))
    source.check_options_were_used()
    return tuple(sorted(entries, key=lambda entry: entry.line))


def _entry(row: OpRow, claims: list[Claim], source: OpSource) -> OpSetEntry:
    said = {source.settled(claim.says, claim.text): claim for claim in reversed(claims)}
    limits = [claim.dtypes for claim in claims if claim.dtypes]
    dtypes = tuple(name for name in next(iter(limits), ()) if all(name in each for each in limits))
    doubt, unread = row.doubt, None if Says.NO in said else said.get(Says.UNREAD)
    if Says.NO in said and Says.YES in said:
        doubt = f"both {said[Says.YES].text!r} and {said[Says.NO].text!r} are said of it; correct one"
    elif unread:
        doubt = doubt or _unread(unread)
    elif limits and not dtypes:
        doubt = "its lists of dtypes have none in common; add #ignore:TITLE for the column that is no limit"
    is_bare_answer = row.remark.lower() in words.ANSWERS or words.MARK.fullmatch(row.remark)
    remark = {} if is_bare_answer else {"dtypes" if dtypes_in(row.remark) else "note": row.remark}
    return OpSetEntry(
        row.name,
        source.line_in_file(row.line),
        row.exact,
        supported=not doubt and Says.NO not in said,
        dtypes=() if unread and unread.dtypes else dtypes,
        fields={title: cell for title, cell in (remark | row.fields).items() if cell},
        dialect=row.dialect,
        doubt=doubt,
        aside=(row.aside or bool(unread and unread.beside)) and not is_qualified(row.name),
        custom=any("custom" in words.words(title).split() for title in row.under),
        only_for=row.only_for if unread and unread.text == row.only_for else "",
    )


def _unread(claim: Claim) -> str:
    text = claim.text
    hints = " or ".join([option("supported", text)] * (not is_negative(text)) + [option("unsupported", text)])
    if claim.dtypes:
        return f"we cannot read all of its dtypes, {text[:100]!r}; add {hints}. The first limits it to those we read"
    if claim.beside:
        keys = ", or #name:keys if the keys are the operators" * all(map(str.islower, claim.beside))
        return f"it is not clear which of the lists {quoted(claim.beside)} are supported; add {hints}{keys}"
    return f"{repr(text[:100]) if text else 'a blank'} is neither yes nor no; add {hints}"


class _Headings:
    """Reads the headings, keys and tabs above each row."""

    def __init__(self, rows: Group, source: OpSource) -> None:
        self._source = source
        listed = [row for row in rows if not row.aside and is_name(row.name)]
        paths = {row.under for row in listed if len(row.remark.split()) < 4} or {row.under for row in listed}
        claimed = [set(path) for path in paths if Says.NO not in map(stance, path)]
        #: What stands above every row tells none from another. It is a title, which may name the backend.
        self._titles = {
            title
            for title in (set.intersection(*claimed) if claimed else ())
            if not (is_doubtful(title) or in_prose(title))
            if isinstance(title, Alternative) or all(title in path for path in paths)
        }
        names = (words.words(title) for title in self._titles if not re.search(r"(?i)[,/&]| (and|or|vs)\b", title))
        self._names = frozenset(" ".join(names).split()) - {"cpu", "host", "only"}
        #: Where some rows stand below "Supported", any other heading may say the opposite.
        others = {title for path in paths for title in path} - self._titles
        self._has_sides = any(stance(title) is Says.YES and not title.endswith(".") for title in others)
        self._alternatives: dict[tuple[str, ...], dict[str, None]] = defaultdict(dict)
        for path in dict.fromkeys(row.under for row in rows):
            for depth, title in enumerate(path):
                if isinstance(title, Alternative) and self._stance(title) is Says.UNREAD:
                    self._alternatives[path[:depth]][title] = None

    def _stance(self, title: str) -> Says | None:
        if isinstance(title, Alternative):
            # The lists of two releases are not to be mixed.
            return Says.UNREAD if stance(title) is None and re.search(r"\d", title) else stance(title)
        return stance(title, self._names if self._has_sides else self._names | {"other", "misc", "miscellaneous"})

    def leaves_out(self, path: tuple[str, ...]) -> bool:
        """Tell whether an option leaves out the rows at this place, as it does by choosing another key or tab."""
        for depth, title in enumerate(path):
            beside, choice = self._alternatives[path[:depth]], self._source.choice
            is_passed_over = title in beside and choice(title) is None and any(map(choice, beside))
            if (is_passed_over and not is_doubtful(title)) or (title and self._source.chose("ignore", title)):
                return True
        return False

    def claims(self, path: tuple[str, ...], *, has_own_yes: bool) -> Iterator[Claim]:
        has_own_yes = has_own_yes and not self._has_sides
        chosen, takes_all = [self._source.choice(title) if title else None for title in path], self._source.takes_all
        for depth, title in reversed(list(enumerate(path))):
            said, is_apart = self._stance(title), isinstance(title, Alternative)
            if chosen[depth] is not None or dtypes_in(title):
                yield Claim(Says.NO if chosen[depth] is False else None, title, dtypes_in(title))
            elif said is Says.NO and True not in chosen[depth:]:
                yield Claim(said, title)
                yield from (Claim(Says.YES, each) for each in path[depth:] if stance(each) is Says.YES)
            elif said is Says.UNREAD and title not in self._titles:
                if is_doubtful(title) or in_prose(title):
                    is_settled = (takes_all and not is_negative(title)) or True in chosen[depth:]
                else:
                    is_prose = title.endswith((":", ".")) and len(title.split()) > 4 and words.is_positive(title)
                    is_settled = takes_all or is_prose or (not is_apart and (has_own_yes or True in chosen))
                if not is_settled:
                    yield Claim(said, title, beside=tuple(self._alternatives[path[:depth]]) * is_apart)
