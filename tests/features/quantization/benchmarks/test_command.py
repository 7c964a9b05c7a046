import importlib.util

import pytest
import torch

from environments import python_of
from support.commands import atlas, missing_tool, refusal
from torch_atlas.features.quantization.benchmarks.file import BENCHMARK_FILE
from torch_atlas.features.runtimes.records import RUNTIMES


@pytest.mark.slow
def test_bench_times_the_packed_weights_and_keeps_results_on_bad_input(tmp_path):
    path, engine = tmp_path / "results.json", torch.backends.quantized.supported_engines[0]
    atlas("bench", "-o", path, "--shapes", "8x64x32", "--engines", engine, "--paths", "none")
    [result] = BENCHMARK_FILE.read(path).results
    assert result.float32_weight_bytes == 64 * 32 * 4
    # Weights that never reach the packed ones are zeros, and leave nothing but the bias: about 0 dB.
    assert [(each.mode, each.weight_bytes, each.error_db > 25) for each in result.contenders] == [
        ("static", 2048, True),
        ("dynamic", 2048, True),
    ]
    stored = path.read_bytes()
    for option, value, message in [
        ("--engines", "cuda", "no engine called 'cuda'"),
        ("--shapes", "8x0x1", "is not a shape"),
        ("--shapes", "1x99999x99999", "over the limit"),
        ("--paths", "int4", "no path called 'int4'"),
        ("--threads", "0", "Give a number"),
    ]:
        assert message in refusal("bench", "-o", path, option, value)
    assert path.read_bytes() == stored


def timed_paths(folder, *paths, **options):
    engine = torch.backends.quantized.supported_engines[0]
    done = atlas(
        "bench", "-o", folder / "b.json", "--shapes", "8x64x32", "--engines", engine, "--paths", *paths, **options
    )
    return BENCHMARK_FILE.read(folder / "b.json").results[0].paths, " ".join(done.stdout.split())


@pytest.mark.slow
@pytest.mark.skipif(importlib.util.find_spec("torchao") is not None, reason="torchao is installed")
def test_a_path_that_cannot_run_is_a_row_with_its_reason(tmp_path):
    (bfloat16, torchao), printed = timed_paths(tmp_path, "bfloat16,int8-dynamic")
    assert bfloat16.weight_bytes == 64 * 32 * 2
    assert (torchao.timing, torchao.recipe) == (None, "torchao int8 dynamic")
    assert "torchao is not installed" in printed


@pytest.mark.slow
@pytest.mark.pinned
def test_torchao_and_pt2e_are_timed_with_int8_weights(tmp_path):
    if not (executable := python_of(RUNTIMES["xnnpack"].environment)).exists():
        missing_tool("ExecuTorch's environment is not there")
    paths, _ = timed_paths(tmp_path, "pt2e-static", "int8-dynamic", "int8-weight-only", executable=executable)
    assert [(each.raised, each.weight_bytes, each.kernel) for each in paths] == [
        ("", 64 * 32, "onednn::qlinear_pointwise"),
        ("", 64 * 32, "aten::_int_mm"),
        ("", 64 * 32, "aten::mm"),
    ]
    assert all(each.timing and 10 < each.error_db < 60 for each in paths)
