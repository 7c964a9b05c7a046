"""The script of one probe. The probe executes these very lines, and the pages print them."""

from dataclasses import dataclass

from torch_atlas.features.quantization.extract.probing.models import ModelSource
from torch_atlas.features.quantization.probes import ProbeStage

# The probe makes its own, fuller record of the kernels in place of these lines.
_REPORT = """\
with torch.autograd.profiler.profile() as profile:
    quantized({arguments})
print("kernels:", *(event.name for event in profile.function_events if not event.cpu_parent))"""
_ERROR = 'print(f"error: {20 * torch.log10(expected.norm() / (expected - actual).norm()):.1f} dB")'

_SKIP_HISTOGRAM_SEARCH = """\
# For speed, take the range as it was seen. Without this line the observer searches for a tighter one.
tq.HistogramObserver.calculate_qparams = tq.MinMaxObserver.calculate_qparams"""


@dataclass(frozen=True)
class Script:
    engine: str
    #: Leaves the BackendConfig in ``config``. Empty when none is passed.
    recipe: str
    model: ModelSource
    #: Leaves a QConfigMapping in ``mapping``.
    mapping: str
    qat: bool

    @property
    def opening(self) -> str:
        imports = "".join(f"import {module}\n" for module in self.model.imports)
        return (
            f"{imports}import torch\nimport torch.ao.quantization as tq\nfrom torch.ao.quantization import quantize_fx"
        )

    @property
    def selection(self) -> str:
        return f'torch.backends.quantized.engine = "{self.engine}"\ntorch.set_grad_enabled(False)\n'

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
            "convert": f"quantized = quantize_fx.convert_fx(prepared{config})",
            "run": f"actual = quantized({arguments})",
        }

    def snippets(self, *, returns_tensor: bool) -> tuple[str, ...]:
        flow = "\n".join([self.float_run, *self.steps.values()])
        report = _REPORT.format(arguments=self.model.arguments) + (f"\n{_ERROR}" if returns_tensor else "")
        return tuple(
            filter(None, [self.opening, self.recipe, self.selection, self.model.code, self.mapping, flow, report])
        )


def default_mapping_source(engine: str, *, qat: bool) -> str:
    if qat:
        return f'mapping = tq.get_default_qat_qconfig_mapping("{engine}")'
    return f'mapping = tq.get_default_qconfig_mapping("{engine}")\n{_SKIP_HISTOGRAM_SEARCH}'
