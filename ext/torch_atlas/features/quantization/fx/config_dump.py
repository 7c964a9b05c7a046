"""Writes a backend config as sorted text and as JSON."""

from collections.abc import Iterator
from typing import Any

from torch_atlas.core.errors import AtlasError
from torch_atlas.document.plain import plain
from torch_atlas.document.urls import slug
from torch_atlas.features.quantization.fx.outcomes import (
    detail_text,
    notable_calls,
    outcome_text,
    usual_if_different,
    where_probed,
)
from torch_atlas.features.quantization.fx.probes import FxObservation, Probes
from torch_atlas.features.quantization.patterns.index import sorted_configs
from torch_atlas.features.quantization.patterns.records import Backend, DTypeConfig, PatternConfig

MARKER = "torch-atlas backend-config"


def file_name(backend: str) -> str:
    # PyTorch's own docs call native's dump this. The prefix keeps a user's "default" from taking the name.
    stem = "default" if backend == "native" else "-default" if backend == "default" else slug(backend)
    return f"{stem}_backend_config.txt"


def dump(backend: Backend, probes: Probes | None = None) -> str:
    _require(backend)
    header = [
        f"# {MARKER} {backend.name}",
        f"# {len(backend.patterns)} patterns; a + joins operations in data-flow order.",
    ]
    header += [f"# {plain(where_probed(probes).text)}"] if probes else []
    entries = ("\n".join(_lines(config, probes)) for config in sorted_configs(backend.patterns))
    return "\n\n".join(["\n".join(header), *entries]) + "\n"


def _require(backend: Backend) -> None:
    if backend.absent:
        raise AtlasError(f"{backend.absent}, so there is no {backend.name} backend config. Use an earlier torch.")


def _lines(config: PatternConfig, probes: Probes | None) -> Iterator[str]:
    yield config.name
    probed = (probes or Probes()).of(config)
    for dtypes, seen in probed.cells:
        yield f"  dtypes: {dtypes.line or 'any'}"
        if probes:
            yield f"    observed: {plain(outcome_text(seen)).strip()}"
    yield from (f"  {plain(each).strip()}" for each in notable_calls(probed))
    yield f"  observation_type: {config.observation_type}"
    yield from (f"  {name}: {value}" for name, value in sorted(config.fields.items()))


def record(backend: Backend, probes: Probes | None = None) -> dict[str, Any]:
    _require(backend)
    observed = (
        {"engine": probes.engine, "torch": probes.environment.torch, "cpu": probes.environment.cpu} if probes else {}
    )
    patterns = [_pattern(each, probes) for each in sorted_configs(backend.patterns)]
    return {"name": backend.name, **observed, "patterns": patterns}


def _pattern(config: PatternConfig, probes: Probes | None) -> dict[str, Any]:
    found: dict[str, Any] = {
        "name": config.name,
        "dtype_configs": list(map(_dtypes, config.dtype_configs)),
        "observation_type": config.observation_type,
        "fields": dict(sorted(config.fields.items())),
    }
    if probes:
        probed = probes.of(config)
        found["dtype_configs"] = [_dtypes(dtypes) | _observation(probes, seen) for dtypes, seen in probed.cells]
        if usual := usual_if_different(probed):
            found["with_defaults"] = _observation(probes, usual)
        found["ordinary"] = {mode: _observation(probes, seen) for mode, seen in probed.ordinary.items()}
    return found


def _dtypes(config: DTypeConfig) -> dict[str, Any]:
    names = {role: dtype.name if dtype else None for role, dtype in config.roles.items()}
    constraints = {role: dtype.constraints for role, dtype in config.roles.items() if dtype and dtype.constraints}
    return {**names, "dynamic": config.dynamic, "constraints": constraints}


def _observation(probes: Probes, seen: FxObservation) -> dict[str, Any]:
    return {
        "outcome": seen.plain_outcome,
        "detail": plain(detail_text(seen)),
        "kernels": seen.kernels,
        "error_db": seen.error_db,
        "wrong": seen.wrong,
        "limit": seen.limit,
        "departures": [each.label for each in seen.differs],
        "script": probes.script(seen),
        "retries": [_observation(probes, each) for each in seen.retries],
        "without_vnni": seen.without_vnni and _observation(probes, seen.without_vnni),
    }
