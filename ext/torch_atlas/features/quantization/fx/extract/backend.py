"""Probes every pattern of one backend."""

from collections.abc import Iterator
from contextlib import suppress

import torch

from torch_atlas.calls.call import Call
from torch_atlas.calls.patterns import Pattern
from torch_atlas.core.events import Request
from torch_atlas.core.project import BUILTIN_BACKENDS
from torch_atlas.features.quantization.fx.probes import REFERENCE, FxCalls, FxObservation, Probes, dtypes_probe
from torch_atlas.features.quantization.patterns.extract.backends import (
    dtype_config_of,
    live_backend_with_recipe,
    pattern_of,
)
from torch_atlas.features.quantization.patterns.index import patterns_to_compare
from torch_atlas.observe.extract.notebook import Notebook
from torch_atlas.worker import compat, patches
from torch_atlas.worker.build import check_engine, supported_engines


def extract(request: Request) -> Probes:
    try:
        config, recipe = live_backend_with_recipe(request.name, request.project)
    except compat.NotInThisTorchError:
        return Probes(name=request.name)
    named = {pattern_of(each).name: each for each in config.configs}
    wanted = {name: each for name, each in sorted(named.items()) if not request.only or name in request.only}
    notebook, (engine, reason) = Notebook(request, Probes), _engine(request)
    if not engine:
        for name, dtypes in ((name, dtypes) for name, each in wanted.items() for dtypes in each.dtype_configs):
            notebook.note(dtypes_probe(dtype_config_of(dtypes)), Call(name), FxObservation("not-run", reason))
        targets = {name: FxCalls((Call(name),) if each.dtype_configs else ()) for name, each in wanted.items()}
        return notebook.survey(name=request.name, targets=targets)

    # Imported late: it needs the quantization stack, which a later torch may lack.
    from torch_atlas.features.quantization.fx.extract.prober import Prober

    patches.apply(patches.FOR_PROBES)
    # FX imports it on first use, which each forked worker would do again.
    with suppress(compat.NotInThisTorchError):
        compat.private("torch._dynamo")
    is_builtin = request.name not in request.project.own("backends")
    compared = patterns_to_compare(_listed_by_pytorch()) if is_builtin and engine != REFERENCE else []
    prober = Prober(notebook, config, recipe, engine, is_builtin=is_builtin)
    compared = [each for each in compared if not request.only or each.name in request.only]
    targets, code = prober.probe_all(wanted, compared, f"probing {request.name}")
    return notebook.survey(name=request.name, targets=targets, code=code, engine=engine, on_default_engine=bool(reason))


def _listed_by_pytorch() -> Iterator[Pattern]:
    for name in BUILTIN_BACKENDS:
        with suppress(compat.NotInThisTorchError):
            yield from map(pattern_of, compat.builtin_backend(name)[0].configs)


def _engine(request: Request) -> tuple[str, str]:
    """Return the engine for a backend, if there is any, and the reason why it has none of its own."""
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
