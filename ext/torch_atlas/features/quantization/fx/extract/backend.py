"""Probes every cell of one backend."""

from contextlib import suppress

import torch
from msgspec.structs import replace

from torch_atlas.core.events import Request
from torch_atlas.core.machine import cpu_name
from torch_atlas.features.quantization.fx.probes import REFERENCE, Observation, PatternProbes, Probes
from torch_atlas.features.quantization.patterns.extract.backends import live_backend_with_recipe, pattern_of
from torch_atlas.worker import compat, patches
from torch_atlas.worker.build import check_engine, supported_engines


def extract(request: Request) -> Probes:
    probes = Probes(request.name, torch=str(torch.__version__), cpu=cpu_name(), lists_departures=True)
    try:
        config, recipe = live_backend_with_recipe(request.name, request.project)
    except compat.NotInThisTorchError:
        return probes
    named = {pattern_of(each).name: each for each in config.configs}
    wanted = {name: each for name, each in named.items() if not request.only or name in request.only}
    engine, reason = _engine(request)
    if not engine:
        cell = Observation("not-run", reason)
        patterns = {name: PatternProbes((cell,) * len(each.dtype_configs)) for name, each in wanted.items()}
        return replace(probes, patterns=patterns)

    # Imported late: it needs the quantization stack, which a later torch may lack.
    from torch_atlas.features.quantization.fx.extract.prober import Prober

    patches.apply(patches.FOR_PROBES)
    # FX imports it on first use, which each forked worker would do again.
    with suppress(compat.NotInThisTorchError):
        compat.private("torch._dynamo")
    prober = Prober(config, recipe, engine, is_builtin=request.name not in request.project.own("backends"))
    patterns = dict(zip(wanted, prober.probe_all(list(wanted.values()), f"probing {request.name}"), strict=True))
    probes = replace(probes, engine=engine, on_default_engine=bool(reason))
    return probes.with_patterns(patterns, prober.snippets)


def _engine(request: Request) -> tuple[str, str]:
    """The engine for a backend, if any, and the reason why it has none of its own."""
    name = request.name
    if chosen := request.project.own("engines").get(name):
        if chosen != REFERENCE:
            check_engine(chosen, or_else=[REFERENCE])
        return chosen, ""
    if name == "native" or name in request.project.own("backends"):
        default = torch.backends.quantized.engine
        if default in supported_engines():
            return default, "It names no engine."
        return "", "This build of torch selects no quantization engine by default."
    if name in supported_engines():
        return name, ""
    if name in compat.engine_ids():
        return "", f"This build of torch lacks the {name} engine."
    return "", f"{name} has no engine in PyTorch: its models are lowered and run by a separate runtime."
