"""Makes the page of each model, and lists on an operator's page the architectures that use it."""

import functools
from collections.abc import Iterator, Sequence

from torch_atlas.calls.architectures import real_architectures
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.directive import DirectiveCall, chosen_columns
from torch_atlas.core.grouping import by_key
from torch_atlas.core.names import operator_of
from torch_atlas.document.elements import (
    Block,
    Code,
    Folded,
    Page,
    PageRef,
    Section,
    Target,
    Text,
    bullets,
    counted,
    fields,
    joined,
    paragraph,
    text,
)
from torch_atlas.document.marks import label_of
from torch_atlas.document.phrases import about
from torch_atlas.features.coverage.architectures import overloads_by_architecture
from torch_atlas.features.models import phrases
from torch_atlas.features.models.index import SCORE_PATH, model_names, model_of, model_path, outlooks_of, runtime_names
from torch_atlas.features.models.records import ExaminedModel, is_named
from torch_atlas.features.models.shipped import architecture_names, runs_on
from torch_atlas.features.operators.usage import architecture_ref, users_of
from torch_atlas.features.runtimes.phrases import runtime_ref, title_of

_SOURCES = {"transformers": "transformers", "timm": "timm", "nn": "written in torch.nn"}


def pages(catalog: Catalog) -> Iterator[Page]:
    for name in model_names(catalog) if runtime_names(catalog) else ():
        source, _, short = name.partition(":")
        title = f"{short} ({_SOURCES[source]})" if name in architecture_names() else name
        description = f"Whether {title} runs on ONNX Runtime, ExecuTorch, Core ML and OpenVINO, and its operators."
        blocks = tuple(_blocks(catalog, name, runtime_names(catalog)))
        yield Page(model_path(name), title, blocks, description, Target("model", name), "models", in_navigation=False)


def embedded(catalog: Catalog, call: DirectiveCall) -> tuple[Block, ...]:
    [name], known = call.arguments, runtime_names(catalog)
    return about("model", name, tuple(_blocks(catalog, name, chosen_columns(call.columns, known) or known)))


def lookup_lines(catalog: Catalog) -> dict[str, str]:
    def line(name: str) -> str:
        outlooks = outlooks_of(catalog, name).items()
        return "; ".join(f"{title_of(runtime)}: {label_of(phrases.mark_of(each))}" for runtime, each in outlooks)

    return {f"model {name}": line(name) for name in model_names(catalog)}


def runtime_id(name: str, runtime: str) -> str:
    return f"{Target('model', name).anchor}--{runtime}"


def _blocks(catalog: Catalog, name: str, runtimes: Sequence[str]) -> Iterator[Block]:
    model, outlooks = model_of(catalog, name), [outlooks_of(catalog, name)[each] for each in runtimes]
    yield from [paragraph(model.error, style="warning")] if model.error else ()
    yield from [paragraph(phrases.refusal_text(model.refusal), style="warning")] if model.refusal else ()
    yield bullets(text(runtime_ref(each.runtime), ": ", phrases.verdict_text(each)) for each in outlooks)
    yield paragraph(_evidence(catalog, name, model, runtimes), style="note")
    if model.refusal:
        yield Section("Why export fails", tuple(phrases.refusal_blocks(model.refusal)))
    for each in outlooks:
        if details := tuple(phrases.detail_blocks(each)):
            yield Section(f"On {title_of(each.runtime)}", details, id=runtime_id(name, each.runtime))
    if model.making:
        yield Section("How it was shrunk", tuple(phrases.making_blocks(model.making, model.has_weights)))
    elif name in architecture_names():
        yield Section("How it was shrunk", (paragraph("We wrote it at a small size, and gave it random weights."),))
    yield Section("Its operators", tuple(_operators(name, model)))


def _evidence(catalog: Catalog, name: str, model: ExaminedModel, runtimes: Sequence[str]) -> Text:
    ran = [each for each in runtimes if each in model.runs and name in architecture_names()]
    by_torch = by_key((each.torch, each.packages) for each in (runs_on(catalog, one).environment for one in ran))
    settings = (
        {"torch": torch} | {key: each for found in packages for key, each in found.items() if key not in model.versions}
        for torch, packages in by_torch.items()
    )
    command = Code(f"torch-atlas model {name} --run")
    return text(
        "What was not run is foreseen, from recorded calls that are like the model's own. ",
        PageRef(SCORE_PATH, "How often that is right", optional=True),
        f" · Made with {phrases.versions_text(model.versions)}.",
        f" Run with {'; and '.join(map(phrases.versions_text, settings))}." if ran else None,
        text(" To try it with yours: ", command) if is_named(name) else None,
    )


@functools.cache
def _read_overloads(*, decomposed: bool) -> dict[str, frozenset[str]]:
    names = (each.name for each in real_architectures().architectures)
    return dict(zip(names, overloads_by_architecture(decomposed=decomposed), strict=True))


def _operators(name: str, model: ExaminedModel) -> Iterator[Block]:
    if name not in architecture_names():
        yield fields(("As exported", phrases.overload_links(sorted({each.overload for each in model.steps or ()}))))
        return
    exported, decomposed = (sorted(_read_overloads(decomposed=each)[name]) for each in (False, True))
    yield paragraph("These were read from the model at full size.")
    yield fields(
        ("As exported", phrases.overload_links(exported)), ("After decomposition", phrases.overload_links(decomposed))
    )


def architectures_of(catalog: Catalog, operator: str) -> Iterator[Block]:
    if catalog.whole_site and runtime_names(catalog) and (users := users_of(operator_of(operator))):
        links = paragraph(joined(map(architecture_ref, users)))
        yield Folded(text(f"{counted(len(users), 'architecture')} in which it occurs"), (links,))
