"""Writes the script of one probe. The probe executes these very lines, and the pages print them."""

from typing import NamedTuple

from torch_atlas.calls.call import Call, Change
from torch_atlas.calls.patterns import Pattern, passed_inputs, seeded_model
from torch_atlas.calls.scripts import as_tuple
from torch_atlas.features.quantization.fx.probes import REFERENCE
from torch_atlas.features.quantization.patterns.records import Mode
from torch_atlas.features.quantization.patterns.surveys import piece_name

_IMPORTS = "import torch\nimport torch.ao.quantization as tq\nfrom torch.ao.quantization import quantize_fx"
# The probe makes its own, fuller record of the kernels in place of these lines.
_REPORT = """\
with torch.autograd.profiler.profile() as profile:
    quantized({arguments})
print("kernels:", *(event.name for event in profile.function_events if not event.cpu_parent))"""
_ERROR = 'print(f"error: {20 * torch.log10(expected.norm() / (expected - actual).norm()):.1f} dB")'
_REFERENCE_REPORT = "print(quantized.code)"
TO_REFERENCE = "convert_to_reference_fx"
#: The only conversion that takes plain dtypes, such as torch.int8.
TO_DECOMPOSED_REFERENCE = "_convert_to_reference_decomposed_fx"
ORDINARY_MAPPINGS: dict[Mode, str] = {
    "static": 'tq.get_default_qconfig_mapping("{engine}")',
    "dynamic": "tq.QConfigMapping().set_global(tq.default_dynamic_qconfig)",
    "qat": 'tq.get_default_qat_qconfig_mapping("{engine}")',
    "weight-only": "tq.QConfigMapping().set_global(tq.float_qparams_weight_only_qconfig)",
}


class Script(NamedTuple):
    engine: str
    #: Leaves the BackendConfig in ``config``. Empty when none is passed.
    recipe: str
    #: What the float model is written with, and that model.
    pattern: Pattern
    call: Call
    #: Leaves a QConfigMapping in ``mapping``.
    mapping: str
    qat: bool
    #: The function of quantize_fx that converts the model.
    converter: str = "convert_fx"
    #: How the lines around the model differ from those that the probe stands for.
    differs: tuple[Change, ...] = ()

    @property
    def opening(self) -> str:
        return f"{self.call.preamble}\n{_IMPORTS}".lstrip()

    @property
    def selection(self) -> str:
        engine = "" if self.engine == REFERENCE else f'torch.backends.quantized.engine = "{self.engine}"\n'
        return f"{engine}torch.set_grad_enabled(False)\n"

    @property
    def arguments(self) -> str:
        return ", ".join(passed_inputs(self.call, self.pattern))

    @property
    def float_run(self) -> str:
        return f"expected = model({self.arguments})"

    @property
    def stages(self) -> dict[str, str]:
        config = ", backend_config=config" if self.recipe else ""
        rest = f"mapping, {as_tuple(passed_inputs(self.call, self.pattern))}{config}"
        # Calibrating in eval mode leaves the batch norm statistics as the float model has them.
        prepare = f"prepare_qat_fx(model.train(), {rest}).eval()" if self.qat else f"prepare_fx(model, {rest})"
        return {
            "prepare": f"prepared = quantize_fx.{prepare}",
            "calibrate": f"prepared({self.arguments})",
            "convert": f"quantized = quantize_fx.{self.converter}(prepared{config})",
            "run": f"actual = quantized({self.arguments})",
        }

    def pieces(self, *, returns_tensor: bool = True) -> dict[str, str]:
        """Return the whole script in pieces, in their order, each under the name that a survey has for it."""
        flow = "\n".join([self.float_run, *self.stages.values()])
        report = _REFERENCE_REPORT if self.engine == REFERENCE else _REPORT.format(arguments=self.arguments)
        report += f"\n{_ERROR}" if returns_tensor else ""
        model = seeded_model(self.call)
        pieces = filter(None, [self.opening, self.recipe, self.selection, model, self.mapping, flow, report])
        return {self.call.id if each is model else piece_name(each): each for each in pieces}
