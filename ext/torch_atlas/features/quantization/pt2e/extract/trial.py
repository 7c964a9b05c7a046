"""Executes one cell's script stage by stage, and judges what came of it."""

import re
from typing import Any, NamedTuple

import torch
from msgspec.structs import replace

from torch_atlas.calls.call import Call
from torch_atlas.calls.extract.patterns.models import CannotProbeError
from torch_atlas.calls.patterns import Pattern
from torch_atlas.features.quantization.patterns.extract.trial import PatternTrial
from torch_atlas.features.quantization.patterns.records import Mode
from torch_atlas.features.quantization.pt2e import scripts
from torch_atlas.features.quantization.pt2e.extract import graphs
from torch_atlas.features.quantization.pt2e.records import NO_LAYER, Converted, Lowered, Quantizer, Way, model_of
from torch_atlas.worker.isolation import Guard

_STAGE_SECONDS = 180
#: Inductor's first compilation builds a header, and the wait for the C++ compiler counts as time asleep.
_LOWERING_SECONDS = 900
_CONVERSION = re.compile(r"quantized_decomposed\.|XNNConvert$|getitem$|prims\.inductor_force_stride")


class PatternModel(NamedTuple):
    pattern: Pattern
    call: Call
    way: Way = ""


class QuantizerTrial(PatternTrial):
    def __init__(self, quantizer: Quantizer, model: PatternModel, mode: Mode, neighbours: tuple[str, ...] = ()) -> None:
        # It has no __name__, since strict export would look a model's globals up in the module of that name.
        super().__init__()
        self._quantizer, self._model, self._mode, self._neighbours = quantizer, model, mode, neighbours
        self.stages = scripts.stages(quantizer, mode, model.way)
        self.execute(scripts.OPENING, scripts.BETWEEN)
        self.run_float_model(
            model_of(model.call, model.pattern), scripts.surrounding(neighbours), scripts.float_run(mode)
        )
        if not isinstance(self.variables["expected"], torch.Tensor):
            raise CannotProbeError("It gives no tensor, so there is nothing to quantize.")

    def layers_around(self, *, convolutions: bool) -> tuple[str, ...]:
        """Return for each input, and for the output, a layer that keeps its shape."""

        def layer(tensor: Any) -> str:
            if not (tensor.is_floating_point() and tensor.dim()):
                return NO_LAYER
            if convolutions and tensor.dim() == 4:
                return f"Conv2d({tensor.shape[1]}, {tensor.shape[1]}, 1)"
            return f"Linear({tensor.shape[-1]}, {tensor.shape[-1]})"

        return tuple(map(layer, (*self.variables["inputs"](), self.variables["expected"])))

    def observe(self, guard: Guard) -> Converted:
        exported_steps: list[Any] = []

        def after(stage: str) -> None:
            # The later stages change the exported graph in place.
            if stage == "export":
                exported_steps.extend(graphs.own_steps(self.variables["exported"]))

        self.execute(self._quantizer.recipe(self._mode))
        label = f"{self._model.way} {self._mode} {self._neighbours}"
        if not (cell := self.failure_in(self.stages, Converted, guard, _STAGE_SECONDS, label=label, after=after)):
            converted, parts = self.variables["quantized"], len(self._model.pattern.items)
            cell = graphs.verdict(converted, parts, had_steps=bool(exported_steps), between=bool(self._neighbours))
            cell = self.measured(replace(cell, graph=graphs.graph_text(converted)))
        return replace(cell, neighbours=self._neighbours)

    def lower(self, guard: Guard) -> Lowered:
        """Compile or delegate the model that ``observe`` has converted, and run it."""
        # Otherwise torch.compile counts each model as one more version of the last, and soon stops compiling.
        torch.compiler.reset()
        failure = self.failure_in(
            {"lower": scripts.LOWERINGS[self._quantizer.lowering]}, Lowered, guard, _LOWERING_SECONDS
        )
        kernels = tuple(
            (name, dtype.removeprefix("torch.").removeprefix("xnn_datatype_"))
            for name, dtype in self.variables.get("kernels", ())
            if not _CONVERSION.match(name)
        )
        # Other cells borrow this result, and exactness would not hold for their scales.
        return replace(failure or self.measured(Lowered("runs"), "lowered"), kernels=kernels, exact=False)
