"""Every change that we make to torch. Most spare it work that it repeats, and that bears on no result.

A torch that lacks one of these names is only slower. Tests compare the results with those of an untouched torch, and
fail when the pinned torch no longer uses a name.
"""

import functools
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, NamedTuple
from unittest import mock

from torch import DispatchKey
from torch.utils._python_dispatch import TorchDispatchMode

from torch_atlas.worker.compat import QUANTIZATION, NotInThisTorchError, private


class Patch(NamedTuple):
    module: str
    name: str
    #: Makes the new value from the old.
    replacement: Callable[[Any], Any]


# Recording where each node came from walks the stack, and we show no stack trace.
_NO_STACK_TRACES = Patch("torch.fx.config", "do_not_emit_stack_traces", lambda _: True)

_ON_CPU = ("CPU", "Meta")


class _MadeOnFirstUse:
    def __init__(self, make: Callable[[], Any]) -> None:
        self._make = functools.cache(make)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._make(), name)


def _deferred(function: Callable[..., Any]) -> Any:
    return staticmethod(lambda *arguments: _MadeOnFirstUse(functools.partial(function, *arguments)))


def _once_for_each_histogram(search: Callable[[Any], Any]) -> Callable[[Any], Any]:
    found: dict[object, Any] = {}

    def remembering(observer: Any) -> Any:
        key = observer.min_val.item(), observer.max_val.item(), observer.dst_nbins, *observer.histogram.tolist()
        if key not in found:
            found[key] = search(observer)
        return tuple(bound.clone() for bound in found[key])

    return remembering


def _registering_quickly(py_impl: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def register(op: Any, key: Any, kernel: Any) -> Any:
        op.py_kernels[key] = kernel
        op._dispatch_cache.clear()
        return kernel

    def decorator(op: Any, key: Any) -> Any:
        is_plain = type(key) is DispatchKey and key is not DispatchKey.Python and key not in op.py_kernels
        return functools.partial(register, op, key) if is_plain else py_impl(op, key)

    return decorator


def _once_for_each_number_of_operators(search: Callable[[], None]) -> Callable[[], None]:
    searched = functools.cache(lambda count: search())
    registered = private("torch._C", "_dispatch_get_registrations_for_dispatch_key")
    return lambda: searched(len(registered("CompositeImplicitAutograd")))


FOR_TABLES = (
    # Listing the composites makes a Python object for each of them again, once for every namespace.
    Patch("torch._export.utils", "_materialize_cpp_cia_ops", _once_for_each_number_of_operators),
)
FOR_LOWERINGS = (
    # Importing the lowerings compiles Inductor's kernel templates, which only a compilation renders.
    Patch("torch._inductor.codegen.common", "KernelTemplate._template_from_string", _deferred),
)
FOR_EXPORT = (
    _NO_STACK_TRACES,
    # Each export searches all operators for composites again.
    Patch("torch._export.utils", "_materialize_cpp_cia_ops", functools.cache),
    Patch("torch._export.utils", "_check_valid_to_preserve", functools.cache),
    Patch("torch._export.utils", "_collect_all_valid_cia_ops_for_namespace", functools.cache),
    # Input checks for a module that run_decompositions() makes and drops. Their cost is the square of the inputs.
    Patch("torch.export._unlift", "_ok_to_generate_guards_fn", lambda _: lambda: False),
    # An export registers ten thousand kernels, and each time evaluates the same annotations and checks.
    Patch("torch._ops", "OperatorBase.py_impl", _registering_quickly),
)
FOR_CPU_EXPORT = tuple(
    # Each decomposition overrides every composite's kernel for ten kinds of device.
    Patch("torch.export.exported_program", name, lambda keys: [each for each in keys if each.name.endswith(_ON_CPU)])
    for name in ("_AUTOGRAD_ALIAS_BACKEND_KEYS_TO_OVERRIDE", "_BACKEND_KEYS_TO_OVERRIDE")
)
FOR_TRAINING_STEPS = (
    # A pass for Inductor's sake that export does not run. It rewrites arithmetic on sizes, and fails on some.
    Patch("torch._functorch._aot_autograd.graph_compile", "_apply_tensorify_python_scalars", lambda _: lambda _: None),
)
FOR_ONNX = (
    # Each export to ONNX parses the source of all five hundred of its functions again.
    Patch(
        "torch.onnx._internal.exporter._registration",
        "ONNXRegistry.from_torchlib",
        lambda made: staticmethod(functools.cache(made)),
    ),
)
FOR_OPINFO = (
    # OpInfo asks about the machine as it is imported, and takes one with no GPU or macOS for one with the oldest.
    Patch("torch.testing._internal.common_utils", "MACOS_VERSION", lambda _: math.inf),
    *(
        Patch("torch.testing._internal.common_cuda", f"SM{capability}OrLater", lambda _: True)
        for capability in (53, 60, 70, 75, 80, 89, 90)
    ),
)
FOR_PROBES = (
    _NO_STACK_TRACES,
    # Each probe makes a class for every pattern of its backend again.
    Patch(f"{QUANTIZATION}.fx.prepare", "_get_pattern_to_quantize_handlers", functools.cache),
    # The search for the best range takes most of a probe's time, and many probes calibrate on the same numbers.
    Patch(f"{QUANTIZATION}.observer", "HistogramObserver._non_linear_param_search", _once_for_each_histogram),
    # With no backend config given, each stage builds the native one again.
    *(
        Patch(f"{QUANTIZATION}.fx.{stage}", "get_native_backend_config", functools.cache)
        for stage in ("fuse", "prepare", "convert")
    ),
)


def _exported_once(export: Callable[..., Any]) -> Callable[..., Any]:
    """Export each pattern once. It is a new closure over the same code each time, with random inputs of one shape."""
    graphs: dict[str, Any] = {}

    def once(pattern: Any, inputs: Any, is_cuda: bool = False, **keywords: Any) -> Any:
        closure = [each.cell_contents for each in pattern.fn.__closure__ or ()]
        shapes = [getattr(each, "shape", each) for each in (*inputs, *keywords.values())]
        if (key := repr((pattern.fn.__code__, closure, shapes, list(keywords), is_cuda))) not in graphs:
            graphs[key] = export(pattern, inputs, is_cuda, **keywords)
        return graphs[key]

    return once


_PATTERN_EXPORT = "_get_aten_graph_module_for_pattern"
_XNNPACK_ANNOTATORS = "executorch.backends.xnnpack.quantizer.xnnpack_quantizer_utils"
# For each model, QAT exports up to a hundred patterns again, and XNNPACK's quantizer twelve.
FOR_QUANTIZERS = tuple(
    Patch(f"torchao.quantization.pt2e.{module}", _PATTERN_EXPORT, _exported_once) for module in ("qat_utils", "utils")
)
FOR_XNNPACK_QUANTIZER = (
    Patch(_XNNPACK_ANNOTATORS, _PATTERN_EXPORT, _exported_once),
    # Making a matcher changes its pattern, so it can be done only once.
    Patch(_XNNPACK_ANNOTATORS, "SubgraphMatcherWithNameNodeMap", functools.cache),
)


@functools.cache
def apply(patches: tuple[Patch, ...]) -> None:
    for module, name, replacement in patches:
        owner, _, attribute = name.rpartition(".")
        with suppress(NotInThisTorchError):
            setattr(private(module, owner), attribute, replacement(private(module, name)))


class DispatchMode(TorchDispatchMode):
    """Is the base of the modes through which we watch operators run."""

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Turn off the guard against compiling, which imports the compiler and slows every call."""
        return False


class OperatorLog(DispatchMode):
    """Lists the operators that are called under it, in order."""

    def __init__(self) -> None:
        super().__init__()
        self.called: list[Any] = []

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        self.called.append(op)
        return op(*args, **(kwargs or {}))


@contextmanager
def inductor_table_unfixed() -> Iterator[None]:
    """Keep Inductor from fixing its table at our first call, which would shut out what the user registers later."""
    make: Any = None
    with suppress(NotInThisTorchError):
        make = private("torch._inductor.decomposition", "fast_random_decomps")
    was_empty = hasattr(make, "cache_info") and not make.cache_info().currsize
    yield
    if was_empty:
        make.cache_clear()


def _followed(
    owner: Any, name: str, before: Callable[..., object] | None = None, after: Callable[[Any], object] | None = None
) -> AbstractContextManager[object]:
    """For a block, hand the arguments of each call of a function to ``before``, and its result to ``after``."""
    function = getattr(owner, name)

    def following(*args: Any, **kwargs: Any) -> Any:
        if before:
            before(*args, **kwargs)
        result = function(*args, **kwargs)
        if after:
            after(result)
        return result

    return mock.patch.object(owner, name, following)


def table_lookups_reported(report: Callable[[Any], None]) -> AbstractContextManager[object]:
    """Report each operator for which tracing looks in its table. Dead ones show nowhere else."""
    module = private("torch.fx.experimental.proxy_tensor")
    return _followed(module, "maybe_handle_decomp", before=lambda mode, op, *rest: report(op))


def size_guards_reported(report: Callable[[Any], None]) -> AbstractContextManager[object]:
    """Report each note that tracing makes of where a guard on a size arose. The note holds only the last frame."""
    return _followed(private("torch.fx.experimental.symbolic_shapes", "ShapeEnv"), "_get_sloc", after=report)


@contextmanager
def autograd_functions_reported(report: Callable[[Any], None]) -> Iterator[None]:
    """Report each ``autograd.Function`` that is applied. An exported program keeps no trace of them."""
    context = private("torch.autograd.function", "BackwardCFunction")
    context.__init__ = lambda self: report(self._forward_cls)
    try:
        yield
    finally:
        del context.__init__


def tensor_hooks_reported(report: Callable[[Any], None]) -> AbstractContextManager[object]:
    """Report each hook that is put on a tensor's gradient. An exported program keeps no trace of them either."""
    return _followed(private("torch", "Tensor"), "register_hook", before=lambda tensor, hook: report(hook))


def hooks_of(tensor: Any) -> list[Any]:
    """Return the hooks that ``register_hook`` has put on a tensor, for which there is no public way."""
    return list((tensor._backward_hooks or {}).values())


@contextmanager
def traced_as_by_export(kept: Iterable[Any]) -> Iterator[None]:
    """Trace as export does: with no vendor's kernels, and with these composites left for a table to open."""
    with (
        private("torch.export._trace", "_ignore_backend_decomps")(),
        private("torch.export.exported_program", "_override_composite_implicit_decomp")(
            dict.fromkeys(kept, lambda *args, **kwargs: NotImplemented)
        ),
    ):
        yield
