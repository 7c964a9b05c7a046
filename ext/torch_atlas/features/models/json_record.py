"""Exported models as JSON."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from torch_atlas.document.plain import plain
from torch_atlas.features.models.needs import lacking_dtypes, missing, ranked_needs
from torch_atlas.features.models.records import ExportedModel
from torch_atlas.features.models.report import way_out_text
from torch_atlas.features.op_sets.resolving import Resolved


def record(models: Mapping[str, ExportedModel], op_set: Resolved | None) -> dict[str, Any]:
    """The keys of one model, for all of them together, and under ``models`` for each."""
    found = _together(models.values(), op_set)
    found["models"] = {target: {"table": each.table} | _together([each], op_set) for target, each in models.items()}
    if op_set:
        found["next"] = ranked_needs(models, op_set)
        found["unrecognised"] = [each.text for each in op_set.unrecognised]
    return found


def _together(models: Iterable[ExportedModel], op_set: Resolved | None) -> dict[str, Any]:
    calls: dict[str, Counter[str]] = defaultdict(Counter)
    lines: dict[str, dict[str, None]] = defaultdict(dict)
    sources: dict[str, set[str]] = defaultdict(set)
    dtypes: dict[str, set[str]] = defaultdict(set)
    lacking: set[str] = set()
    kept: set[str] = set()
    ways: dict[str, str] = {}
    for model in models:
        for name, use in model.uses.items():
            calls[name].update(use.calls)
            lines[name] |= dict.fromkeys(use.lines)
            sources[name].update(use.sources)
        for name, others in lacking_dtypes(model, op_set).items() if op_set else ():
            dtypes[name].update(others)
        lacking.update(missing(model, op_set) if op_set else ())
        kept.update(model.kept_whole)
        ways |= {name: plain(way_out_text(way)) for name, way in model.ways_out.items()}
    names = sorted(calls)
    found: dict[str, Any] = {
        "operators": {name: calls[name].total() for name in names},
        "submodules": {name: dict(calls[name]) for name in names},
        "lines": {name: list(lines[name]) for name in names},
        "sources": {name: sorted(sources[name]) for name in names if sources[name]},
    }
    if op_set:
        found |= {"missing": sorted(lacking), "ways_out": ways, "kept_whole": sorted(kept)}
        found["missing_dtypes"] = {name: sorted(dtypes[name]) for name in sorted(dtypes)}
    return found
