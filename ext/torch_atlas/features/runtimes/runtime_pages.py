"""Makes the page of one runtime or runner: its version, its coverage of Core ATen, and what fails there."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from torch_atlas.core.catalog import Catalog, Slot
from torch_atlas.document.elements import (
    Block,
    Code,
    Folded,
    Listing,
    Page,
    PageRef,
    Piece,
    Row,
    Section,
    Table,
    Target,
    Text,
    bullets,
    column,
    counted,
    fields,
    joined,
    paragraph,
    row,
    text,
)
from torch_atlas.document.phrases import codes, refs, tally, yes_no
from torch_atlas.document.urls import slug
from torch_atlas.features.operators.index import all_overloads, is_core, most_wanted_first
from torch_atlas.features.python_api.index import all_names, observed_of
from torch_atlas.features.python_api.listing import most_wanted_names
from torch_atlas.features.reports.index import environment_fields, in_short
from torch_atlas.features.reports.records import Collected
from torch_atlas.features.runtimes import blocks_page
from torch_atlas.features.runtimes.front_ends import TRACING_TORCH, WAYS
from torch_atlas.features.runtimes.marks import MARKS, declared_key
from torch_atlas.features.runtimes.parts import CASES, RUNS, reaches_runtimes
from torch_atlas.features.runtimes.phrases import BLOCKS_PATH, case_label, result_text, script_link
from torch_atlas.features.runtimes.records import DEPLOYMENT, RUNTIMES
from torch_atlas.features.runtimes.results import calls_given
from torch_atlas.features.runtimes.runners import OWN_RUNNER, front_ends_of
from torch_atlas.features.runtimes.standings import Standings, built_in_standings
from torch_atlas.features.runtimes.subjects import RuntimeSupport, of_name, of_overload, runners_of

#: These go into the list of facts on a runner's page, each as a label and a value.
RUNNER_FIELDS = Slot[str, tuple[str, Piece]]()
_NO_TRACING = f"torch.jit.trace is gone, so give it an exported program. What passes only traced needs {TRACING_TORCH}."


def pages(catalog: Catalog) -> Iterator[Page]:
    for name, standings in built_in_standings(catalog).items():
        title = RUNTIMES[name].title
        description = f"The operators that {title} declares, and those that fail all the same."
        blocks = tuple(_blocks(catalog, name, standings))
        yield Page(f"runtimes/{name}", title, blocks, description, Target("runtime", name), "runtimes")
    for name, report in runners_of(catalog).items():
        description = f"What {name} did with each call, by its report."
        blocks = tuple(_runner_blocks(catalog, name, report))
        yield Page(f"runtimes/{slug(name)}", name, blocks, description, Target("runtime", name), "runtimes")


def lookup_lines(catalog: Catalog) -> dict[str, str]:
    return {f"runtime {name}": f"a runner, on {in_short(each)}" for name, each in runners_of(catalog).items()} | {
        f"runtime {name}": f"{RUNTIMES[name].title} lists {counted(len(each.resolved.overloads), 'overload')}"
        for name, each in built_in_standings(catalog).items()
    }


def _blocks(catalog: Catalog, name: str, standings: Standings) -> Iterator[Block]:
    runtime, declared = RUNTIMES[name], standings.declared
    core = [of_overload(catalog, each.name) for each in all_overloads(catalog).values() if each.core]
    versions = ", ".join(f"{package} {version}" for package, version in declared.versions.items())
    lacks_a_front_end = front_ends_of(name, can_trace=catalog.facts.build.can_trace) != front_ends_of(name)
    yield fields(
        ("Version", versions or "that of torch"),
        ("Its name as an op set", text(Code(name), ", as in ", Code(f"torch-atlas model my:model --op-set {name}"))),
        ("Read from", runtime.registry),
        ("It lists", _registry_text(standings)),
        ("Its table", _table_text(standings)),
        ("For an operator that it lacks, it", runtime.fallback),
        (
            f"Core ATen ({len(core)}), declared",
            tally(MARKS, Counter(declared_key(each.declared[name]) for each in core)),
        ),
        (
            "Core ATen, observed",
            tally(MARKS, Counter(each.observed_key(name) for each in core)) if runtime.tried else None,
        ),
        ("For each call, we", runtime.tried or "did nothing: all on this page is declared"),
        ("On this torch", _NO_TRACING if lacks_a_front_end else None),
    )
    yield _grid_links()
    yield from _layers_together(catalog, name)
    listed = most_wanted_first(catalog, (each for each in standings.resolved.overloads if each.startswith("aten.")))
    yield from _failures(catalog, name, "Declared, and fails", (of_overload(catalog, each) for each in listed))
    yield Section("Details", tuple(_details(catalog, standings, [each.target.name for each in core])))


def _runner_blocks(catalog: Catalog, name: str, report: Collected) -> Iterator[Block]:
    overloads = most_wanted_first(
        catalog, (key for key, each in all_overloads(catalog).items() if reaches_runtimes(each))
    )
    core = Counter(of_overload(catalog, each).observed_key(name) for each in overloads if is_core(catalog, each))
    known = calls_given(catalog.facts, name, CASES).observations.get(DEPLOYMENT, {})
    yield fields(
        *environment_fields(report, known),
        (f"Core ATen ({core.total()}), observed", tally(MARKS, core)),
        *catalog.additions(RUNNER_FIELDS, name),
    )
    yield _grid_links()
    yield from _layers_together(catalog, name)
    python = most_wanted_names([each for each in all_names(catalog) if observed_of(catalog, each).calls])
    subjects = [*(of_overload(catalog, each) for each in overloads), *(of_name(catalog, each) for each in python)]
    yield from _failures(catalog, name, "What fails", subjects)
    yield Folded(text("How each call is run"), (Listing(OWN_RUNNER.source),))


def _grid_links() -> Block:
    grids = PageRef("runtimes", "All operators by runtime"), PageRef("runtimes/python", "Python by runtime")
    return paragraph(joined(grids, " · "))


def _layers_together(catalog: Catalog, name: str) -> Iterator[Block]:
    if together := blocks_page.lines_for(catalog, name):
        link = paragraph(PageRef(BLOCKS_PATH, "On every runtime"))
        yield Section("Layers together, in eval mode", (bullets(together), link))


def _details(catalog: Catalog, standings: Standings, core: Sequence[str]) -> Iterator[Block]:
    def folded(summary: str, items: Text) -> Folded:
        return Folded(text(summary), (paragraph(items),))

    if lacking := [name for name in core if standings.of(name).lacking]:
        yield folded(f"{counted(len(lacking), 'Core ATen overload')} that it does not list", refs("op", lacking))
    if preserved := standings.declared.lowering.preserved:
        yield folded(f"{counted(len(preserved), 'overload')} that it keeps whole", refs("op", preserved))
    if others := [each.text.partition("(")[0].strip("<>") for each in standings.resolved.unrecognised]:
        entries = counted(len(others), "entry", "entries")
        yield folded(f"{entries} for no operator of this torch's dispatcher", codes(others))
    if standings.runtime in catalog.facts.names(RUNS):
        runners = catalog.facts.get(RUNS, standings.runtime).code
        for probe, way in WAYS.items():
            if probe in runners:
                summary = f"How each call is run, when {way}" if len(runners) > 1 else "How each call is run"
                yield Folded(text(summary), (Listing(runners[probe]),))


def _registry_text(standings: Standings) -> str:
    ways = Counter(standings.of(each).note for each in sorted(standings.resolved.overloads))
    apart = "".join(f" For {count:,} of them: {how}." for how, count in ways.items() if how)
    return f"{standings.declared.keys:,} keys, which serve {counted(ways.total(), 'overload')}.{apart}"


def _table_text(standings: Standings) -> Piece:
    lowering = standings.declared.lowering
    if not lowering.entries:
        return "an empty one, which only makes a program functional" if lowering.decomposes else "none"
    taken = joined(text(f"{len(names):,} of ", refs("table", [table])) for table, names in lowering.entries.items())
    own = text(". We cannot apply its own entries for ", refs("op", lowering.own)) if lowering.own else None
    return text("entries: ", taken, own, ". It drops assertions." if lowering.drops_assertions else None)


def _failures(catalog: Catalog, runtime: str, title: str, subjects: Iterable[RuntimeSupport]) -> Iterator[Block]:
    if rows := tuple(each for subject in subjects for each in _failure_rows(catalog, runtime, subject)):
        table = Table((column("overload"), column("call"), column("observed")), rows, "calls", f"fails-{runtime}")
        caveat = paragraph(
            "Each row leads to the script of its call. "
            "A result may differ and be right where it is not unique, as eigenvectors and unsorted indexes are not.",
            style="note",
        )
        yield Section(title, (table, caveat))


def _failure_rows(catalog: Catalog, runtime: str, subject: RuntimeSupport) -> Iterator[Row]:
    name, seen = subject.target.name, set()
    for case, result in subject.failures(runtime):
        if result not in seen:
            seen.add(result)
            facets = {
                "Outcome": (result.plain_outcome,),
                "Core": yes_no(is_core(catalog, name)),
                "Ordinary call": yes_no(case is subject.cases[0]),
            }
            script = replace(script_link(catalog, subject, case, name), code=True)
            yield row(script, case_label(case, subject), result_text(result), key=name, facets=facets)
