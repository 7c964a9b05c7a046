"""The script of one probe. The probe executes these very lines, and the pages print them."""

from dataclasses import dataclass

from torch_atlas.calls.extract.patterns.models import ModelSource
from torch_atlas.features.quantization.fx.probes import REFERENCE, ProbeStage
from torch_atlas.features.quantization.patterns.records import Mode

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
_ORDINARY_MAPPINGS: dict[Mode, str] = {
    "static": 'tq.get_default_qconfig_mapping("{engine}")',
    "dynamic": "tq.QConfigMapping().set_global(tq.default_dynamic_qconfig)",
    "qat": 'tq.get_default_qat_qconfig_mapping("{engine}")',
    "weight-only": "tq.QConfigMapping().set_global(tq.float_qparams_weight_only_qconfig)",
}


@dataclass(frozen=True)
class Script:
    engine: str
    #: Leaves the BackendConfig in ``config``. Empty when none is passed.
    recipe: str
    model: ModelSource
    #: Leaves a QConfigMapping in ``mapping``.
    mapping: str
    qat: bool
    #: The function of quantize_fx that converts the model.
    converter: str = "convert_fx"

    @property
    def opening(self) -> str:
        imports = "".join(f"import {module}\n" for module in self.model.imports)
        return (
            f"{imports}import torch\nimport torch.ao.quantization as tq\nfrom torch.ao.quantization import quantize_fx"
        )

    @property
    def selection(self) -> str:
        engine = "" if self.engine == REFERENCE else f'torch.backends.quantized.engine = "{self.engine}"\n'
        return f"{engine}torch.set_grad_enabled(False)\n"

    @property
    def float_run(self) -> str:
        return f"expected = model({self.model.arguments})"

    @property
    def steps(self) -> dict[ProbeStage, str]:
        arguments = self.model.arguments
        config = ", backend_config=config" if self.recipe else ""
        rest = f"mapping, ({arguments}{'' if ',' in arguments else ','}){config}"
        # Calibrating in eval mode leaves the batch norm statistics as the float model has them.
        prepare = f"prepare_qat_fx(model.train(), {rest}).eval()" if self.qat else f"prepare_fx(model, {rest})"
        return {
            "prepare": f"prepared = quantize_fx.{prepare}",
            "calibrate": f"prepared({arguments})",
            "convert": f"quantized = quantize_fx.{self.converter}(prepared{config})",
            "run": f"actual = quantized({arguments})",
        }

    def snippets(self, *, returns_tensor: bool) -> tuple[str, ...]:
        flow = "\n".join([self.float_run, *self.steps.values()])
        report = _REFERENCE_REPORT if self.engine == REFERENCE else _REPORT.format(arguments=self.model.arguments)
        report += f"\n{_ERROR}" if returns_tensor else ""
        return tuple(
            filter(None, [self.opening, self.recipe, self.selection, self.model.code, self.mapping, flow, report])
        )


def ordinary_mapping_source(engine: str, mode: Mode) -> str:
    return f"mapping = {_ORDINARY_MAPPINGS[mode].format(engine=engine)}"
