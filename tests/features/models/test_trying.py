"""Real runtimes get whole models. Each fixture is one command, since loading a runtime takes longer than a model."""

import json

import pytest

from support.commands import ROOT, atlas, python, runtime_python, with_libraries

pytestmark = [pytest.mark.slow, pytest.mark.pinned]

SUPPORT = ROOT / "tests/support"


def tried(runtime, *names, env=None):
    targets = [each if ":" in each else f"troubled:{each}" for each in names]
    arguments = "model", *targets, "--op-set", runtime, "--json"
    done = atlas(*arguments, executable=runtime_python(runtime), cwd=SUPPORT, status=None, env=env)
    assert done.returncode in (0, 1), done.stderr
    found = json.loads(done.stdout)["models"]
    return {name: found[target]["op_sets"][runtime] for name, target in zip(names, targets, strict=True)}


@pytest.fixture(scope="module")
def onnx():
    return tried("onnx", "scatter", "in_place", "keywords", "noisy", "weightless")


@pytest.fixture(scope="module")
def xnnpack():
    return tried("xnnpack", "named", "numbered", "cube", "running_maximum", "normed", "quantized")


def test_a_wrong_result_is_laid_on_its_call_with_a_script_that_shows_it(onnx):
    found, [failure] = onnx["scatter"], onnx["scatter"]["fails"]
    assert (found["verdict"], found["ran"], found["outcome"]) == ("fails", True, "differs")
    assert failure["call"].startswith("aten.scatter_reduce.two") and "means = torch.zeros(2)" in failure["line"]
    said = python("-c", failure["script"], executable=runtime_python("onnx"), status=1).stderr
    # The mean of 1 and 3 is 2, and ONNX gives 3.
    assert "Greatest absolute difference: 1.0" in said


def test_what_works_what_cannot_be_compared_and_what_has_no_weights(onnx):
    verdicts = {name: (each["verdict"], each["ran"]) for name, each in onnx.items() if name != "scatter"}
    assert verdicts == {
        "in_place": ("works", True),
        "keywords": ("works", True),
        "noisy": ("unknown", True),
        "weightless": ("works", False),
    }


def test_a_delegate_says_what_it_took(xnnpack):
    shares = {name: (each["verdict"], each["partitions"], each["portable"]) for name, each in xnnpack.items()}
    assert shares["named"] == ("works", 1, [])
    assert shares["cube"] == ("works", 0, ["aten.mean.dim", "aten.pow.Tensor_Scalar"])
    assert shares["quantized"] == ("works", 2, ["aten.native_layer_norm.default"])
    assert not [name for name in xnnpack["quantized"]["missing"] if "quantize" in name]
    product, norm = 2 * 4 * 8 * 16, 4 * 16
    assert xnnpack["normed"]["share"] == pytest.approx(product / (product + norm), abs=1e-4)


def test_what_cannot_run_is_not_said_to_fall_back(xnnpack):
    found, [failure] = xnnpack["running_maximum"], xnnpack["running_maximum"]["fails"]
    assert (found["verdict"], found["portable"], failure["call"]) == ("fails", [], "aten.cummax.default(2-D)")


def test_a_fault_of_no_single_call_gets_its_cure(xnnpack):
    found, [cure] = xnnpack["numbered"], xnnpack["numbered"]["cures"]
    assert ("'0_weight_fused_bn' is not in list" in found["error"], found["fails"]) == (True, [])
    assert cure["checked"] and "OrderedDict" in cure["script"]


def test_the_switch_that_makes_a_transformers_model_work_is_named():
    expected = {
        "transformers:t5": "requires_grad_(False)",
        "transformers:mixtral": 'set_experts_implementation("batched_mm")',
        "llama_with_cache": "use_cache = False",
        "llama_in_bfloat16": "to(torch.float16)",
    }
    for name, found in tried("onnx", *expected, env=with_libraries()).items():
        [cure] = found["cures"]
        assert (found["verdict"], cure["checked"], expected[name] in cure["script"]) == ("fails", True, True), name


def test_a_runtime_that_is_broken_is_not_blamed_on_the_model(tmp_path):
    (tmp_path / "onnxruntime.py").write_text("raise ImportError('damaged')")
    arguments = "model", "troubled:named", "--op-set", "onnx"
    done = atlas(*arguments, executable=runtime_python("onnx"), cwd=SUPPORT, env={"PYTHONPATH": str(tmp_path)})
    assert "foreseen to work" in done.stdout and "even one linear layer fails" in done.stdout
