"""Exported models as JSON."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from torch_atlas.document.plain import plain
from torch_atlas.features.export.dimensions import cause_text
from torch_atlas.features.models.outlooks import Outlook
from torch_atlas.features.models.records import HALVES, ExportedModel
from torch_atlas.features.models.report import lacking_dtypes, missing, ranked_needs, way_out_text
from torch_atlas.features.op_sets.resolving import Resolved
from torch_atlas.observe.dimensions import Cause

_OF_A_DIMENSION = ("name", "state", "size", "equals", "least", "most")


def record(
    models: Mapping[str, ExportedModel], op_set: Resolved | None, outlooks: Mapping[str, Sequence[Outlook]]
) -> dict[str, Any]:
    """The keys of one model, for all of them together, and under ``models`` for each."""
    found = _together(models.values(), op_set)
    found["models"] = {target: _own(each) | _together([each], op_set) for target, each in models.items()}
    for target, listed in outlooks.items():
        if listed:
            found["models"][target]["op_sets"] = by_name = {each.runtime: each.data for each in listed}
            found |= {"op_sets": by_name} if len(models) == 1 else {}
    if len(models) == 1:
        found |= {key: value for key, value in _own(*models.values()).items() if key != "table"}
    if op_set:
        found["next"] = ranked_needs(models, op_set)
        found["unrecognised"] = [each.text for each in op_set.unrecognised]
    return found


def _own(model: ExportedModel) -> dict[str, Any]:
    """What cannot be added up over models."""
    found: dict[str, Any] = {"table": model.table}
    if training := model.training:
        found["gradients"] = {key: getattr(training, key) for key in ("parameters", "unreached", "inputs")}
        found["opened"] = training.opened
    if dynamic := model.dynamic:
        found["dimensions"] = [
            {key: getattr(each, key) for key in _OF_A_DIMENSION} | _cause(each.cause)
            for each in dynamic.dimensions.dimensions
        ]
        found["conditions"] = [{"text": each.text} | _cause(each.cause) for each in dynamic.dimensions.conditions]
        found |= {"added": dynamic.added, "dropped": dynamic.dropped, "arithmetic": dynamic.arithmetic}
    return found


def _cause(cause: Cause) -> dict[str, str]:
    return {"reason": cause.reason, "operator": cause.operator, "why": plain(cause_text(cause))}


def _halves(models: Collection[ExportedModel], lacking: Collection[str] | None) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for half in HALVES:
        calls = sum((Counter(model.counts_in(half)) for model in models), Counter[str]())
        found[half] = dict(sorted(calls.items()))
        if lacking is not None:
            found[f"missing_{half}"] = sorted(calls.keys() & lacking)
    return found


def _together(models: Collection[ExportedModel], op_set: Resolved | None) -> dict[str, Any]:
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
    if any(model.training for model in models):
        found |= _halves(models, lacking if op_set else None)
    if op_set:
        found |= {"missing": sorted(lacking), "ways_out": ways, "kept_whole": sorted(kept)}
        found["missing_dtypes"] = {name: sorted(dtypes[name]) for name in sorted(dtypes)}
    return found
