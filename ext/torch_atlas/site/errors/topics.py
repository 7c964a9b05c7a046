"""Makes the page of each error of export and compile that names no operator, and leads its messages there."""

import re
from collections.abc import Iterator

from torch_atlas.core.answers import Answer, KnownError
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.cures import Cure
from torch_atlas.document.elements import Block, Listing, Mark, Page, Section, Strong, paragraph
from torch_atlas.observe.observation import Observation
from torch_atlas.site.errors.examples import TOPICS, ErrorTopic, Mishap, key_of_script
from torch_atlas.site.errors.records import EXAMPLE_RUNS
from torch_atlas.site.errors.verifiers import PAGE


def _result(catalog: Catalog, script: str) -> Observation:
    return catalog.facts.get(EXAMPLE_RUNS).results.get(key_of_script(script), Observation())


def _cures(catalog: Catalog, mishap: Mishap) -> tuple[Cure, ...]:
    """List the cures, but for one that fails in this torch."""
    # A command does not wait for the examples to be run.
    is_at_hand = catalog.whole_site or catalog.facts.is_ready(EXAMPLE_RUNS)
    results = ((each, _result(catalog, each.script) if is_at_hand else Observation()) for each in mishap.mends)
    return tuple(Cure(each.text, each.script, run.outcome == "runs") for each, run in results if not run.fails)


def pages(catalog: Catalog) -> Iterator[Page]:
    for topic in TOPICS:
        sections = (Section(each.title, tuple(_blocks(catalog, each)), id=each.id) for each in topic.mishaps)
        blocks: tuple[Block, ...] = paragraph(topic.lead, style="lead"), *sections
        yield Page(topic.path, topic.title, blocks, topic.lead.partition(". ")[0] + ".", parent=PAGE)


def _blocks(catalog: Catalog, mishap: Mishap) -> Iterator[Block]:
    yield from (paragraph(mishap.cause), Listing(mishap.script))
    result, release = _result(catalog, mishap.script), catalog.facts.release_observed(EXAMPLE_RUNS)
    if result.fails:
        yield from (paragraph(Mark("raises"), f" in torch {release}:"), Listing(result.message, "text"))
    else:
        yield paragraph(f"In torch {release} this passes." if result.outcome == "runs" else Mark("unknown"))
    remarks = {each.text: each.remark for each in mishap.mends}
    for cure in _cures(catalog, mishap):
        yield from (paragraph(Strong(cure.sentence), f" {remarks[cure.text]}".rstrip()), Listing(cure.script))


def _known_error(topic: ErrorTopic, mishap: Mishap) -> KnownError:
    def answers(catalog: Catalog, words: tuple[str, ...]) -> list[Answer]:
        return [Answer("page", topic.path, mishap.cause, mishap.id, cures=_cures(catalog, mishap))]

    # A topic's title, which a text that leads nowhere is told of, leads to its first error.
    title = f"|^{re.escape(topic.title)}$".replace("\\ ", " ").replace("\\-", "-") * (mishap is topic.mishaps[0])
    label = f"{topic.path.rpartition('/')[2].replace('-', ' ')}: {mishap.title[0].lower()}{mishap.title[1:]}"
    return KnownError(label, f"(?:{mishap.pattern}{title})()", lambda catalog: [("",)], answers)


def nearest(title: str, words: str, path: str, line: str, anchor: str = "") -> KnownError:
    return KnownError(title, words, otherwise=Answer("page", path, line, anchor), reads="topic")


KNOWN_ERRORS = (
    *(_known_error(topic, each) for topic in TOPICS for each in topic.mishaps),
    *(nearest(each.title, each.words, each.path, each.lead) for each in TOPICS),
    nearest(
        "Messages of converters and runtimes",
        r"[Oo]nnx|ONNX|[Ee]xecu[Tt]orch|[Cc]ore ?ML|coreml|[Oo]pen[Vv][Ii]|[Tt]ensor[Rr][Tt]|[Ii]nductor"
        r"|XNN|[Cc]onver[ts]",
        PAGE,
        "What each message means. `torch-atlas model` tries a model on a runtime, and finds the call at fault.",
        "runtimes",
    ),
    nearest(
        "Operators by dtype",
        r"[Dd]type|scalar type|\b(?:Half|BFloat16|Double|Long|[bf]?float\d\d|[bf][fp]16|u?int\d+)\b",
        "dtypes",
        "The dtypes that each operator takes. Look up a name and a dtype, as in matmul bfloat16 cuda.",
    ),
    nearest(
        "Training",
        r"[Gg]radient|[Bb]ackward|[Aa]utograd|[Dd]erivative|requires.grad|[Dd]ifferentia",
        "derivatives",
        "Which operators have a derivative, and what to do where one is missing.",
    ),
    nearest(
        "Other ways to run a call",
        r"vmap|[Bb]atching|forward.AD|jvp|[Mm]eta\b|[Ss]parse|[Nn]ested|[Jj]agged|eterministic",
        "modes",
        "Which calls work under vmap, forward AD, the meta device and torch.compile, and on sparse or jagged tensors.",
    ),
    nearest(
        "Patterns by backend",
        r"[Qq]uantiz|[Oo]bserver|[Qq][Cc]onfig|\bq?u?int8\b|[Ff]use",
        "matrix",
        "Which layers each backend quantizes, and in which dtypes.",
    ),
)
