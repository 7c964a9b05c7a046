"""Starts a device in a worker, moves calls to it, and notices when its context is spoilt."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import torch
from torch.utils._pytree import tree_map

from torch_atlas.core import limits
from torch_atlas.core.errors import AtlasError
from torch_atlas.features.dtypes.extract.casting import Arguments
from torch_atlas.worker import user_code
from torch_atlas.worker.isolation import Guard
from torch_atlas.worker.messages import error_text

#: A device may compile a kernel when it is first called.
_STEP_SECONDS = 60.0


class _Placing(torch.overrides.TorchFunctionMode):
    """Gives our device to a call that names the CPU, and to an overload that makes a tensor from nothing."""

    def __init__(self, device: torch.device) -> None:
        super().__init__()
        self._device = device

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        parameters = function._schema.arguments if isinstance(function, torch._ops.OpOverload) else ()
        is_factory = any(each.name == "device" and each.kwarg_only for each in parameters)
        if str(kwargs.get("device")) == "cpu" or (is_factory and not any(map(torch.is_tensor, args))):
            kwargs = kwargs | {"device": self._device}
        return function(*args, **kwargs)


class Device:
    """Is a device that has started in this process. Of its kernels, we ourselves need only those that copy."""

    def __init__(self, name: str) -> None:
        self.device = torch.device(name)
        self.type: str = self.device.type
        self._module = getattr(torch, self.type, None)
        if self.type == "cuda":
            # With TF32 a convolution keeps ten bits, and would count as wrong.
            torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
        if self.device.index is not None and hasattr(self._module, "set_device"):
            self._module.set_device(self.device.index)  # type: ignore[union-attr]
        self._check()

    def _check(self) -> None:
        """Raise unless a tensor comes back from the device as it went there."""
        if not torch.equal((sent := torch.arange(4.0)).to(self.device).cpu(), sent):
            raise RuntimeError("A tensor came back from it with other values.")
        if self.type == "cuda":
            # A capture that fails can leave the generator unusable.
            torch.rand(1, device=self.device).cpu()

    def wait(self) -> None:
        """Let the kernels finish, so that an error belongs to the call that caused it."""
        if self.type != "cpu" and hasattr(self._module, "synchronize"):
            self._module.synchronize()  # type: ignore[union-attr]

    @contextmanager
    def step(self, guard: Guard, name: str) -> Iterator[None]:
        """Mark a step on the device. If it raises and leaves the device unusable, a new worker takes over."""
        with guard.step(name, _STEP_SECONDS):
            try:
                yield
                self.wait()
            except Exception as error:
                try:
                    self._check()
                except Exception:
                    guard.give_up(f"the device was unusable after {error_text(error).rstrip('.')}")
                raise

    def moved(self, arguments: Arguments, staying: tuple[str, ...] = ()) -> Arguments:
        def move(value: Any) -> Any:
            return value.to(self.device) if isinstance(value, torch.Tensor | torch.nn.Module) else value

        return {name: value if name in staying else tree_map(move, value) for name, value in arguments.items()}

    @contextmanager
    def as_default(self) -> Iterator[None]:
        """Let the tensors that a call makes for itself be on the device."""
        with self.device, _Placing(self.device):
            yield

    @functools.cached_property
    def has_autocast(self) -> bool:
        """Say whether autocast comes on, and lets a copy through. It is for the device's module to provide."""
        with suppress(Exception):
            tensor = torch.zeros(2).to(self.device)
            with torch.autocast(self.type):
                tensor.cpu()
                return bool(torch.is_autocast_enabled(self.type))
        return False

    @property
    def hardware(self) -> str:
        with suppress(Exception):
            return str(torch.backends.mps.get_name() if self.type == "mps" else self._module.get_device_name())  # type: ignore[union-attr]
        return ""

    @property
    def versions(self) -> dict[str, str]:
        """Give the versions of the device's libraries that torch knows of."""
        names = {"cuda": ("cuda", "hip"), "xpu": ("xpu",)}.get(self.type, ())
        found = {name: getattr(torch.version, name, None) for name in names}
        if self.type == "cuda":
            found["cudnn"] = torch.backends.cudnn.version()
            found["capability"] = "{}.{}".format(*torch.cuda.get_device_capability())
        return {name: str(version) for name, version in found.items() if version}


def started(name: str, imports: tuple[str, ...], guard: Guard) -> Device:
    """Start the device, once in each fork. Their parent must never do so, since a driver does not survive a fork."""
    with guard.step("starting the device", limits.USER_CODE_SECONDS):
        return _started(name, imports)


@functools.cache
def _started(name: str, imports: tuple[str, ...]) -> Device:
    for module in imports:
        user_code.import_module(module, "--import")
    # On a thread of autograd's, an error in a kernel that is written in Python would end the process.
    torch.autograd.set_multithreading_enabled(False)
    try:
        return Device(name)
    except Exception as error:
        raise AtlasError(
            f"This torch cannot put a tensor on {name!r} and read it back: {error_text(error).rstrip('.')}. "
            "Check the name and the build of torch. If a module registers the device, add --import MODULE."
        ) from error
