"""What ``--backward`` and ``--dynamic`` add to the report on a model."""

from collections.abc import Iterator, Mapping, Sequence

from torch_atlas.document.elements import Block, Paragraph, Section, bullets, counted, joined, paragraph, text
from torch_atlas.document.phrases import and_more, codes, refs
from torch_atlas.features.export.dimensions import dimension_blocks
from torch_atlas.features.models.outlooks import Outlook
from torch_atlas.features.models.records import DynamicShapes, Training

_MOST_UNREACHED = 5
_GIVEN = "An exported program keeps its mode, training or eval, and no hook or autograd.Function's backward. "


def training_note(training: Training) -> Paragraph:
    parameters = counted(training.parameters, "parameter") if training.parameters else None
    inputs = text("the input " if len(training.inputs) == 1 else "the inputs ", codes(training.inputs))
    unreached = text(codes(training.unreached[:_MOST_UNREACHED]), and_more(len(training.unreached), _MOST_UNREACHED))
    return paragraph(
        "Gradients go from every differentiable output to ",
        joined([parameters, inputs if training.inputs else None], " and to "),
        ". ",
        text("None reaches ", unreached, ". ") if training.unreached else None,
        "The module was in eval mode, so we called train(). " if training.was_in_eval else None,
        _GIVEN if training.is_given else None,
        "A loss counts only if the model computes it, and the optimizer does not.",
    )


def dynamic_blocks(dynamic: DynamicShapes) -> Iterator[Block]:
    if dynamic.added is None:
        yield paragraph(
            "You exported this program, so these are the shapes that you gave it, and a saved one may have further "
            "conditions. To see what Dim.AUTO does and why, name a function that returns (module, inputs)."
        )
    else:
        yield paragraph(
            "With Dim.AUTO for every dimension, export adds ",
            refs("op", dynamic.added) or "no operator",
            text(", and no longer has ", refs("op", dynamic.dropped)) if dynamic.dropped else None,
            ".",
        )
    if dynamic.arithmetic:
        yield paragraph("The graph computes with sizes, through Python's own ", codes(dynamic.arithmetic), ".")
    yield from dimension_blocks(dynamic.dimensions)


def outlook_blocks(outlooks: Mapping[str, Sequence[Outlook]]) -> Iterator[Block]:
    for target, found in outlooks.items():
        if found:
            title = "On each runtime" if len(found) > 1 else "What was observed"
            lines = bullets(text(f"{each.runtime}: ", each.line) for each in found)
            yield Section(f"{title}: {target}" if len(outlooks) > 1 else title, (lines,))
