import pytest

from support.commands import atlas, atlas_json, refusal
from support.probe_scripts import outputs_of, printed_error

pytestmark = [pytest.mark.pinned, pytest.mark.slow]

# Signed activations, which x86's kernels refuse, a fusion that they lack, and a dtype that no quantized tensor has.
ACCELERATOR = """
import torch
from torch import nn
from torch.ao.nn.quantized import reference
from torch.ao.quantization.backend_config import BackendConfig, BackendPatternConfig, DTypeConfig

def pattern(what, *dtypes):
    return BackendPatternConfig(what).set_dtype_configs([DTypeConfig(each, each, each, torch.float) for each in dtypes])

CONFIG = BackendConfig("npu").set_backend_pattern_configs([
    pattern(nn.Linear, torch.qint8, torch.int8)
    .set_root_module(nn.Linear)
    .set_reference_quantized_module(reference.Linear),
    pattern((torch.add, nn.GELU), torch.qint8, torch.int8),
    pattern("size", torch.qint8),
])
"""


def test_a_config_for_other_hardware_is_probed_without_kernels(tmp_path):
    (tmp_path / "npu.py").write_text(ACCELERATOR)
    options = {"cwd": tmp_path, "env": {"TORCH_ATLAS_CACHE": str(tmp_path / "cache")}}
    found = atlas_json("backend-config", "npu:CONFIG", "--engine", "reference", **options)
    cells = [(each["name"], cell) for each in found["patterns"] for cell in each["dtype_configs"]]
    assert [(name, cell["input"], cell["outcome"], cell["kernels"]) for name, cell in cells] == [
        ("torch.add+torch.nn.GELU", "qint8", "fused", []),
        ("torch.add+torch.nn.GELU", "int8", "fused", []),
        ("torch.nn.Linear", "qint8", "quantized", []),
        # PyTorch's reference modules quantize their weights only to the dtypes of quantized tensors.
        ("torch.nn.Linear", "int8", "raises", []),
        ("torch.Tensor.size", "qint8", "float", []),
    ]
    quantized = [cell for _, cell in cells[:3]]
    scripts = [f"import sys; sys.path.insert(0, {str(tmp_path)!r})\n{cell['script']}" for cell in quantized]
    for cell, (output, _) in zip(quantized, outputs_of(scripts), strict=True):
        assert "dequantize" in output
        assert 30 < printed_error(output) == pytest.approx(cell["error_db"], abs=0.2)
    text = atlas("backend-config", "npu:CONFIG", "--engine", "reference", **options).stdout
    assert "Observed in reference mode" in text and "fused in reference" in text

    on_kernels = atlas("backend-config", "npu:CONFIG", "--observe", **options).stdout
    assert "raises" in on_kernels and "give it the engine reference" in on_kernels
    assert "x86, reference." in refusal("backend-config", "npu:CONFIG", "--engine", "npu", **options)
