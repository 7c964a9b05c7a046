"""What a converter or a runtime says leads to that runtime, to the call, and to a cure that runs."""

import json
import textwrap
from itertools import takewhile

import pytest

from support.commands import atlas, atlas_json, python, refusal, runtime_python
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.lookup import Leads, Lookup
from torch_atlas.feature_list import FEATURES, OBJECT_TYPES
from torch_atlas.features.models.shipped import known_architectures
from torch_atlas.features.python_api.index import CALLS
from torch_atlas.features.runtimes.parts import CASES, RUNS
from torch_atlas.features.runtimes.written import BLOCKS
from torch_atlas.site.errors.wordings.every import WORDINGS

pytestmark = pytest.mark.pinned

PACKAGES = {"onnx": "torch/onnx", "coreml": "coremltools", "openvino": "openvino"}
ANSWERS = """(queries) => {
  const { search } = atlasSearcher(atlasRules, atlasIndex);
  const errors = (query) => [...search(query)].filter((hit) => hit.match === "error");
  const described = ({ entry, runtime, line, cures }) => [entry.name, runtime, line, cures];
  return JSON.stringify(JSON.parse(queries).map((query) => errors(query).map(described)));
}"""


def in_a_traceback(message, runtime):
    return (
        'Traceback (most recent call last):\n  File "/home/me/ship.py", line 12, in <module>\n    main()\n'
        f'  File "/venv/lib/python3.12/site-packages/{PACKAGES.get(runtime, "executorch")}/core.py", line 1, in go\n'
        f"    raise error\n{message}"
    )


def recorded_failures(facts):
    """Give, by runtime and message, for each call or architecture that raised it, the names that stand for that."""
    cases, found = facts.get(CASES), {}
    targets = [*facts.get(CALLS).targets.items(), *cases.targets.items()]
    for target, call in ((name, call) for name, each in targets for call in each.calls):
        steps = [each.overload for each in cases.deployment(call).steps]
        names = {
            "runtimes/blocks" if target in BLOCKS else target,
            *(each.rpartition(".")[0] for each in [target, *steps]),
        }
        for runtime in facts.names(RUNS):
            for results in facts.get(RUNS, runtime).observations.values():
                if (result := results.get(call.id)) and result.outcome == "raises":
                    found.setdefault((runtime, result.message), []).append(names)
    for name, model in known_architectures(Catalog(facts)).items():
        for runtime, run in ((runtime, run) for runtime, run in model.runs.items() if run.outcome == "raises"):
            culprit = run.culprit and run.culprit.step.overload.rpartition(".")[0]
            found.setdefault((runtime, run.message), []).append({name, culprit})
    return found


def test_every_recorded_message_leads_to_its_own_call_and_runtime(desk, full_site, full_facts):
    failures = recorded_failures(full_facts)
    assert len(failures) > 3000
    queries = [in_a_traceback(message, runtime) for runtime, message in failures]
    kinds = {kind: each.matching for kind, each in OBJECT_TYPES.items()}
    lookup = Lookup(full_site.inventory(), kinds, Leads(FEATURES, Catalog(full_facts, whole_site=True)))
    astray = []
    shown = json.loads(desk.page.evaluate(ANSWERS, json.dumps(queries)))
    for ((runtime, message), calls), query, in_browser in zip(failures.items(), queries, shown, strict=True):
        hits = list(takewhile(lambda hit: hit.match == "error", lookup.search(query)))
        assert in_browser == [[hit.name, hit.runtime, hit.line, [each.sentence for each in hit.cures]] for hit in hits]
        answered = {hit.name for hit in hits if hit.runtime == runtime and hit.cures}
        answered |= {name.rpartition(".")[0] for name in answered if name.startswith("aten.")}
        astray += [(runtime, message, sorted(filter(None, names))) for names in calls if not names & answered][:1]
    assert astray == []


@pytest.mark.parametrize(
    ("message", "runtime", "name", "cure"),
    [
        ("kernel 'aten::bucketize.Tensor_out' not found.", "executorch-portable", "aten.bucketize", "opt in to"),
        ("Missing operator: [3] aten::sort.values", "executorch-portable", "aten.sort", "sort with topk"),
        ("Missing operator: [0] aten::add.out", "executorch-portable", "aten.add", "portable kernels linked in"),
        (
            "Missing out variants: {'quantized_decomposed::quantize_per_tensor'}",
            "executorch-portable",
            "quantized_decomposed.quantize_per_tensor",
            "import executorch.kernels.quantized",
        ),
        (
            "Exporting the operator 'aten::_upsample_bilinear2d_aa' to ONNX opset version 17 is not supported",
            "onnx",
            "aten._upsample_bilinear2d_aa",
            "dynamo=True",
        ),
        ("Exporting the operator roll to ONNX opset version 9 is not supported", "onnx", "aten.roll", "dynamo=True"),
        ("Could not find an implementation for Mul(14)", "onnx", "aten.mul", "cast its inputs to float32"),
        ("No conversion rule found for operations: aten::stft", "openvino", "aten.stft", "upgrade to openvino 2026"),
        ("No conversion rule found for operations: aten::istft, aten::stft", "openvino", "aten.istft", "upgrade to"),
        ("PyTorch convert function for op 'silu' not implemented.", "coreml", "aten.silu", "upgrade to coremltools 9"),
        (
            "LoweringException: AssertionError:\n  target: aten.cumsum.default\n  args[0]",
            "inductor",
            "aten.cumsum",
            "2.13",
        ),
    ],
)
def test_the_first_answer_has_the_runtime_the_call_and_a_cure_that_we_ran(message, runtime, name, cure):
    first = atlas_json("op", message)["answers"][0]
    assert (first["runtime"], first["name"], first["cures"][0]["checked"]) == (runtime, name, True)
    assert cure in first["cures"][0]["text"] and "def run(model, inputs)" in first["cures"][0]["script"]


@pytest.mark.parametrize(
    ("message", "runtime", "said"),
    [
        (
            "Conversion of function torch._ops.aten.aten::_cdist_forward not currently supported!",
            "torch-tensorrt",
            "cdist",
        ),
        ("Unsupported operators listed below:\n  - aten::argmax(Tensor self)", "torch-tensorrt", "aten.argmax"),
        ("Could not find an implementation for ConvInteger(10) node", "onnx", "ConvInteger"),
        ("No ONNX function found for <OpOverload(op='mine.step', overload='default')>", "onnx", "mine.step"),
        ("Backend XnnpackBackend is not registered.", "executorch-portable", "XnnpackBackend"),
    ],
)
def test_advice_for_what_we_never_ran_is_marked_so(message, runtime, said):
    first = atlas_json("op", message)["answers"][0]
    assert first["runtime"] == runtime and said in first["text"] and "did not check" in first["text"]
    assert first["cures"] and not any(each["checked"] for each in first["cures"])


def test_of_several_calls_that_raise_a_message_that_of_the_traceback_comes_first():
    message = (
        "RuntimeError: Failed to load method forward, error: 0x:14 (kernel 'aten::scatter_reduce.two_out' not found.)"
    )
    assert atlas_json("op", message)["answers"][0]["name"] == "aten.scatter_reduce"
    shared = "RuntimeError: expected scalar type Half but found Float"
    assert atlas_json("op", shared)["answers"][0]["name"] == ""
    assert atlas_json("op", f"    return torch.matmul(a, b)\n{shared}")["answers"][0]["name"] == "aten.matmul"


def test_a_message_that_anyone_may_raise_is_a_guess_and_is_not_laid_on_a_runtime_that_is_not_there():
    message = "IndexError: tuple index out of range"
    found = atlas_json("op", message)
    assert (found["match"], found["answers"][0]["guess"], found["answers"][0]["runtime"]) == ("guess", True, "xnnpack")
    said = refusal("op", f'File "/venv/site-packages/pandas/frame.py", line 3, in go\n{message}')
    assert "no error that we know" in said and "--import" not in said


def test_a_text_that_leads_nowhere_gets_the_nearest_topics():
    said = refusal("op", "my model keeps recompiling under dynamo")
    assert "- Graph breaks" in said and "--import" not in said
    assert "A graph break" in atlas("op", "Graph breaks").stdout
    assert "--import" in refusal("op", "mylib::fancy")


def test_each_wording_has_a_place_on_the_page_of_errors(full_site):
    ids = set(full_site.page("reference/errors").xpath("//@id"))
    assert {each.id for each in WORDINGS} <= ids


@pytest.mark.slow
@pytest.mark.parametrize(
    ("runtime", "messages"),
    [
        (
            "onnx",
            ["No ONNX function found for <OpOverload(op='aten.cummax'", "Could not find an implementation for Mul(14)"],
        ),
        ("executorch-portable", ["kernel 'aten::bucketize.Tensor_out' not found."]),
    ],
)
def test_the_script_of_a_cure_runs_on_its_runtime_and_fails_without_the_cure(runtime, messages):
    scripts = [cure["script"] for each in messages for cure in atlas_json("op", each)["answers"][0]["cures"]]
    uncured = scripts[0].replace("results = run(model, inputs)", "results = run(original, inputs)")
    assert uncured != scripts[0] and "torch_atlas" not in "".join(scripts)
    driver = """
        import json, sys
        *cured, uncured = json.load(sys.stdin)
        for each in cured:
            exec(each, {"__name__": "__main__"})
        print("cured", len(cured))
        exec(uncured, {"__name__": "__main__"})
    """
    given = json.dumps([*scripts, uncured])
    done = python("-c", textwrap.dedent(driver), executable=runtime_python(runtime), input=given, status=1)
    assert f"cured {len(scripts)}" in done.stdout


@pytest.mark.parametrize(
    ("message", "upgrades"),
    [
        ("Missing operator: [13] aten::view_copy.dtype_out", False),
        ("Missing operator: [13] aten::view_copy.out", True),
        ("Batching rule not implemented for aten::view.dtype; the fallback path doesn't work on out=", False),
        ("Batching rule not implemented for aten::add.Tensor. We could not generate a fallback.", True),
    ],
)
def test_an_overload_does_not_pass_because_another_does(message, upgrades):
    first = atlas_json("op", message)["answers"][0]
    assert first["name"].startswith("aten.") and any(each["checked"] for each in first["cures"]) == upgrades


@pytest.mark.parametrize(
    ("message", "said", "unsaid"),
    [
        (
            """raise RuntimeError(f"Missing out variants: {missing}")\nRuntimeError: Missing out variants: {'a::b'}""",
            "a.b",
            "aten.missing",
        ),
        ("backend='inductor' raised:\nImportError: cannot import name 'key' from 'triton.compiler'", "triton", "fault"),
        ("PyTorch convert function for op 'pythonop' not implemented.", "autograd.Function", "upgrade"),
        ("Model wasn't fully converted.\nRuntimeError: Numpy is not available", "NumPy 2", "could not convert"),
        ("Batching rule not implemented for aten::_own_kernel. We could not", "no batching rule", "has no code for"),
        (
            "[op_mean.cpp:37] Check failed (all_contiguous || all_channels_last): 2 inputs\n"
            "[method.cpp:1376] KernelCall failed at instruction 0:0 in operator aten::mean.out: 0x12",
            "aten.mean",
            "where",
        ),
        ('File "/v/executorch/exir/emit/_emitter.py", line 9, in go\nKeyError: 3', "in its own code", "pandas"),
    ],
)
def test_what_wraps_or_resembles_an_error_is_not_taken_for_its_cause(message, said, unsaid):
    answers = atlas_json("op", message)["answers"]
    assert said in answers[0]["text"] and unsaid not in " ".join(each["text"] for each in answers)


def test_a_library_is_not_blamed_for_a_traceback_that_only_passes_through_it():
    frames = 'File "/v/site-packages/torch/export/_trace.py", line 9, in go\nFile "/me/net.py", line 2, in forward\n'
    assert "no error that we know" in refusal("op", f"{frames}ZeroDivisionError: division by zero")


def test_the_command_prints_the_script_of_a_cure_for_a_text_on_standard_input():
    message = "SpecViolationError: Operator torch._ops.aten.cummax.default is not in Core ATen opset"
    script = python("-m", "torch_atlas", "op", "-", "--python", input=message).stdout
    assert script.startswith("# A cure that we ran") and "def running_extreme" in script
    assert atlas("op", message).stdout.count("A cure that we ran") == 1
    assert "no cure with a script" in refusal("op", "silu", "--python")
