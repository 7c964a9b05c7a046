import pytest
import torch

from support.commands import atlas, refusal
from torch_atlas.features.benchmarks.file import BENCHMARK_FILE


@pytest.mark.slow
def test_bench_times_the_packed_weights_and_keeps_results_on_bad_input(tmp_path):
    path, engine = tmp_path / "results.json", torch.backends.quantized.supported_engines[0]
    atlas("bench", "-o", path, "--shapes", "8x64x32", "--engines", engine)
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
        ("--threads", "0", "Give a number"),
    ]:
        assert message in refusal("bench", "-o", path, option, value)
    assert path.read_bytes() == stored
