"""Runs calls on a device in each dtype, forward and backward, and holds the results against those of the CPU."""

import dataclasses
import importlib
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial

import msgspec
import torch
from msgspec.structs import replace

from torch_atlas.calls.extract.overloads.example import reseed, tensors_in
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.events import Request
from torch_atlas.features.dtypes.device_records import (
    AS_ON_CPU,
    IN_BACKWARD,
    ON_DEVICE,
    TRANSFER,
    DeviceCall,
    DeviceRequest,
    DeviceRun,
    DeviceRuns,
)
from torch_atlas.features.dtypes.extract.agreement import Reference, judged
from torch_atlas.features.dtypes.extract.casting import PLAIN, Arguments, CastableCall, Casting, is_integral, name_of
from torch_atlas.features.dtypes.extract.devices import Device, started
from torch_atlas.features.dtypes.extract.gradients import differentiable, gradients_of, has_gradient
from torch_atlas.features.dtypes.extract.observing import attempt, in_each_dtype, names_of, note_on
from torch_atlas.features.dtypes.extract.python_names import castable
from torch_atlas.features.dtypes.records import DtypeResult
from torch_atlas.observe.extract.notebook import Notebook, failure
from torch_atlas.observe.observation import Observation
from torch_atlas.worker.isolation import Guard, LostStepError, run_isolated
from torch_atlas.worker.messages import error_text


def extract(request: Request) -> DeviceRuns:
    order = msgspec.json.decode(request.options, type=DeviceRequest)
    start, by_id = partial(started, order.device, request.project.imports), {each.call.id: each for each in order.calls}

    def described(task: None, guard: Guard) -> DeviceRuns | str:
        try:
            device = start(guard)
        except LostStepError as lost:
            return f"Starting {order.device} {lost.outcome}: {lost}. Check that plain torch can use it."
        except AtlasError as error:
            return str(error)
        return DeviceRuns(device=device.type, hardware=device.hardware, versions=device.versions)

    # Each fork would otherwise load this in its first backward.
    importlib.import_module("torch.fx.experimental.symbolic_shapes")
    [about] = run_isolated(described, [None], "starting the device", memory="free")
    if not isinstance(about, DeviceRuns):
        raise AtlasError(str(about))
    # Two workers on one accelerator would each hold a context, and one's fault could reset the other's.
    notebook = Notebook(request, DeviceRuns, cores=None if about.device == "cpu" else 1)
    notebook.observe(
        ON_DEVICE,
        [[each.call] for each in order.calls],
        DeviceRun,
        lambda calls, guard: [_observed(by_id[call.id], start(guard), guard) for call in calls],
        f"running calls on {about.device}",
    )
    return replace(about, reports=notebook.survey().reports)


def _observed(wanted: DeviceCall, device: Device, guard: Guard) -> DeviceRun:
    try:
        with guard.step("making the call"):
            call = castable(wanted.call)
    except Exception as error:
        return DeviceRun("not-run", f"It cannot be made in each dtype: {error_text(error)}")
    drawn = torch.get_rng_state()
    # The call may be of another release, whose arguments this torch does not take.
    if (usual := attempt(call, call.dtype, guard, "as it is")).outcome != "runs":
        return DeviceRun("not-run", f"This torch does not run it on the CPU: {usual.message}")
    wanted = replace(wanted, is_random=wanted.is_random or not drawn.equal(torch.get_rng_state()))
    return _OnDevice(wanted, call, device, guard).observed()


class _NotMovedError(Exception):
    """The device cannot hold one of the tensors."""


class _OnDevice:
    """Observes one call. Its tensors are made and cast on the CPU, so no other kernel of the device has a share."""

    def __init__(self, wanted: DeviceCall, call: CastableCall, device: Device, guard: Guard) -> None:
        self._wanted, self._call, self._device, self._guard = wanted, call, device, guard
        self._placed = dataclasses.replace(call, run=device.as_default()(call.run))
        #: The arguments that have to stay on the CPU, as the lengths of sequences do.
        self._staying: tuple[str, ...] = ()

    def observed(self) -> DeviceRun:
        if not self._reaches_the_device():
            return DeviceRun("not-run", "It gives the device nothing to do.")
        run = DeviceRun("runs", results=in_each_dtype(self._result))
        usual = run.by_dtype[name_of(self._call.dtype)]
        if usual.outcome not in ("matches", "runs", "differs"):
            return run
        has_backward = bool(usual.backward and usual.backward.plain_outcome not in ("raises", "not-run"))
        run = replace(run, autocast=self._autocast(), deterministic=self._deterministic(has_backward))
        if self._device.type == "cuda":
            run = replace(run, without_waiting=self._without_waiting(), in_graph=self._in_graph())
        return run

    def _reaches_the_device(self) -> bool:
        """Also find out whether the call wants some of its tensors on the CPU."""
        call = self._call
        others = tuple(name for name in call.arguments if name not in call.cast_arguments)
        try:
            with self._device.step(self._guard, "placing"):
                results = self._run(arguments := self._arguments(call.dtype), call.dtype)
        except Exception as error:
            if others and "cpu" in error_text(error).lower():
                self._staying = others
                with suppress(Exception), self._device.step(self._guard, "placing again"):
                    self._run(self._arguments(call.dtype), call.dtype)
                    return True
                self._staying = ()
            return True
        return any(each.device.type == self._device.type for each in (*results, *tensors_in(list(arguments.values()))))

    def _arguments(self, dtype: torch.dtype, form: Casting = PLAIN) -> Arguments:
        arguments = self._call.in_dtype(dtype, form)
        try:
            return self._device.moved(arguments, self._staying)
        except Exception as error:
            raise _NotMovedError(error_text(error)) from error

    @torch.no_grad()
    def _run(self, arguments: Arguments, dtype: torch.dtype) -> list[torch.Tensor]:
        return self._placed.run(arguments, dtype)

    def _result(self, dtype: torch.dtype) -> DtypeResult:
        reseed()
        call, on_cpu = self._call, attempt(self._call, dtype, self._guard, f"{dtype} on the CPU")
        # What ends the process there, as a division by zero does, is a fault of our values.
        if on_cpu.outcome == "not-run" or on_cpu.is_lost:
            return DtypeResult("not-run", f"On the CPU: {on_cpu.message}")
        form = on_cpu.form
        try:
            with self._device.step(self._guard, f"{dtype} on the device"):
                actual = [each.cpu() for each in self._run(self._arguments(dtype, form), dtype)]
        except Exception as error:
            if refusal := str(error) if isinstance(error, _NotMovedError) else self._refusal_of(dtype):
                return DtypeResult("not-run", refusal, TRANSFER)
            return failure(
                DtypeResult, error, stage=AS_ON_CPU * (on_cpu.fails and not isinstance(error, LostStepError))
            )
        staying = self._staying and f"with {', '.join(self._staying)} on the CPU"
        result = DtypeResult(
            "runs", outputs=names_of(each.dtype for each in actual), note=note_on(form) or staying or ""
        )
        read = slice(1 if self._wanted.has_one_result else None)

        @torch.no_grad()
        def forward(arguments: Arguments, dtype: torch.dtype) -> list[torch.Tensor]:
            return call.run(arguments, dtype)[read]

        found = self._judged(dtype, form, actual[read], forward, "forward")
        if not (found.fails or on_cpu.fails) and on_cpu.outputs[read] != tuple(each.dtype for each in actual[read]):
            found = Observation("differs", f"in dtype, where the CPU gives {', '.join(names_of(on_cpu.outputs))}")
        backward = None if is_integral(dtype) else self._backward(dtype, form, is_wrong=found.fails)
        return replace(result, outcome=found.outcome, message=found.message, backward=backward)

    def _refusal_of(self, dtype: torch.dtype) -> str:
        """Return the error if a tensor of this dtype does not even get to the device and back."""
        try:
            with self._device.step(self._guard, f"{dtype} there and back"):
                torch.zeros(2, dtype=dtype).to(self._device.device).cpu()
        except Exception as error:
            return error_text(error)
        return ""

    def _judged(
        self,
        dtype: torch.dtype,
        form: Casting,
        actual: list[torch.Tensor],
        on_cpu: Callable[[Arguments, torch.dtype], list[torch.Tensor]],
        step: str,
    ) -> Observation:
        try:
            with self._guard.step(f"{dtype} comparing the {step}"):
                return judged(actual, Reference(self._wanted, self._call, dtype, form, on_cpu))
        except Exception:
            return Observation("runs", "The CPU gives nothing to compare it with.")

    @cached_property
    def _differentiable(self) -> tuple[str, ...]:
        return differentiable(self._call, self._guard)

    def _cpu_gradients(self, arguments: Arguments, dtype: torch.dtype) -> list[torch.Tensor]:
        reseed()
        return gradients_of(self._call, arguments, dtype, self._differentiable, self._incoming)

    def _device_gradients(self, dtype: torch.dtype, form: Casting = PLAIN) -> list[torch.Tensor]:
        arguments = self._arguments(dtype, form)
        reseed()
        found = gradients_of(self._placed, arguments, dtype, self._differentiable, self._incoming)
        return [each.cpu() for each in found]

    def _incoming(self, result: torch.Tensor) -> torch.Tensor:
        """Make a result's gradient. With a copy of the result, that of a normalization would be zero or only noise."""
        if result.layout != torch.strided:
            return result.clone()
        steps = torch.arange(result.numel())
        return ((steps * 5 % 7 + 1) / 8).reshape(result.shape).to(result.dtype).to(result.device)

    def _backward(self, dtype: torch.dtype, form: Casting, is_wrong: bool) -> Observation | None:
        """Return None where the CPU has no gradient either, which is a fact about the operator and not the device."""
        call = self._call
        try:
            with self._guard.step(f"{dtype} backward on the CPU"):
                if not self._cpu_gradients(call.in_dtype(dtype, form), dtype):
                    return None
            fails_on_cpu = False
        except Exception:
            fails_on_cpu = True
        try:
            with self._device.step(self._guard, f"{dtype} backward on the device"):
                actual = self._device_gradients(dtype, form)
        except Exception as error:
            if fails_on_cpu and not has_gradient(call, self._differentiable, self._guard):
                return None
            return failure(Observation, error, stage=AS_ON_CPU * fails_on_cpu)
        # A wrong result leads to a wrong gradient, which would be the same fault again.
        if fails_on_cpu or is_wrong:
            return Observation("runs") if actual else None
        return self._judged(dtype, form, actual, self._cpu_gradients, "backward")

    def _in_mode(self, name: str, run: Callable[[Arguments], object]) -> Observation:
        try:
            with self._device.step(self._guard, name):
                run(self._arguments(self._call.dtype))
        except Exception as error:
            return failure(Observation, error)
        return Observation("runs")

    def _autocast(self) -> DtypeResult | None:
        if not self._device.has_autocast or self._call.dtype != torch.float32:
            return None
        outputs: list[torch.dtype] = []

        def run(arguments: Arguments) -> None:
            with torch.autocast(self._device.type):
                outputs.extend(each.dtype for each in self._run(arguments, torch.float32))

        found = self._in_mode("autocast", run)
        return DtypeResult(found.outcome, found.message, outputs=names_of(outputs))

    def _deterministic(self, has_backward: bool) -> Observation:
        dtype = self._call.dtype
        # The public function would import Inductor.
        torch._C._set_deterministic_algorithms(True)
        # Filling new tensors takes a kernel that the call itself may not need.
        torch.utils.deterministic.fill_uninitialized_memory = False
        try:
            found = self._in_mode("deterministic", lambda arguments: self._run(arguments, dtype))
            if found.outcome == "runs" and has_backward:
                found = self._in_mode("deterministic backward", lambda _: self._device_gradients(dtype))
                return found if found.outcome == "runs" else replace(found, stage=IN_BACKWARD)
            return found
        finally:
            torch._C._set_deterministic_algorithms(False)

    def _without_waiting(self) -> Observation:
        def run(arguments: Arguments) -> None:
            torch.cuda.set_sync_debug_mode("error")
            try:
                self._run(arguments, self._call.dtype)
            finally:
                torch.cuda.set_sync_debug_mode("default")

        return self._in_mode("without waiting", run)

    def _in_graph(self) -> Observation:
        def run(arguments: Arguments) -> None:
            # Libraries set themselves up on each stream's first call, which a capture does not allow.
            stream = torch.cuda.Stream()
            with torch.cuda.stream(stream):
                self._run(self._arguments(self._call.dtype), self._call.dtype)
            self._device.wait()
            try:
                with torch.cuda.graph(graph := torch.cuda.CUDAGraph(), stream=stream):
                    self._run(arguments, self._call.dtype)
            except Exception as error:
                # A capture that fails leaves the stream and the allocator in its state.
                self._guard.give_up(error_text(error.__context__ or error).rstrip("."))
            graph.replay()

        found = self._in_mode("in a graph", run)
        said = found.message.removeprefix("It crashes: ")
        return Observation("raises", said) if found.outcome == "crashes" else found
