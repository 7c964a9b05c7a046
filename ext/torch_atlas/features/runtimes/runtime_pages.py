"""Makes the page of one runtime: its version, its coverage of Core ATen, and what it declares and yet fails."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from torch_atlas.core.catalog import Catalog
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
from torch_atlas.document.phrases import codes, refs, yes_no
from torch_atlas.features.operators.index import all_overloads, most_wanted_first
from torch_atlas.features.runtimes import blocks_page
from torch_atlas.features.runtimes.front_ends import WAYS
from torch_atlas.features.runtimes.marks import MARKS, declared_key
from torch_atlas.features.runtimes.parts import RUNS
from torch_atlas.features.runtimes.phrases import BLOCKS_PATH, case_label, result_text, script_link
from torch_atlas.features.runtimes.records import RUNTIMES
from torch_atlas.features.runtimes.standings import Standings, built_in_standings
from torch_atlas.features.runtimes.subjects import of_overload


def pages(catalog: Catalog) -> Iterator[Page]:
    for name, standings in built_in_standings(catalog).items():
        title = RUNTIMES[name].title
        description = f"The operators that {title} declares, and those that fail all the same."
        blocks = tuple(_blocks(catalog, name, standings))
        yield Page(f"runtimes/{name}", title, blocks, description, Target("runtime", name), "runtimes")


def lookup_lines(catalog: Catalog) -> dict[str, str]:
    return {
        f"runtime {name}": f"{RUNTIMES[name].title} lists {counted(len(each.resolved.overloads), 'overload')}"
        for name, each in built_in_standings(catalog).items()
    }


def _blocks(catalog: Catalog, name: str, standings: Standings) -> Iterator[Block]:
    runtime, declared = RUNTIMES[name], standings.declared
    core = [of_overload(catalog, each.name) for each in all_overloads(catalog).values() if each.core]
    versions = ", ".join(f"{package} {version}" for package, version in declared.versions.items())
    yield fields(
        ("Version", versions or "that of torch"),
        ("Its name as an op set", text(Code(name), ", as in ", Code(f"torch-atlas model my:model --op-set {name}"))),
        ("Read from", runtime.registry),
        ("It lists", _registry_text(standings)),
        ("Its table", _table_text(standings)),
        ("For an operator that it lacks, it", runtime.fallback),
        (f"Core ATen ({len(core)}), declared", _tally(Counter(declared_key(each.declared[name]) for each in core))),
        ("Core ATen, observed", _tally(Counter(each.observed_key(name) for each in core)) if runtime.tried else None),
        ("For each call, we", runtime.tried or "did nothing: all on this page is declared"),
    )
    grids = PageRef("runtimes", "All operators by runtime"), PageRef("runtimes/python", "Python by runtime")
    yield paragraph(joined(grids, " · "))
    if together := blocks_page.lines_for(catalog, name):
        yield Section(
            "Layers together, in eval mode", (bullets(together), paragraph(PageRef(BLOCKS_PATH, "On every runtime")))
        )
    if rows := tuple(_failures(catalog, name, standings)):
        table = Table((column("overload"), column("call"), column("observed")), rows, "calls", f"fails-{name}")
        caveat = paragraph(
            "Each row leads to the script of its call. "
            "A result may differ and be right where it is not unique, as eigenvectors and unsorted indexes are not.",
            style="note",
        )
        yield Section("Declared, and fails", (table, caveat))
    yield Section("Details", tuple(_details(catalog, standings, [each.target.name for each in core])))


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


def _tally(counts: Counter[str]) -> Piece:
    return joined((text(mark, f" {counts[key]}") for key, mark in MARKS.items() if counts[key]), " · ")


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


def _failures(catalog: Catalog, runtime: str, standings: Standings) -> Iterator[Row]:
    known = all_overloads(catalog)
    listed = (name for name in standings.resolved.overloads if name.startswith("aten."))
    for name in most_wanted_first(catalog, listed):
        subject, seen = of_overload(catalog, name), set()
        for case, result in subject.failures(runtime):
            if result not in seen:
                seen.add(result)
                facets = {
                    "Outcome": (result.plain_outcome,),
                    "Core": yes_no(known[name].core),
                    "Ordinary call": yes_no(case is subject.cases[0]),
                }
                script = replace(script_link(catalog, subject, case, name), code=True)
                yield row(script, case_label(case), result_text(result), key=name, facets=facets)
