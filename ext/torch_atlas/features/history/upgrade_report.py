"""What a backend has to do before an upgrade, for the terminal and as JSON."""

from collections.abc import Iterator, Mapping
from typing import Any

from torch_atlas.document.elements import Block, Code, Ref, Section, Table, column, counted, paragraph, row
from torch_atlas.document.phrases import refs
from torch_atlas.features.history.pages import change_row
from torch_atlas.features.history.upgrades import Upgrade


def blocks(upgrade: Upgrade) -> Iterator[Block]:
    old, new = upgrade.old, upgrade.new
    yield paragraph(
        f"From torch {old.version} to {new.version}, {counted(len(upgrade.changes), 'change')} matter to this op set."
    )
    yield Section("Add before you upgrade", (_needed(upgrade.to_add) if upgrade.to_add else paragraph("Nothing."),))
    if upgrade.to_add_for_some_inputs:
        yield Section("Needed only for other arguments", (_needed(upgrade.to_add_for_some_inputs),))
    if upgrade.unjudged:
        note = paragraph(
            "Export of these changed, and the stored results do not tell how they fare with this op set. Run ",
            Code("coverage"),
            " with each release installed: ",
            refs("op", upgrade.unjudged),
        )
        yield Section("Unknown", (note,))
    if rows := tuple(change_row(old, new, change) for change in upgrade.changes):
        yield Section("The changes", (Table((column("name"), column("change")), rows),))


def _needed(sources: Mapping[str, list[str]]) -> Table:
    rows = tuple(row(Ref("op", name), refs("op", sources[name])) for name in sorted(sources))
    return Table((column("name"), column("for", "Needed for")), rows)


def record(upgrade: Upgrade) -> dict[str, Any]:
    return {
        "changes": upgrade.changes,
        "add": upgrade.to_add,
        "add_for_some_inputs": upgrade.to_add_for_some_inputs,
        "verdicts": {name: {"old": old, "new": new} for name, (old, new) in upgrade.verdicts.items()},
        "unknown": upgrade.unjudged,
    }
