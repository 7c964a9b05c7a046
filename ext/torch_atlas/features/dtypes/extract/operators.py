"""Observes overloads in every dtype: PyTorch's own, or those that the user's project adds or has examples of."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import torch
from msgspec.structs import replace

from torch_atlas.core.errors import AtlasError
from torch_atlas.core.names import namespace_of
from torch_atlas.core.project import Project
from torch_atlas.core.request import Request
from torch_atlas.features.decompositions.extract.scope import scope_of
from torch_atlas.features.dtypes.extract.casting import NoCallError
from torch_atlas.features.dtypes.extract.declarations import declared, overloads_behind
from torch_atlas.features.dtypes.extract.observing import cpp_names, observe
from torch_atlas.features.dtypes.extract.overload_calls import calls_of
from torch_atlas.features.dtypes.records import DEVICES, Dtypes, Support
from torch_atlas.features.operators.extract.declarations import Declaration, native_functions
from torch_atlas.features.operators.extract.examples.kernels import family
from torch_atlas.features.operators.extract.examples.opinfo import infos_about
from torch_atlas.features.operators.extract.examples.supply import ExampleSupply
from torch_atlas.worker.compat import NotInThisTorchError
from torch_atlas.worker.isolation import Guard, LostStepError, run_isolated

#: Besides what is traced. Other namespaces talk to processes and devices, so their arguments are not to be guessed.
_ONLY_COMPUTE = ("prims", "quantized", "quantized_decomposed")


def extract(request: Request) -> Dtypes:
    scope = scope_of(request)
    # Asking starts NNPACK, whose operators would otherwise depend on what a worker ran before them.
    torch.backends.nnpack.is_available()
    wanted = set(scope.exported)
    if request.project == Project():
        wanted |= {name for name in scope.ops if namespace_of(name) in _ONLY_COMPUTE}
    wanted = wanted.intersection(request.only or wanted)
    names = [name for name, op in scope.ops.items() if name in wanted and isinstance(op, torch._ops.OpOverload)]
    work = partial(_observed, ExampleSupply(scope.ops, names), scope.examples)
    support = {}
    for name, found in zip(names, run_isolated(work, names, "running each dtype"), strict=True):
        if isinstance(found, AtlasError):
            raise found
        if isinstance(found, LostStepError):
            found = Support(reason=f"Preparing its examples {found.outcome}: {found}.")
        support[name] = found
    return Dtypes(_with_declarations(support), cpp_names())


def _observed(
    supply: ExampleSupply, given: Mapping[str, Sequence[Mapping[str, Any]]], name: str, guard: Guard
) -> Support | AtlasError:
    finder = supply.finder(name, guard)
    found = finder.find(given.get(name, []))
    if found.refused:
        return AtlasError(f"atlas_examples: {name} refuses an example ({found.refused[0]}). Correct it.")
    if not found.examples:
        return Support(reason=found.reason)
    try:
        first, calls = calls_of(finder.trials, found)
    except NoCallError as reason:
        return Support(reason=str(reason))
    return replace(observe(name, calls, guard), inputs=first.text, guessed=first.origin == "schema")


def _with_declarations(support: dict[str, Support]) -> dict[str, Support]:
    infos = infos_about({family(name) for name in support})
    standing_for = defaultdict(list)
    for info, names in zip(infos, run_isolated(overloads_behind, infos, "reading OpInfo's dtypes"), strict=True):
        for name in () if isinstance(names, LostStepError) else names & support.keys():
            standing_for[name].append(info)
    kernels: dict[str, Declaration] = {}
    with suppress(NotInThisTorchError):
        kernels = native_functions() if standing_for else {}
    return support | {
        name: replace(support[name], declared=declared(infos, support[name], _devices(kernels.get(name))))
        for name, infos in standing_for.items()
    }


def _devices(kernels: Declaration | None) -> Sequence[str]:
    """Not those for which the overload is known to have no kernel. XPU's are declared in another repository."""
    if kernels is None or any(key.startswith("Composite") for key in kernels.keys):
        return DEVICES
    return [device for device in DEVICES if device in kernels.keys or device == "XPU"]
