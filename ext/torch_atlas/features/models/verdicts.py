"""Lays out what ``model`` says of its targets: every verdict first, and then the reasons."""

from collections.abc import Iterator, Mapping, Sequence

from torch_atlas.core.grouping import by_key
from torch_atlas.document.elements import Block, Bullets, Code, Item, Section, Text, joined, paragraph, text
from torch_atlas.features.models import phrases
from torch_atlas.features.models.outlooks import Outlook
from torch_atlas.features.models.records import ExaminedModel
from torch_atlas.features.runtimes.records import runtime_of

Examined = Mapping[str, ExaminedModel]
Outlooks = Mapping[str, Sequence[Outlook]]


def verdict_blocks(models: Examined, outlooks: Outlooks) -> Iterator[Block]:
    items: list[Item] = []
    for target, model in models.items():
        lines = list(_lines(model, outlooks[target], is_brief=len(models) > 1))
        if len(models) == 1:
            items += map(Item, lines)
        elif len(lines) == 1:
            items.append(Item(text(Code(target), ": ", lines[0])))
        elif lines:
            items.append(Item(text(Code(target)), tuple(map(Item, lines))))
    yield from [Bullets(tuple(items))] if items else ()
    every = [each for found in outlooks.values() for each in found]
    if foreseen := [each for each in every if not each.run and each.model.steps is not None]:
        yield paragraph(_why_foreseen(foreseen))


def _lines(model: ExaminedModel, outlooks: Sequence[Outlook], is_brief: bool) -> Iterator[Text]:
    if model.error:
        yield text(model.error)
    if model.refusal:
        yield phrases.refusal_text(model.refusal)
    if model.steps is None:
        outlooks = [each for each in outlooks if each.run]
    if is_brief and len(outlooks) > 1:
        alike = by_key((phrases.mark_of(each), each.runtime) for each in outlooks)
        yield joined((text(mark, ": ", ", ".join(names)) for mark, names in alike.items()), "; ")
    else:
        yield from (text(f"{each.runtime}: ", phrases.verdict_text(each)) for each in outlooks)


def _why_foreseen(outlooks: Sequence[Outlook]) -> str:
    said = "What was not run is only foreseen, from recorded calls that are like the model's own."
    if not any(each.model.has_weights for each in outlooks):
        return f"{said} A model with no weights cannot be run."
    runtimes = {each.runtime for each in outlooks}
    if len(runtimes) > 1:
        return f"{said} --run really tries each runtime that is installed."
    packages = runtime_of(runtimes.pop()).packages
    return f"{said} It is really run where {', '.join(packages)} can be imported." if packages else said


def reason_blocks(models: Examined, outlooks: Outlooks) -> Iterator[Block]:
    for target, model in models.items():
        of = f"{target}: " if len(models) > 1 else ""
        if model.refusal:
            yield Section(f"{of}Why export fails", tuple(phrases.refusal_blocks(model.refusal)))
        for each in outlooks[target]:
            # The line of a forecast says enough where there are many.
            is_wanted = each.runtime in model.runs or len(outlooks[target]) == 1
            if is_wanted and (blocks := tuple(phrases.detail_blocks(each))):
                yield Section(f"{of}On {runtime_of(each.runtime).title}", blocks)
        if model.is_training and any(each.verdict != "works" for each in outlooks[target] if each.foresight):
            yield paragraph(f"{of}The module is in training mode. Call eval() on one that you deploy.")
        if model.making:
            yield Section(f"{of}How it was built", tuple(phrases.making_blocks(model.making, model.has_weights)))
