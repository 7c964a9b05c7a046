"""Defines and reads the file in which a user keeps their timings."""

from pathlib import Path

from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.features.quantization.benchmarks.records import Benchmarks
from torch_atlas.store.formats import StoredFormat

BENCHMARK_FILE = StoredFormat("torch-atlas-benchmarks", 1, Benchmarks, "benchmark file", "torch-atlas bench -o FILE")


@per_catalog
def stored_timings(catalog: Catalog) -> Benchmarks | None:
    path = catalog.facts.project.own("benchmarks").get("")
    return BENCHMARK_FILE.read(Path(path)) if path and Path(path).exists() else None
