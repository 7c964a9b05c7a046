"""Time the builds of the full site against baseline B, in one run. It is slow, and needs Linux."""

import argparse
import compileall
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from benchmarking.baseline import write_baseline
from benchmarking.keystrokes import keystroke_milliseconds
from benchmarking.tenfold import tenfold
from torch_atlas.core.files import PACKAGE
from torch_atlas.core.project import Project
from torch_atlas.feature_list import PARTS
from torch_atlas.features.operators.records import OPERATORS
from torch_atlas.store.cache import Cache
from torch_atlas.store.formats import envelope_format
from torch_atlas.store.live import LiveFacts
from torch_atlas.store.store import Store

DOCS = Path(__file__).resolve().parent.parent / "docs"
DTYPE_ERROR = "RuntimeError: \"avg_pool3d_out_frame\" not implemented for 'BFloat16'"
BACKEND = """
import torch
aten = torch.ops.aten
TABLE = dict(torch.export.default_decompositions().items()) | {
    aten.tanh.default: lambda x: torch.sigmoid(x * 2) * 2 - 1,
    aten.relu.default: lambda x: torch.maximum(x, torch.zeros_like(x)),
    aten.rsqrt.default: lambda x: x.sqrt().reciprocal(),
    aten.silu.default: lambda x: x / (1 + torch.exp(-x)),
    aten.neg.default: lambda x: x * -1,
}
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    #: Of the largest process.
    megabytes: int


def measure(*arguments: object) -> Cost:
    # A small process in between, since a child starts with its parent's peak memory.
    probe = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, flush=True)"
    )
    start = time.perf_counter()
    kilobytes = subprocess.check_output([sys.executable, "-S", "-c", probe, sys.executable, *map(str, arguments)])
    return Cost(time.perf_counter() - start, int(kilobytes) // 1024)


def mean(one: Cost, other: Cost) -> Cost:
    return Cost((one.seconds + other.seconds) / 2, max(one.megabytes, other.megabytes))


def median(costs: Sequence[Cost]) -> Cost:
    return sorted(costs, key=lambda cost: cost.seconds)[len(costs) // 2]


@contextmanager
def empty_cache() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, TORCH_ATLAS_CACHE=folder):
        yield


def build(source: Path, *options: str, clean: bool = False) -> Cost:
    if clean:
        for folder in ("_build", "reference"):
            shutil.rmtree(source / folder, ignore_errors=True)
    return measure("-m", "sphinx", "-q", "-W", *options, source, source / "_build")


def report(what: str, cost: Cost, base: Cost | None = None, of: str = "B") -> None:
    ratio = f"{cost.seconds / base.seconds:.2f} × {of}" if base else ""
    print(f"{what:<48}{cost.seconds:8.2f} s{cost.megabytes:7} MB  {ratio}", flush=True)


def live_facts(folder: Path) -> LiveFacts:
    """With a cache of its own, so that the site's stays empty."""
    return LiveFacts(PARTS, Project(), Store(Cache(folder / "own-cache")))


def full_site(folder: Path, site: Path) -> None:
    write_baseline(live_facts(folder), static := folder / "baseline")
    # A shared machine changes its speed from minute to minute, so B is built before and after each job.
    report("Baseline B", before := build(static))
    cold = build(site)
    report("Baseline B", between := build(static, clean=True))
    report("Empty cache", cold, mean(before, between))
    parallel, serial = build(site, "-j", "auto", clean=True), build(site, clean=True)
    report("Baseline B", after := build(static, clean=True))
    report("Clean output, warm cache", serial, mean(between, after))
    report("Clean output, warm cache, -j auto", parallel, mean(between, after))
    idle_static, idle_site = zip(*((build(static), build(site)) for _ in range(5)), strict=True)
    report("Baseline B, nothing changed (median of 5)", median(idle_static))
    report("Nothing changed (median of 5)", median(idle_site), median(idle_static), "B's")
    with (site / "manual" / "index.md").open("a") as page:
        page.write("\nOne more sentence.\n")
    start = time.time()
    report("One hand-written page edited", build(site))
    touched = sum(path.stat().st_mtime > start for path in (site / "_build" / "reference").rglob("*.html"))
    print(f"Generated pages written after that edit: {touched}")


def observing_afresh(folder: Path, site: Path) -> None:
    before = build(static := folder / "baseline", clean=True)
    with empty_cache():
        fresh = build(site, "-D", "atlas_fresh=1", clean=True)
    report("Empty cache, FRESH=1", fresh, mean(before, build(static, clean=True)))


def small_jobs(folder: Path) -> None:
    lookups = [measure("-m", "torch_atlas", "op", "silu") for _ in range(5)]
    report("torch-atlas op, warm cache (median of 5)", median(lookups))
    (host := folder / "host").mkdir()
    (host / "conf.py").write_text('extensions = ["torch_atlas"]\n')
    (host / "index.rst").write_text("Host\n====\n\n.. atlas:backend-config:: qnnpack\n")
    jobs: dict[str, Callable[[], Cost]] = {
        "torch-atlas op": lambda: measure("-m", "torch_atlas", "op", "silu"),
        "torch-atlas api": lambda: measure("-m", "torch_atlas", "api", "F.unfold"),
        "torch-atlas op with an error": lambda: measure("-m", "torch_atlas", "op", DTYPE_ERROR),
        "One backend table elsewhere": lambda: build(host, clean=True),
    }
    imports: list[Cost] = []
    costs: dict[str, list[Cost]] = {what: [] for what in jobs}
    for _ in range(5):
        for what, job in jobs.items():
            imports.append(measure("-c", "import torch"))
            with empty_cache():
                costs[what].append(job())
    report(f"Importing torch (median of {len(imports)})", median(imports))
    for what in jobs:
        report(f"{what}, empty cache", median(costs[what]), median(imports), "importing torch")


def coverage(folder: Path) -> None:
    write_baseline(facts := live_facts(folder), static := folder / "coverage-baseline")
    core = [each.name for each in facts.get(OPERATORS).overloads if each.core]
    (op_set := folder / "ops.txt").write_text("\n".join(random.Random(0).sample(core, 60)))
    (backend := folder / "timed_backend.py").write_text(BACKEND)
    command = "-m", "torch_atlas", "coverage", op_set, "--table", "timed_backend:TABLE"
    before = build(static)
    with empty_cache(), chdir(folder):
        cold = measure(*command)
        stored = subprocess.run([sys.executable, *command, "--json"], capture_output=True, check=True)
        (earlier := folder / "coverage.json").write_bytes(stored.stdout)
        backend.write_text(BACKEND.replace("x * 2", "x * 2.0"))
        checked = measure(*command, "--check", earlier)
    report("Baseline B", base := mean(before, build(static, clean=True)))
    report("coverage, 60 lines and 5 entries, empty cache", cold, base)
    report("coverage --check of the same, warm cache", checked, base)


def collecting(folder: Path) -> None:
    before = build(static := folder / "baseline", clean=True)
    cost = measure("-m", "torch_atlas", "collect", "--device", "cpu", "-o", folder / "cpu.json")
    report("collect --device cpu", cost, mean(before, build(static, clean=True)))


def pages(output: Path) -> None:
    largest = max(output.rglob("*.html"), key=lambda path: path.stat().st_size)
    typical = statistics.median(path.stat().st_size for path in (output / "reference" / "ops").iterdir())
    print(f"Median operator page: {typical / 1000:.0f} KB. Largest page: {largest.stat().st_size / 1000:.0f} KB.")
    files = (path for path in output.rglob("*") if path.is_file() and ".doctrees" not in path.parts)
    print(f"The whole site: {sum(path.stat().st_size for path in files) / 1e6:.1f} MB.")
    print("Slowest keystroke: {:.0f} ms in the lookup, {:.0f} ms in a filter.".format(*keystroke_milliseconds(largest)))


def ten_times(folder: Path, site: Path) -> None:
    measure("-m", "torch_atlas", "snapshot", "-o", folder / "snapshot.json")
    snapshots = envelope_format(*PARTS)
    snapshots.write(folder / "tenfold.json", tenfold(snapshots.read(folder / "snapshot.json")))
    report("From a snapshot", once := build(site, "-D", f"atlas_snapshot={folder / 'snapshot.json'}", clean=True))
    larger = build(site, "-D", f"atlas_snapshot={folder / 'tenfold.json'}", clean=True)
    report("Ten times the operators", larger, once, f"the time, {larger.megabytes / once.megabytes:.1f} × the memory")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--skip-tenfold", action="store_true", help="leave out the slowest measurement")
    parser.add_argument(
        "--fresh", action="store_true", help="also time a build that observes everything, which is slow"
    )
    options = parser.parse_args()
    # As an installed package is.
    compileall.compile_dir(PACKAGE, quiet=1)
    with tempfile.TemporaryDirectory(prefix="torch-atlas-") as name:
        folder = Path(name)
        os.environ.update(TORCH_ATLAS_CACHE=str(folder / "cache"), OFFLINE="1")
        site = shutil.copytree(DOCS, folder / "docs", ignore=shutil.ignore_patterns("_build", "reference"))
        full_site(folder, site)
        pages(site / "_build")
        small_jobs(folder)
        coverage(folder)
        collecting(folder)
        if not options.skip_tenfold:
            ten_times(folder, site)
        if options.fresh:
            observing_afresh(folder, site)


if __name__ == "__main__":
    main()
