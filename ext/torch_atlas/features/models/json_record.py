"""Writes exported models as JSON."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from torch_atlas.document.plain import plain
from torch_atlas.features.export.dimensions import cause_text
from torch_atlas.features.models.outlooks import Outlook
from torch_atlas.features.models.records import HALVES, ExportedModel, Use
from torch_atlas.features.models.report import lacking_dtypes, missing, ranked_needs, way_out_text
from torch_atlas.features.op_sets.resolving import Resolved
from torch_atlas.observe.dimensions import Cause

_OF_A_DIMENSION = ("name", "state", "size", "equals", "least", "most")


def record(
    models: Mapping[str, ExportedModel], op_set: Resolved | None, outlooks: Mapping[str, Sequence[Outlook]]
) -> dict[str, Any]:
    """Return the keys of one model for all of them together, and under ``models`` for each."""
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
    """Return the keys that cannot be added up over models."""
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
    uses: dict[str, list[Use]] = defaultdict(list)
    for model in models:
        for name, use in model.uses.items():
            uses[name].append(use)
    found: dict[str, Any] = {"operators": {}, "submodules": {}, "lines": {}, "sources": {}}
    for name, each in sorted(uses.items()):
        found["operators"][name] = sum(use.count for use in each)
        found["submodules"][name] = dict(sum((Counter(use.calls) for use in each), Counter[str]()))
        found["lines"][name] = list(dict.fromkeys(line for use in each for line in use.lines))
        if sources := {source for use in each for source in use.sources}:
            found["sources"][name] = sorted(sources)
    lacking = {name for model in models for name in missing(model, op_set)} if op_set else None
    if any(model.training for model in models):
        found |= _halves(models, lacking)
    if op_set:
        lacks = [lacking_dtypes(model, op_set) for model in models]
        found["missing"] = sorted(lacking or ())
        ways = (pair for model in models for pair in model.ways_out.items())
        found["ways_out"] = {name: plain(way_out_text(way)) for name, way in ways if name not in op_set.overloads}
        found["kept_whole"] = sorted({name for model in models for name in model.kept_whole})
        names = sorted({name for each in lacks for name in each})
        found["missing_dtypes"] = {
            name: sorted({one for each in lacks for one in each.get(name, ())}) for name in names
        }
    return found
