"""Real runtimes get whole models. Each fixture is one command, since loading a runtime takes longer than a model."""

import json

import pytest

from support.commands import ROOT, atlas, python, refusal, runtime_python, with_libraries
from torch_atlas.core.catalog import Catalog
from torch_atlas.features.models.shipped import runs_on

pytestmark = [pytest.mark.slow, pytest.mark.pinned]

SUPPORT = ROOT / "tests/support"
HYPOTENUSES = "hypotenuse", "huge_hypotenuse"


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
    return tried("xnnpack", "named", "numbered", "cube", "running_maximum", "normed", "quantized", *HYPOTENUSES)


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


def test_a_substitute_cures_the_model(onnx, xnnpack):
    for found, said in ((onnx["scatter"], "replace scatter_reduce"), (xnnpack["running_maximum"], "replace cummax")):
        [cure] = found["cures"]
        assert cure["checked"] and cure["text"].startswith(said)


def test_a_substitute_is_no_cure_where_it_changes_the_result(xnnpack):
    # The square of 1e30 is beyond float32.
    usual, huge = (xnnpack[name]["cures"] for name in HYPOTENUSES)
    assert usual[0]["checked"] and "# Limits: The squares overflow" in usual[0]["script"]
    assert [each for each in huge if each["checked"]] == []


def test_the_printed_script_shows_a_substitute_that_is_wrong():
    where = {"executable": runtime_python("xnnpack"), "cwd": SUPPORT}
    script = atlas("model", "troubled:huge_hypotenuse", "--op-set", "xnnpack", "--python", "--no-run", **where).stdout
    assert python("-c", WITHOUT_US, input=script, **where).stdout.split()[-1] in ("inf", "nan")


WITHOUT_US = "import sys; sys.modules['torch_atlas'] = None; exec(sys.stdin.read())"


@pytest.mark.parametrize("name", ["scatter", "keywords"])
def test_the_printed_script_runs_the_model_without_torch_atlas(name):
    where = {"executable": runtime_python("onnx"), "cwd": SUPPORT}
    script = atlas("model", f"troubled:{name}", "--op-set", "onnx", "--python", **where).stdout
    said = python("-c", WITHOUT_US, input=script, **where).stdout
    assert float(said.split()[-1]) < 1e-5
    assert ("def scatter_reduce" in script) == (name == "scatter")


def test_the_script_for_export_alone_rewrites_a_branch():
    script = atlas("model", "troubled:branching", "--python", cwd=SUPPORT, status=1).stdout
    assert "torch.cond" in script
    assert "It runs" in python("-c", WITHOUT_US, input=script, cwd=SUPPORT).stdout


def test_a_cure_that_was_only_foreseen_is_marked_as_not_checked():
    script = atlas("model", "troubled:running_maximum", "--op-set", "onnx", "--python", "--no-run", cwd=SUPPORT).stdout
    assert "# Advice that we did not check: replace cummax" in script and "def running_extreme" in script
    assert "one script for one model" in refusal("model", "troubled:cube", "troubled:cast", "--python")
    assert "Name one with --op-set" in refusal("model", "troubled:cube", "--op-set", "vulkan", "--python")


def test_most_architectures_that_fail_through_one_operator_have_a_cure(facts):
    runs = (run for runtime in ("onnx", "xnnpack") for run in runs_on(Catalog(facts), runtime).by_name.values())
    cured = [any(each.checked for each in run.cures) for run in runs if run.fails and run.is_explained]
    assert len(cured) > 10 and sum(cured) >= len(cured) / 2
