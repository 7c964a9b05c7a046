"""How the results of calls become marks. The expected results are those of plain scripts on the pinned runtimes."""

import pytest

from support.commands import atlas_json
from torch_atlas.calls.call import labels_of
from torch_atlas.core.catalog import Catalog
from torch_atlas.document.marks import label_of
from torch_atlas.features.runtimes.front_ends import verdict
from torch_atlas.features.runtimes.marks import MARKS, summary_key
from torch_atlas.features.runtimes.records import EXPORTED, RUN
from torch_atlas.features.runtimes.subjects import TRAINING, of_block, of_name, of_overload
from torch_atlas.observe.observation import Observation


@pytest.fixture(scope="module")
def catalog(facts):
    return Catalog(facts, whole_site=True)


def subject_of(catalog, name):
    full = name.replace("F.", "nn.functional.")
    return of_name(catalog, f"torch.{full}") if name[:4] not in ("aten", "quan") else of_overload(catalog, name)


@pytest.mark.parametrize(
    ("outcomes", "label"),
    [
        ("matches matches not-run falls-back", "matches eager"),
        ("converts raises", "fails for some arguments"),
        ("raises differs not-run", "raises"),
        ("crashes falls-back", "works for other arguments"),
        ("differs matches", "works for other arguments"),
        ("falls-back matches", "falls back for some"),
        ("falls-back falls-back", "falls back"),
        ("hangs raises", "not run"),
    ],
)
def test_a_mark_sums_up_the_calls(outcomes, label):
    assert label_of(MARKS[summary_key([Observation(each) for each in outcomes.split()])]) == label


@pytest.mark.parametrize(
    ("traced", "exported", "expected"),
    [
        ("matches", "raises", Observation("matches", "only when traced")),
        ("raises", "matches", Observation("matches", "only when exported")),
        ("not-run", "raises", Observation("raises")),
        ("not-run", "matches", Observation("matches")),
        ("raises", "differs", Observation("raises")),
        # Whoever follows the guide gets wrong numbers and no error.
        ("differs", "matches", Observation("differs")),
    ],
)
def test_two_front_ends_give_one_result(traced, exported, expected):
    assert verdict({RUN: Observation(traced), EXPORTED: Observation(exported)}) == expected


@pytest.mark.pinned
@pytest.mark.parametrize(
    ("name", "runtimes", "outcome"),
    [
        ("aten.convolution.default", "xnnpack onnx executorch-portable inductor", "matches"),
        ("nn.BatchNorm2d", "onnx executorch-portable xnnpack", "matches"),
        ("nn.BatchNorm3d", "onnx", "matches"),
        ("aten._native_batch_norm_legit_no_training.default", "onnx openvino", "matches"),
        ("aten._native_batch_norm_legit_no_training.default", "coreml", "converts"),
        ("native_batch_norm", "onnx", "matches"),
        ("Tensor.amax", "onnx", "matches"),
        ("aten.max_pool2d.default", "xnnpack", "matches"),
        ("nn.GroupNorm", "openvino", "matches"),
        ("F.softmax", "xnnpack", "matches"),
        ("stft", "openvino", "matches"),
        ("fft.rfft", "openvino executorch-portable", "matches"),
        ("stft", "coreml", "converts"),
        ("F.adaptive_max_pool2d", "coreml", "converts"),
        ("nn.LSTM", "coreml", "converts"),
        ("Tensor.__and__", "coreml", "converts"),
        ("nn.PixelUnshuffle", "coreml", "converts"),
        ("Tensor.bfloat16", "openvino", "matches"),
        ("aten.cumsum.default", "xnnpack", "falls-back"),
        ("aten.sort.default", "inductor", "falls-back"),
        ("quantized_decomposed.quantize_per_tensor.default", "xnnpack onnx executorch-portable", "matches"),
    ],
)
def test_the_call_that_people_write_gives_the_first_answer(catalog, name, runtimes, outcome):
    first = subject_of(catalog, name).cases[0]
    assert {each: first.results[each].outcome for each in runtimes.split()} == dict.fromkeys(runtimes.split(), outcome)


@pytest.mark.pinned
@pytest.mark.parametrize(
    ("name", "runtime", "argument"),
    [
        ("aten.max_pool2d.default", "xnnpack", "no stride"),
        ("aten.max_pool2d.default", "coreml", "no stride"),
        ("F.adaptive_max_pool3d", "onnx", "sizes that do not divide"),
    ],
)
def test_a_partial_mark_names_the_argument(catalog, name, runtime, argument):
    subject = subject_of(catalog, name)
    failing = [case for case in subject.cases if any(each.fails for each in case.front_ends[runtime].values())]
    assert failing
    assert subject.cases[0] not in failing
    assert any(argument in labels_of(case.call.differs) for case in failing)


@pytest.mark.pinned
def test_training_and_16_bits_have_marks_of_their_own(catalog):
    norm = subject_of(catalog, "nn.BatchNorm2d")
    assert [label_of(MARKS[norm.observed_key("onnx", group)]) for group in ("", TRAINING, "float16", "bfloat16")] == [
        "matches eager",
        "differs from eager",
        "matches eager",
        "raises",
    ]


@pytest.mark.pinned
def test_no_runtime_is_blamed_without_a_control(catalog):
    refused = subject_of(catalog, "cov")
    assert "torch.export itself refuses" in refused.reason
    assert {refused.observed_key(each) for each in refused.runs} == {"?"}
    # Core ML takes no bfloat16 input, whatever the model then does with it.
    [(_, result)] = subject_of(catalog, "aten.relu.default").results("coreml", "bfloat16")
    assert (result.outcome, result.stage) == ("not-run", "control")


@pytest.mark.pinned
def test_a_block_fails_where_its_layers_work(catalog):
    named, numbered = of_block(catalog, "Convolution, batch norm, ReLU and max pooling").results("xnnpack")
    assert named[1] == Observation("matches", "in 1 partition")
    assert numbered[1] == Observation("raises", "ValueError: '0_weight_fused_bn' is not in list")


@pytest.mark.pinned
def test_json_tells_a_fallback_from_no_run_and_names_the_front_end():
    cumsum = atlas_json("op", "aten.cumsum.default")["overloads"][0]["op_sets"]
    assert (cumsum["xnnpack"]["outcome"], cumsum["vulkan"]["outcome"]) == ("falls-back", "not-run")
    lstm = atlas_json("api", "nn.LSTM")["calls"][0]["op_sets"]["coreml"]
    assert lstm["front_ends"] == {"traced": "converts", "exported": "raises"}
    assert "torch.jit.trace" in lstm["script"]


@pytest.mark.pinned
def test_a_function_that_is_just_an_operator_fails_where_a_real_call_of_that_does(catalog):
    # The portable kernels refuse negative padding, which real models use to crop.
    key = subject_of(catalog, "F.pad").observed_key("executorch-portable")
    assert label_of(MARKS[key]) == "fails for some arguments"
