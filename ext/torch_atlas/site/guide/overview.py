"""The front page asks the readers' questions, each with an answer from today's facts and the way to more."""

from collections.abc import Iterator

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import (
    Block,
    Bullets,
    Item,
    PageRef,
    Piece,
    Ref,
    Strong,
    Text,
    counted,
    joined,
    text,
)
from torch_atlas.document.phrases import Term, prose
from torch_atlas.features.coverage.first_steps import FIRST_STEPS, most_recorded
from torch_atlas.features.export.overviews import escapes
from torch_atlas.features.history.pages import release_page
from torch_atlas.features.history.records import changes_between
from torch_atlas.features.history.stored import known_releases
from torch_atlas.features.op_sets.parts import OP_SETS
from torch_atlas.features.operators.index import all_overloads
from torch_atlas.features.operators.phrases import census, op_ref, operator_links
from torch_atlas.features.python_api import pages
from torch_atlas.features.python_api.index import all_names, observed_of
from torch_atlas.features.python_api.phrases import api_ref
from torch_atlas.features.quantization.fx import pattern_pages
from torch_atlas.features.quantization.patterns.index import pattern_index

_MOST_NAMED = 3
_MOST_FIRST = 5


def overview(catalog: Catalog) -> tuple[Block, ...]:
    def question(title: str, example: Iterator[Text], *links: Piece) -> Item:
        # An example needs every observation, which a project without the full reference has no other use for.
        answers = map(Item, example if catalog.whole_site else ())
        return Item(text(Strong(title)), (*answers, Item(joined(links, " · "))))

    questions = (
        question(
            "What does this operator become?",
            _of_python(catalog, "torch.nn.functional.silu", "export", "decomposition-table"),
            PageRef("python", "Functions, methods and modules"),
            PageRef("operators", "All operators"),
            PageRef("tables", "Decompositions"),
        ),
        question(
            "What must my backend implement?",
            _beyond_core(catalog),
            PageRef(FIRST_STEPS, "What to implement first"),
            PageRef("operators/core", "Core ATen"),
            PageRef("escapes", "What escapes Core ATen"),
            PageRef("operators/no-default-kernel", "Without a default kernel"),
            PageRef("op-sets", "Op sets") if catalog.facts.names(OP_SETS) else None,
        ),
        question(
            "Where does it run, and in which dtypes?",
            _of_python(catalog, "torch.nn.AvgPool3d", "runtime", "dtype"),
            PageRef("models", "Architectures by runtime", optional=True),
            PageRef("runtimes", "Operators by runtime"),
            PageRef("runtimes/python", "Python by runtime"),
            PageRef("runtimes/blocks", "Layers together", optional=True),
            PageRef("dtypes", "Operators by dtype"),
        ),
        question(
            "Will this layer run in int8, and how fast?",
            _of_pattern(catalog, "torch.nn.Conv1d", "backend-config", "quantizer"),
            PageRef("quantizers", "Patterns by quantizer", optional=True),
            PageRef("matrix", "Patterns by backend"),
            PageRef("moving-to-pt2e", "From FX to PT2E", optional=True),
            PageRef("not-running", "Declared, but does not run"),
            PageRef("operators/quantized", "Quantized kernels"),
            PageRef("benchmarks", "Linear against float32"),
        ),
        question("What breaks when I upgrade?", _newest_changes(catalog), PageRef("changes", "Changes by release")),
    )
    about = prose(
        "{}: {}, and {}. New to all this? [Which table is which](guide), [Glossary](glossary), [Legend](legend).",
        Strong(catalog.facts.build.description),
        census(list(all_overloads(catalog).values())),
        counted(len(pattern_index(catalog).configs), "quantization pattern"),
    )
    return Bullets(questions, "cards"), about


def _of_python(catalog: Catalog, name: str, *terms: Term) -> Iterator[Text]:
    if name in all_names(catalog) and observed_of(catalog, name).calls:
        yield text("For ", api_ref(name), ":")
        yield from (text(f"{each.label}: ", each.value) for each in pages.facts(catalog, name) if each.term in terms)


def _of_pattern(catalog: Catalog, name: str, *terms: Term) -> Iterator[Text]:
    if name in pattern_index(catalog).all:
        yield text("For ", Ref("pattern", name), ":")
        facts = pattern_pages.card_facts(catalog, pattern_index(catalog).all[name])
        yield from (text(f"{each.label}: ", each.value) for each in facts if each.term in terms and each.value)


def _beyond_core(catalog: Catalog) -> Iterator[Text]:
    core, left = sum(each.core for each in all_overloads(catalog).values()), escapes(catalog)
    commonest = sorted(left, key=lambda name: -len(left[name]))[:_MOST_NAMED]
    if first := [name for name, _ in most_recorded(catalog)[:_MOST_FIRST]]:
        yield text("First what most architectures use: ", joined(op_ref(name, short=True) for name in first), ".")
    yield text(
        f"For exported programs, the {counted(core, 'overload')} of Core ATen, and those of your models that escape ",
        f"it. We saw export leave {len(left):,} others",
        text(", most often ", operator_links(catalog, commonest)) if commonest else None,
        ".",
    )


def _newest_changes(catalog: Catalog) -> Iterator[Text]:
    releases = known_releases(catalog)
    own = next((place for place, each in enumerate(releases) if each.name == catalog.facts.build.release), 0)
    if own:
        old, new = releases[own - 1 : own + 1]
        changes = changes_between(old, new)
        exported = [each.name for each in changes if each.subject == "export"]
        yield text(
            PageRef(release_page(new.name), f"From {old.name} to {new.name}"),
            f": {counted(len(changes), 'change')}. ",
            f"Export gives another result for {counted(len(exported), 'overload')}",
            text(", such as ", operator_links(catalog, exported[:_MOST_NAMED])) if exported else None,
            ".",
        )
