"""This cuts blocks down to the rows and columns that a directive asks for."""

from collections.abc import Callable, Iterable, Sequence

import msgspec
from msgspec.structs import replace

from torch_atlas.core.digests import digest
from torch_atlas.core.directive import DirectiveCall, chosen_columns, chosen_rows
from torch_atlas.document.elements import Block, Folded, Section, Table, walk


def selected(blocks: Sequence[Block], call: DirectiveCall, *, every_table: bool) -> tuple[Block, ...]:
    """Apply ``:rows:`` and ``:columns:`` to the main tables or, if there is none, to the first table."""
    tables = [block for block in walk(blocks) if isinstance(block, Table)]
    main = tables if every_table else [table for table in tables if table.name] or tables[:1]
    keys = [row.key for table in main for row in table.rows]
    rows = chosen_rows(call.rows, keys) if main else None
    dropped = set() if rows is None else set(keys) - set(rows)
    wanted = (
        chosen_columns(call.columns, [each.key.lower() for table in main for each in table.columns]) if main else []
    )

    def change(block: Block) -> Block | None:
        if isinstance(block, Section) and block.target and block.target.name in dropped:
            return None
        if isinstance(block, Table) and any(block is each for each in main):
            return _cut(block, dropped, wanted)
        return block

    return _mapped(blocks, change)


def _cut(table: Table, dropped: set[str], wanted: list[str]) -> Table:
    keys = [column.key.lower() for column in table.columns]
    # The first column names the row, so it always stays.
    places = list(dict.fromkeys([0, *(keys.index(key) for key in wanted or keys if key in keys)]))
    rows = tuple(
        replace(
            row,
            cells=tuple(row.cells[place] for place in places),
            groups=tuple(row.groups[place] for place in places if row.groups),
        )
        for row in table.rows
        if row.key not in dropped
    )
    cut = replace(table, columns=tuple(table.columns[place] for place in places), rows=rows)
    # Its downloads must not take the place of those of another selection.
    return replace(cut, name=f"{table.name[:150]}-{digest(msgspec.json.encode(cut))[:6]}") if table.name else cut


def without_ids(blocks: Sequence[Block], used: set[str]) -> tuple[Block, ...]:
    """Take away the anchors that are used already, so that an object shown twice keeps its first place."""

    def change(block: Block) -> Block:
        if isinstance(block, Section) and block.target and block.target.anchor in used:
            return replace(block, target=None)
        if isinstance(block, Folded) and any(each.partition("--")[0] in used for each in block.ids):
            return replace(block, ids=())
        return block

    return _mapped(blocks, change)


def _mapped(blocks: Iterable[Block], change: Callable[[Block], Block | None]) -> tuple[Block, ...]:
    changed = (change(block) for block in blocks)
    return tuple(
        replace(block, blocks=_mapped(block.blocks, change)) if isinstance(block, Section | Folded) else block
        for block in changed
        if block is not None
    )
