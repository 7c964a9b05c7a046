"""Executes one cell's script stage by stage, and judges what came of it."""

import math
import re
from typing import Any

import torch
from msgspec.structs import replace

from torch_atlas.calls.extract.patterns.models import CannotProbeError
from torch_atlas.features.quantization.patterns.records import Mode
from torch_atlas.features.quantization.pt2e import scripts
from torch_atlas.features.quantization.pt2e.extract import graphs
from torch_atlas.features.quantization.pt2e.records import NO_LAYER, Cell, Lowered, Probed, Quantizer
from torch_atlas.worker.isolation import Guard, LostStepError
from torch_atlas.worker.messages import error_text, unnumbered

_STAGE_SECONDS = 180
#: Inductor's first compilation builds a header, and the wait for the C++ compiler counts as time asleep.
_LOWERING_SECONDS = 900
_CONVERSION = re.compile(r"quantized_decomposed\.|XNNConvert$|getitem$|prims\.inductor_force_stride")


class Trial:
    def __init__(self, quantizer: Quantizer, probed: Probed, mode: Mode, neighbours: tuple[str, ...] = ()) -> None:
        self._quantizer, self._probed, self._mode, self._neighbours = quantizer, probed, mode, neighbours
        self._stages = scripts.stages(mode, strict=quantizer.strict)
        # Strict export looks a model's globals up in the module that they name. Without a name it takes them as given.
        self._names: dict[str, Any] = {}
        self._execute(scripts.OPENING, scripts.BETWEEN)
        try:
            self._execute(probed.model, scripts.surrounding(neighbours), scripts.float_run(mode))
        except Exception as error:
            raise CannotProbeError(f"Our float model for this pattern does not run: {error_text(error)}") from error
        if not isinstance(self.expected, torch.Tensor):
            raise CannotProbeError("It gives no tensor, so there is nothing to quantize.")

    @property
    def expected(self) -> Any:
        return self._names["expected"]

    @property
    def quantized(self) -> Any:
        return self._names["quantized"]

    def exported(self) -> Any:
        self._execute(self._stages["export"])
        return self._names["exported"]

    def layers_around(self, *, convolutions: bool) -> tuple[str, ...]:
        """For each input and for the output, a layer that keeps its shape."""

        def layer(tensor: Any) -> str:
            if not (tensor.is_floating_point() and tensor.dim()):
                return NO_LAYER
            if convolutions and tensor.dim() == 4:
                return f"Conv2d({tensor.shape[1]}, {tensor.shape[1]}, 1)"
            return f"Linear({tensor.shape[-1]}, {tensor.shape[-1]})"

        return tuple(map(layer, (*self._names["inputs"](), self.expected)))

    def observe(self, guard: Guard) -> Cell:
        return replace(self._observe(guard), neighbours=self._neighbours)

    def _observe(self, guard: Guard) -> Cell:
        self._execute(self._quantizer.recipes[self._mode])
        had_steps = False
        for stage, source in self._stages.items():
            try:
                with guard.step(f"{self._mode} {self._neighbours} {stage}", _STAGE_SECONDS):
                    self._execute(source)
            except Exception as error:
                return Cell("raises", _message(error), stage)
            if stage == "export":
                had_steps = bool(graphs.own_steps(self._names["exported"]))
        parts, actual = len(self._probed.pattern.items), self._names["actual"]
        cell = graphs.verdict(self.quantized, parts, had_steps=had_steps, between=bool(self._neighbours))
        exact = isinstance(actual, torch.Tensor) and torch.equal(self.expected, actual)
        return replace(cell, graph=graphs.graph_text(self.quantized), exact=exact, error_db=self._decibels(actual))

    def lower(self, guard: Guard) -> Lowered:
        """After ``observe``."""
        # Otherwise torch.compile counts each model as one more version of the last, and soon stops compiling.
        torch.compiler.reset()
        try:
            with guard.step("lower", _LOWERING_SECONDS):
                self._execute(scripts.LOWERINGS[self._quantizer.lowering])
        except Exception as error:
            return Lowered(self._kernels(), _message(error))
        return Lowered(self._kernels(), error_db=self._decibels(self._names["lowered"]))

    def _kernels(self) -> tuple[tuple[str, str], ...]:
        return tuple(
            (name, dtype.removeprefix("torch.").removeprefix("xnn_datatype_"))
            for name, dtype in self._names.get("kernels", ())
            if not _CONVERSION.match(name)
        )

    def _decibels(self, actual: Any) -> float | None:
        if not isinstance(actual, torch.Tensor) or actual.shape != self.expected.shape:
            return None
        expected = self.expected.double()
        decibels = (20 * torch.log10(expected.norm() / (expected - actual.double()).norm())).item()
        return round(decibels, 1) + 0.0 if math.isfinite(decibels) else None

    def _execute(self, *sources: str) -> None:
        for source in sources:
            exec(compile(source, "<probe>", "exec", dont_inherit=True), self._names)


def _message(error: BaseException) -> str:
    """The innermost one. Pass managers wrap it in others that only name the pass."""
    if isinstance(error, LostStepError):
        return f"It {error.outcome}: {error}."
    while error.__cause__ is not None and str(error.__cause__):
        error = error.__cause__
    return unnumbered(error_text(error))
