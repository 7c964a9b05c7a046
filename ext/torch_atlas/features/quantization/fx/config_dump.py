"""A backend config as sorted text and as JSON."""

from collections.abc import Iterator
from typing import Any

from torch_atlas.core.errors import AtlasError
from torch_atlas.document.plain import plain
from torch_atlas.document.urls import slug
from torch_atlas.features.quantization.fx.outcomes import (
    default_mapping_if_different,
    default_mapping_text,
    detail_text,
    notable_calls,
    outcome_text,
    where_probed,
)
from torch_atlas.features.quantization.fx.probes import Observation, PatternProbes, Probes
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
    for index, dtypes in enumerate(config.dtype_configs):
        yield f"  dtypes: {dtype_line(dtypes) or 'any'}"
        if probes:
            yield f"    observed: {plain(outcome_text(probes.cell(config.name, index))).strip()}"
    for mode, seen in notable_calls(probes.patterns.get(config.name) if probes else None).items():
        yield f"  {plain(default_mapping_text(mode, seen)).strip()}"
    yield f"  observation_type: {config.observation_type}"
    yield from (f"  {name}: {value}" for name, value in sorted(config.fields.items()))


def record(backend: Backend, probes: Probes | None = None) -> dict[str, Any]:
    _require(backend)
    observed = {"engine": probes.engine, "torch": probes.torch, "cpu": probes.cpu} if probes else {}
    return {
        "name": backend.name,
        **observed,
        "patterns": [_pattern(each, probes) for each in sorted_configs(backend.patterns)],
    }


def _pattern(config: PatternConfig, probes: Probes | None) -> dict[str, Any]:
    dtype_configs = [
        _dtypes(each) | (_observation(probes, probes.cell(config.name, index)) if probes else {})
        for index, each in enumerate(config.dtype_configs)
    ]
    usual = default_mapping_if_different(probes.patterns.get(config.name)) if probes else None
    return {
        "name": config.name,
        "dtype_configs": dtype_configs,
        "observation_type": config.observation_type,
        "fields": dict(sorted(config.fields.items())),
        **({"with_defaults": _observation(probes, usual)} if probes and usual else {}),
        **({"ordinary": _ordinary(config, probes)} if probes else {}),
    }


def _ordinary(config: PatternConfig, probes: Probes) -> dict[str, Any]:
    calls = probes.patterns.get(config.name, PatternProbes()).ordinary
    return {mode: _observation(probes, seen) for mode, seen in calls.items()}


def _dtypes(config: DTypeConfig) -> dict[str, Any]:
    names = {role: dtype.name if dtype else None for role, dtype in config.roles.items()}
    constraints = {role: dtype.constraints for role, dtype in config.roles.items() if dtype and dtype.constraints}
    return {**names, "dynamic": config.dynamic, "constraints": constraints}


def _observation(probes: Probes, seen: Observation) -> dict[str, Any]:
    return {
        "outcome": seen.outcome,
        "detail": plain(detail_text(seen)),
        "kernels": seen.kernels,
        "error_db": seen.error_db,
        "wrong": seen.wrong,
        "limit": seen.limit,
        "departures": seen.departures,
        "script": probes.script(seen),
        "retries": [_observation(probes, each) for each in seen.retries],
    }


def dtype_line(config: DTypeConfig) -> str:
    """``input quint8, output quint8, weight qint8 (quant_min_lower_bound=-127)``"""
    parts = []
    for role, dtype in config.roles.items():
        if dtype:
            limits = ", ".join(f"{name}={value}" for name, value in dtype.constraints.items())
            parts.append(f"{role} {dtype.name}" + (f" ({limits})" if limits else ""))
    return ", ".join([*parts, *(["dynamic"] if config.dynamic else [])])
