"""Writes the model that holds a pattern: that of the old stack's probes, where they have one."""

from torch_atlas.calls.extract.patterns.models import ModelSource, model_source
from torch_atlas.calls.patterns import Pattern
from torch_atlas.features.quantization.pt2e.records import Probed

_HEADS = "torch.randn(2, 2, 8, 8)"
_TOKENS = "torch.randn(2, 8, 8)"
#: A layer, the call, and the inputs.
_WRITTEN = {
    "torch.nn.RMSNorm": ("torch.nn.RMSNorm(8)", "self.layer(x)", {"x": _TOKENS}),
    "torch.nn.functional.rms_norm": ("", "torch.nn.functional.rms_norm(x, [8])", {"x": _TOKENS}),
    "torch.nn.MultiheadAttention": ("torch.nn.MultiheadAttention(8, 2)", "self.layer(x, x, x)[0]", {"x": _TOKENS}),
    "torch.nn.functional.scaled_dot_product_attention": (
        "",
        "torch.nn.functional.scaled_dot_product_attention(q, k, v)",
        {"q": _HEADS, "k": _HEADS, "v": _HEADS},
    ),
}


def with_model(pattern: Pattern) -> Probed:
    source = _written(*_WRITTEN[pattern.name]) if pattern.name in _WRITTEN else model_source(pattern)
    imports = "".join(f"import {module}\n\n\n" for module in source.imports)
    inputs = f"def inputs():\n    return ({source.arguments}{'' if ',' in source.arguments else ','})"
    return Probed(pattern, f"{imports}{source.code}\n\n\n{inputs}", source.departures)


def _written(layer: str, call: str, inputs: dict[str, str]) -> ModelSource:
    members = f"    def __init__(self):\n        super().__init__()\n        self.layer = {layer}\n\n" if layer else ""
    lines = [
        f"class Model(torch.nn.Module):\n{members}    def forward(self, {', '.join(inputs)}):",
        f"        return {call}\n\n",
        "torch.manual_seed(0)\nmodel = Model().eval()",
        *(f"{name} = {data}" for name, data in inputs.items()),
    ]
    return ModelSource("\n".join(lines), ", ".join(inputs), ())
