"""Time the builds of the full site against baseline B, in one run. It takes about 15 minutes, and needs Linux."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarking.baseline import write_baseline
from benchmarking.keystrokes import keystroke_milliseconds
from benchmarking.tenfold import tenfold
from torch_atlas.core.project import Project
from torch_atlas.feature_list import PARTS
from torch_atlas.store.cache import Cache
from torch_atlas.store.envelope import envelope_format
from torch_atlas.store.live import LiveFacts
from torch_atlas.store.store import Store

DOCS = Path(__file__).resolve().parent.parent / "docs"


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


def build(source: Path, *options: str, clean: bool = False) -> Cost:
    if clean:
        for folder in ("_build", "reference"):
            shutil.rmtree(source / folder, ignore_errors=True)
    return measure("-m", "sphinx", "-q", "-W", *options, source, source / "_build")


def report(what: str, cost: Cost, base: Cost | None = None, of: str = "B") -> None:
    ratio = f"{cost.seconds / base.seconds:.2f} × {of}" if base else ""
    print(f"{what:<44}{cost.seconds:8.2f} s{cost.megabytes:7} MB  {ratio}", flush=True)


def full_site(folder: Path, site: Path) -> None:
    # From a cache of its own, so that the site's stays cold.
    write_baseline(LiveFacts(PARTS, Project(), Store(Cache(folder / "baseline-cache"))), static := folder / "baseline")
    # A shared machine changes its speed from minute to minute, so B is built before and after each job.
    report("Baseline B", before := build(static))
    cold = build(site)
    report("Baseline B", between := build(static, clean=True))
    report("Cold", cold, mean(before, between))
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


def small_jobs(folder: Path) -> None:
    lookups = [measure("-m", "torch_atlas", "op", "silu") for _ in range(5)]
    report("torch-atlas op, warm cache (median of 5)", median(lookups))
    (host := folder / "host").mkdir()
    (host / "conf.py").write_text('extensions = ["torch_atlas"]\n')
    (host / "index.rst").write_text("Host\n====\n\n.. atlas:backend-config:: qnnpack\n")
    report("Importing torch", measure("-c", "import torch"))
    os.environ["TORCH_ATLAS_CACHE"] = str(folder / "another-cache")
    report("One backend table in another project, cold", build(host))


def pages(output: Path) -> None:
    largest = max(output.rglob("*.html"), key=lambda path: path.stat().st_size)
    typical = statistics.median(path.stat().st_size for path in (output / "reference" / "ops").iterdir())
    print(f"Median operator page: {typical / 1000:.0f} KB. Largest page: {largest.stat().st_size / 1000:.0f} KB.")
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
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="torch-atlas-") as name:
        folder = Path(name)
        os.environ.update(TORCH_ATLAS_CACHE=str(folder / "cache"), OFFLINE="1")
        site = shutil.copytree(DOCS, folder / "docs", ignore=shutil.ignore_patterns("_build", "reference"))
        full_site(folder, site)
        pages(site / "_build")
        small_jobs(folder)
        if not options.skip_tenfold:
            ten_times(folder, site)


if __name__ == "__main__":
    main()
