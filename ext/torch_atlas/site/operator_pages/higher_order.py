"""What the page of a higher-order operator says about its exports, beyond their results."""

from collections.abc import Iterator

from torch_atlas.calls.call import labels_of
from torch_atlas.calls.higher_order import export_script, written_calls
from torch_atlas.document.elements import Block, Code, Folded, Listing, Strong, paragraph, text
from torch_atlas.features.export.traces import Traces


def blocks(name: str, traces: Traces) -> Iterator[Block]:
    results = {call.id: each for call, each in traces.exports(name)}
    if left := traces.exports_to(name):
        yield paragraph(
            "Those are the operators of the top-level graph. A backend also meets those of each function or operator "
            "that it is given as an argument."
            if name in left[0]
            else text(
                Code("export"),
                " puts it in the graph, and ",
                Code("run_decompositions"),
                " replaces it. What takes its place depends on the call.",
            )
        )
    for call in written_calls(name):
        if call.id in results:
            summary = text(Strong("The script"), f" for {labels_of(call.differs)}" if call.differs else None)
            yield Folded(summary, (Listing(export_script(call)),), open=not results[call.id].error)
