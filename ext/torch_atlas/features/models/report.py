"""The operators of a user's exported model, against an op set."""

from collections.abc import Iterator, Sequence
from typing import Any

from torch_atlas.document.elements import Block, Ref, Section, Table, Text, column, counted, paragraph, row, text
from torch_atlas.document.phrases import and_more, refs
from torch_atlas.document.plain import plain
from torch_atlas.features.coverage.analysis import Coverage
from torch_atlas.features.models.records import ExportedModel
from torch_atlas.features.operators.index import all_overloads

_MOST_PLACES = 5


def missing(model: ExportedModel, coverages: Sequence[Coverage]) -> list[str]:
    """``coverages`` are of one op set, each through another table."""
    return [name for name in model.calls if name not in coverages[0].native]


def way_out(name: str, coverages: Sequence[Coverage]) -> Text:
    for coverage in coverages:
        if name in all_overloads(coverage.catalog) and (standing := coverage.standing(name)).status == "reachable":
            entries = [each for each in standing.through if each in coverage.entries]
            return text("add to your table the ", Ref("table", coverage.table), " entries of ", refs("op", entries))
    return ()


def blocks(model: ExportedModel, coverages: Sequence[Coverage]) -> Iterator[Block]:
    counts = model.counts
    yield paragraph(
        f"Default export leaves {counted(sum(counts.values()), 'call')} of {counted(len(counts), 'overload')}."
    )
    rows = tuple(
        row(Ref("op", name), str(counts[name]), _places(model, name))
        for name in sorted(counts, key=lambda name: -counts[name])
    )
    yield Table((column("overload"), column("calls"), column("in", "In")), rows)
    if not coverages:
        return
    lacking = tuple(
        row(Ref("op", name), _places(model, name), way_out(name, coverages) or "none found: implement it")
        for name in missing(model, coverages)
    )
    table = Table((column("overload"), column("in", "In"), column("way-out")), lacking)
    yield Section(f"Missing from {coverages[0].name}", (table if lacking else paragraph("Nothing."),))


def _places(model: ExportedModel, name: str) -> str:
    places = [path or "(top level)" for path in model.calls[name]]
    return ", ".join(places[:_MOST_PLACES]) + and_more(len(places), _MOST_PLACES)


def record(model: ExportedModel, coverages: Sequence[Coverage]) -> dict[str, Any]:
    found: dict[str, Any] = {"operators": model.counts, "submodules": model.calls}
    if coverages:
        found["missing"] = missing(model, coverages)
        found["ways_out"] = {name: plain(way) for name in found["missing"] if (way := way_out(name, coverages))}
        found["unrecognised"] = [each.text for each in coverages[0].unrecognised]
    return found
