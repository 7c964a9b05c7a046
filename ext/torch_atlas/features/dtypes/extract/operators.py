"""Observes overloads in every dtype: PyTorch's own, or those that the user's project adds or has examples of."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

import torch
from msgspec.structs import replace

from torch_atlas.calls.extract.overloads.kernels import family
from torch_atlas.calls.extract.overloads.opinfo import infos_about
from torch_atlas.calls.extract.overloads.scope import scope_of
from torch_atlas.calls.extract.overloads.supply import ExampleSupply
from torch_atlas.core.names import namespace_of
from torch_atlas.core.project import Project
from torch_atlas.core.request import Request
from torch_atlas.features.dtypes.extract.casting import NoCallError
from torch_atlas.features.dtypes.extract.declarations import declared, overloads_behind
from torch_atlas.features.dtypes.extract.observing import cpp_names, observe
from torch_atlas.features.dtypes.extract.overload_calls import calls_of
from torch_atlas.features.dtypes.records import DEVICES, IN_EACH_DTYPE, DtypeChoice, DtypeRun, Dtypes
from torch_atlas.observe.extract.notebook import Notebook
from torch_atlas.worker.compat import NotInThisTorchError
from torch_atlas.worker.declarations import Declaration, native_functions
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
    notebook, supply = Notebook(request, Dtypes), ExampleSupply(scope.ops, names)

    def observed(name: str, guard: Guard) -> DtypeChoice:
        finder = supply.finder(name, guard)
        found = finder.find(scope.examples.get(name, []))
        if not found.examples:
            return DtypeChoice(reason=found.reason)
        try:
            first, calls = calls_of(finder.trials, found)
        except NoCallError as reason:
            return DtypeChoice(reason=str(reason))
        notebook.once(IN_EACH_DTYPE, call := first.call(scope.ops[name]), DtypeRun, lambda: observe(name, calls, guard))
        return DtypeChoice((call,))

    targets = notebook.choose(observed, names, DtypeChoice, "running each dtype")
    return _with_declarations(notebook.survey(targets=targets, cpp_names=cpp_names()))


def _with_declarations(observed: Dtypes) -> Dtypes:
    infos = infos_about({family(name) for name in observed.targets})
    standing_for = defaultdict(list)
    for info, names in zip(infos, run_isolated(overloads_behind, infos, "reading OpInfo's dtypes"), strict=True):
        for name in () if isinstance(names, LostStepError) else names & observed.targets.keys():
            standing_for[name].append(info)
    kernels: dict[str, Declaration] = {}
    with suppress(NotInThisTorchError):
        kernels = native_functions() if standing_for else {}
    targets = {
        name: replace(observed.targets[name], declared=declared(infos, observed.of(name), _devices(kernels.get(name))))
        for name, infos in standing_for.items()
    }
    return replace(observed, targets=observed.targets | targets)


def _devices(kernels: Declaration | None) -> Sequence[str]:
    """Not those for which the overload is known to have no kernel. XPU's are declared in another repository."""
    if kernels is None or any(key.startswith("Composite") for key in kernels.keys):
        return DEVICES
    return [device for device in DEVICES if device in kernels.keys or device == "XPU"]
