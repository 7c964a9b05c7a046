"""The expected verdicts are those of really running each model, as ``test_trying`` does."""

import pytest

from support.commands import ROOT, atlas, atlas_json, refusal
from torch_atlas.calls.architectures import real_architectures
from torch_atlas.core.catalog import Catalog
from torch_atlas.features.models.scoring import brought_by, scores
from torch_atlas.features.models.shipped import known_architectures
from torch_atlas.features.runtimes.parts import CASES
from torch_atlas.features.runtimes.records import RUNTIMES

pytestmark = pytest.mark.pinned

HERE = {"cwd": ROOT / "tests/support"}
EXPECTED = {
    "named": {"onnx": "works", "xnnpack": "works", "coreml": "works", "openvino": "works", "mps": "unknown"},
    "numbered": {"onnx": "works", "xnnpack": "fails", "executorch-portable": "works"},
    "scatter": {"onnx": "fails"},
    "in_place": {"onnx": "works", "executorch-portable": "works"},
    "cast": {"executorch-portable": "works", "xnnpack": "works"},
    "cube": {"xnnpack": "works"},
    "running_maximum": {"onnx": "fails", "xnnpack": "fails"},
    "coarse": {"onnx": "fails"},
    "spectrum": {"executorch-portable": "fails"},
    "double": {"executorch-portable": "unknown"},
    "with_fake": {"onnx": "unknown", "inductor": "works"},
    "weightless": {"onnx": "works"},
}


@pytest.fixture(scope="module")
def foreseen():
    found = atlas_json("model", *(f"troubled:{each}" for each in EXPECTED), **HERE)["models"]
    return {target.partition(":")[2]: each["op_sets"] for target, each in found.items()}


@pytest.mark.slow
@pytest.mark.parametrize("name", EXPECTED)
def test_an_alarm_needs_a_failed_call_like_this_one(foreseen, name):
    assert list(foreseen[name]) == list(RUNTIMES)
    assert {runtime: foreseen[name][runtime]["verdict"] for runtime in EXPECTED[name]} == EXPECTED[name]
    assert not any(each["ran"] for each in foreseen[name].values())


@pytest.mark.slow
def test_foresight_names_the_call_and_what_a_delegate_leaves(foreseen):
    [failure] = foreseen["scatter"]["onnx"]["fails"]
    assert ("reduce='mean'" in failure["call"], failure["outcome"]) == (True, "differs")
    assert foreseen["cube"]["xnnpack"]["portable"] == ["aten.mean.dim", "aten.pow.Tensor_Scalar"]
    assert foreseen["running_maximum"]["vulkan"]["portable"] == []
    assert foreseen["with_fake"]["onnx"]["missing"] == ["troubled.twice.default"]
    assert foreseen["double"]["executorch-portable"]["untried"] == ["aten.abs.default(float64)"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "runtime", "status", "said"),
    [
        ("cube", "xnnpack", 0, ""),
        ("scatter", "onnx", 1, ""),
        ("with_fake", "onnx", 1, ""),
        ("double", "executorch-portable", 0, "does not settle all of troubled:double: executorch-portable: unknown"),
    ],
)
def test_a_check_passes_what_falls_back_and_never_passes_the_unknown_in_silence(name, runtime, status, said):
    done = atlas("model", f"troubled:{name}", "--op-set", runtime, "--check", status=status, **HERE)
    assert done.stdout.startswith(f"- {runtime}: ") and "only foreseen" in done.stdout
    assert said in done.stderr and bool(said) == ("does not settle" in done.stderr)


@pytest.mark.slow
def test_the_verdicts_come_first_and_the_operators_on_request():
    short, long = (atlas("model", "troubled:named", *more, **HERE).stdout for more in ((), ("--operators",)))
    assert short.startswith("- onnx: foreseen to work") and len(short.splitlines()) <= 24
    assert long.startswith(short) and "aten.convolution.default" in long.removeprefix(short)


def test_a_run_that_cannot_be_had_is_refused():
    assert "pip install onnxscript" in refusal("model", "troubled:named", "--op-set", "onnx", "--run", **HERE)


@pytest.mark.parametrize(("runtime", "least"), [("onnx", 100), ("xnnpack", 40), ("openvino", 40), ("coreml", 40)])
def test_foresight_is_right_about_architectures_that_it_has_not_seen(facts, runtime, least):
    scored = scores(Catalog(facts), runtime)
    working = [each for each in scored if not each.run.fails]
    assert len(scored) >= least
    assert sum(each.is_false_alarm for each in working) <= 0.05 * len(working)
    assert [each.name for each in scored if each.is_missed and each.run.is_explained] == []
    # Saying "unknown" of everything would pass the rest.
    assert sum(each.forecast.verdict == "works" for each in working) >= 0.6 * len(working)


def test_the_calls_that_only_the_scored_architectures_make_are_left_out(facts):
    known, cases = real_architectures(), facts.get(CASES)
    calls = [(target, each.calls) for target, each in cases.targets.items()]
    users = [known.architectures[place].name for place in known.of("aten.histc.default").users]
    histc, linear = (cases.calls_of(f"aten.{name}.default")[0].id for name in ("histc", "linear"))
    assert {histc, linear}.intersection(brought_by(users, calls)) == {histc}
    assert histc not in set(brought_by(users[:1], calls))


def test_each_architecture_that_was_read_has_its_calls(facts):
    known = known_architectures(Catalog(facts))
    assert list(known) == [each.name for each in real_architectures().architectures]
    assert [name for name, each in known.items() if not (each.steps or each.refusal)] == []
