"""Observes overloads in every dtype, on the examples that can show one."""

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import torch
from msgspec.structs import replace

from torch_atlas.calls.call import Change
from torch_atlas.calls.extract.overloads.example import (
    NEUTRAL,
    Example,
    StoredTensor,
    invoke,
    parameters,
    stored_in,
    tensors_in,
)
from torch_atlas.calls.extract.overloads.finding import ExampleSupply, FoundExamples
from torch_atlas.calls.extract.overloads.kernels import family
from torch_atlas.calls.extract.overloads.oddness import is_data, is_exotic
from torch_atlas.calls.extract.overloads.opinfo import infos_about
from torch_atlas.calls.extract.overloads.scope import scope_of
from torch_atlas.calls.extract.overloads.trials import Trials, blank
from torch_atlas.calls.extract.overloads.variations import differences
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.events import Request
from torch_atlas.core.names import namespace_of
from torch_atlas.core.project import Project
from torch_atlas.features.dtypes.extract.casting import (
    Arguments,
    CastableCall,
    NoCallError,
    follows,
    is_integral,
    torch_dtypes,
)
from torch_atlas.features.dtypes.extract.declarations import declared, overloads_behind
from torch_atlas.features.dtypes.extract.observing import cpp_names, observe
from torch_atlas.features.dtypes.records import DEVICES, IN_EACH_DTYPE, DtypeChoice, DtypeRun, Dtypes
from torch_atlas.observe.extract.notebook import Notebook
from torch_atlas.worker.compat import NotInThisTorchError
from torch_atlas.worker.declarations import Declaration, native_functions
from torch_atlas.worker.isolation import Guard, LostStepError, run_isolated
from torch_atlas.worker.values import leaves

_MOST_CALLS = 8
_SCALAR_TYPES = ("number", "List[number]", "Tensor")
#: These are run besides what is traced. Other namespaces talk to processes and devices, so we guess no arguments.
_ONLY_COMPUTE = ("prims", "quantized", "quantized_decomposed")


def _calls_of(trials: Trials, found: FoundExamples) -> tuple[Example, list[CastableCall]]:
    """Return the typical example, and a call for it and for each other that does real work on data of one dtype."""
    op = trials.op
    first = next((each for each in (found.working, *found.examples, *found.spare) if not _is_empty(op, each)), None)
    if first is None:
        raise NoCallError("Our only examples are empty, and so may never reach a kernel.")
    calls = [_call(trials, first, first)]
    # Our examples differ in what a kernel branches on, and so show more than further real ones.
    for each in sorted(found.examples, key=lambda each: each.origin == "model"):
        if each is not first and not _is_empty(op, each) and (each.origin == "user" or _is_like(op, each, first)):
            with suppress(NoCallError):
                calls.append(_call(trials, each, first))
    return first, calls[:_MOST_CALLS]


def _inputs(op: Any, example: Example) -> list[tuple[str, StoredTensor]]:
    names = (each.name for each in parameters(op) if not each.is_out)
    return [(name, tensor) for name in names for tensor in stored_in(example.arguments.get(name))]


def _main(op: Any, example: Example) -> tuple[str, StoredTensor] | None:
    """Return the tensor whose dtype counts as that of the call, with its name."""
    inputs = _inputs(op, example)
    data = [pair for pair in inputs if is_data(*pair)]
    outs = [(each.name, t) for each in parameters(op) if each.is_out for t in stored_in(example.arguments[each.name])]
    is_factory = all(name not in ("self", "input") for name, _ in inputs) and not any(t.shape for _, t in inputs)
    # A backward operator takes the gradient first.
    named = [pair for pair in inputs if pair[0] in ("self", "input")]
    return next(iter([*(outs if is_factory else ()), *named, *data]), None)


def _is_empty(op: Any, example: Example) -> bool:
    main = _main(op, example)
    return bool(main and not math.prod(main[1].shape))


def _is_like(op: Any, example: Example, first: Example) -> bool:
    """Say whether an example does work like the first. One that skips the kernel, or mixes dtypes, shows nothing."""
    if is_exotic(op, example, first) or example.effect.changes_nothing > first.effect.changes_nothing:
        return False
    main, theirs = _main(op, first), _main(op, example)
    if main and not (theirs and theirs[1].dtype == main[1].dtype):
        return False
    usual = {name: tensor.dtype for name, tensor in _inputs(op, first)}
    if main and any(is_data(name, t) and t.dtype != usual.get(name, main[1].dtype) for name, t in _inputs(op, example)):
        return False
    return _fixed_kinds(op, example) <= _fixed_kinds(op, first)


def _fixed_kinds(op: Any, example: Example) -> set[Any]:
    """Return the arguments that decide the dtype of the work, whatever that of the tensors."""
    values = [(name, leaf) for name, value in example.arguments.items() for leaf in leaves(value)]
    chosen = {(name, leaf) for name, leaf in values if isinstance(leaf, torch.dtype) and _inputs(op, example)}
    return chosen | {name for name, leaf in values if isinstance(leaf, complex)}


def _call(trials: Trials, example: Example, first: Example) -> CastableCall:
    op, arguments, main = trials.op, example.fresh(), _main(trials.op, example)
    by_name = {each.name: each for each in parameters(op)}
    takes_dtype = "dtype" in by_name and by_name["dtype"].plain_type == "ScalarType"
    if main is None and not takes_dtype:
        raise NoCallError("It takes no dtype, and no tensor other than indices or a mask.")
    dtype = main[1].dtype if main else arguments.get("dtype") or _default_dtype(op, arguments)
    if dtype not in torch_dtypes().values():
        raise NoCallError("It takes quantized or packed tensors.")
    if takes_dtype and (main is None or ("layout" in by_name and main[0] not in ("self", "input"))):
        arguments["dtype"] = dtype
    tensors = [name for name, each in _inputs(op, example) if is_data(name, each) and follows(each.dtype, dtype)]
    chosen = [name for name, value in arguments.items() if _is_alike(value, dtype)]
    outs = tuple(name for name, each in by_name.items() if each.is_out)
    # The functional form knows the dtypes of the results. A factory learns its own from out=.
    guide = trials.functional if outs and main and main[0] not in outs else None
    carried = [name for name in outs if any(follows(each.dtype, dtype) for each in tensors_in(arguments[name]))]
    cast_arguments = tuple(dict.fromkeys([*(main or ())[:1], *tensors, *chosen, *carried]))
    scalars = tuple(
        name for name in arguments if by_name[name].plain_type in _SCALAR_TYPES and name not in cast_arguments
    )
    run = partial(_run, op, guide, outs, dtype)

    def changes() -> Sequence[Change]:
        return differences(op, first, example) or [Change("words", value="other values")]

    return CastableCall(run, arguments, dtype, cast_arguments, scalars, outs, guide is not None, changes)


def _is_alike(value: Any, dtype: torch.dtype) -> bool:
    """Say whether an argument names a dtype of the data's own kind, unlike the target of a quantization."""
    return isinstance(value, torch.dtype) and (value == dtype or not (is_integral(value) or is_integral(dtype)))


def _default_dtype(op: Any, arguments: Arguments) -> torch.dtype:
    made = tensors_in(invoke(op, op, arguments))
    return made[0].dtype if made else torch.float32


def _run(
    op: Any, guide: Any | None, outs: Sequence[str], usual: torch.dtype, arguments: Arguments, dtype: torch.dtype
) -> list[torch.Tensor]:
    refusal = None
    if guide is not None and dtype != usual:
        try:
            arguments = arguments | _outs_like_results(guide, outs, arguments)
        except Exception as error:
            refusal = error
    try:
        result = invoke(op, op, arguments)
    except Exception as error:
        # With no results to go by, out= was a guess, and a complaint about it is not the cause.
        raise (refusal if refusal and "out tensor" in str(error) else error) from None
    return tensors_in(result) or tensors_in([arguments.get(each.name) for each in parameters(op) if each.mutated])


def _outs_like_results(guide: Any, outs: Sequence[str], arguments: Arguments) -> Arguments:
    required = {each.name: None for each in parameters(guide) if each.name in ("dtype", *NEUTRAL)}
    results = invoke(guide, guide, required | arguments)
    return dict(zip(outs, map(blank, results if isinstance(results, tuple) else (results,)), strict=True))


class _Refusal(DtypeChoice, frozen=True):
    """The overload refuses one of the user's own examples, which is their error and no result."""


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
        if found.refused:
            return _Refusal(reason=f"atlas_examples: {name} refuses an example ({found.refused[0]}). Correct it.")
        if not found.examples:
            return DtypeChoice(reason=found.reason)
        try:
            first, calls = _calls_of(finder.trials, found)
        except NoCallError as reason:
            return DtypeChoice(reason=str(reason))
        notebook.once(IN_EACH_DTYPE, call := first.call(scope.ops[name]), DtypeRun, lambda: observe(name, calls, guard))
        return DtypeChoice((call,))

    targets = notebook.choose(observed, names, DtypeChoice, "running each dtype")
    if refusals := [each.reason for each in targets.values() if isinstance(each, _Refusal)]:
        raise AtlasError(refusals[0])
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
    """List the devices that may have a kernel for an overload. XPU's are declared in another repository."""
    if kernels is None or any(key.startswith("Composite") for key in kernels.keys):
        return DEVICES
    return [device for device in DEVICES if device in kernels.keys or device == "XPU"]
