import ast
import copy
import math
import re
import warnings

import pytest
import torch

from torch_atlas.calls.call import Change, labels_of
from torch_atlas.core.project import BUILTIN_BACKENDS
from torch_atlas.document.marks import label_of
from torch_atlas.document.plain import plain
from torch_atlas.features.quantization.fx.outcomes import detail_text, outcome_mark
from torch_atlas.features.quantization.fx.parts import PROBES
from torch_atlas.features.quantization.patterns.records import MODES

pytestmark = pytest.mark.pinned


@pytest.fixture(scope="module")
def call(facts):
    return lambda pattern, mode="static", backend="x86": facts.get(PROBES, backend).results[pattern][mode]


def test_a_bag_that_should_average_is_summed(call):
    found = call("torch.nn.EmbeddingBag", "weight-only")
    # The sum of 8 rows is off their mean by 7 times that mean.
    assert found.error_db == pytest.approx(20 * math.log10(1 / 7), abs=0.1)
    assert (label_of(outcome_mark(found)), found.limit) == ("wrong output", "")
    assert re.search(r'A fault .* Works with mode="sum"', plain(detail_text(found)))


def test_every_functional_convolution_raises_until_all_is_spelled_out(facts):
    patterns = facts.get(PROBES, "x86").results
    names = [name for name in patterns if name.startswith("torch.nn.functional.conv") and "+" not in name]
    assert len(names) == 6
    for name in names:
        assert patterns[name]["static"].works
        seen = patterns[name]["bare"]
        with_stride, spelled_out = seen.retries
        assert (seen.outcome, seen.differs) == ("raises", ())
        assert (with_stride.outcome, with_stride.differs) == ("raises", (Change("value", "stride", "1"),))
        assert spelled_out.works


@pytest.mark.parametrize(
    ("name", "low", "high"), [("Sigmoid", 0, 255 / 256), ("Hardsigmoid", 0, 255 / 256), ("Tanh", -1, 127 / 128)]
)
def test_a_fixed_range_is_a_limit_and_no_fault(call, name, low, high):
    torch.manual_seed(0)
    layer, x = getattr(torch.nn, name)(), torch.randn(2, 8, 8, 8)
    clipped = 20 * torch.log10(layer(x).norm() / (layer(x) - layer(x.clamp(low, high))).norm())
    found = call(f"torch.nn.{name}")
    assert found.error_db == pytest.approx(clipped.item(), abs=0.3)
    assert (label_of(outcome_mark(found)), found.fault, found.wrong) == ("lossy", "", False)
    assert re.search(r"fixed range.* Works with x = torch\.rand\(", plain(detail_text(found)))


def test_a_range_shared_with_the_input_is_a_limit_of_calibration(call):
    assert "calibration" in call("torch.mean", "bare").limit


def test_a_setup_that_works_is_given_where_no_argument_helps(call):
    found = call("torch.nn.ConvTranspose2d", backend="onednn")
    assert re.search(r"Per channel weight observer .* Works with a qconfig made for", plain(detail_text(found)))
    found = call("(torch.nn.Conv2d,*)+torch.add", backend="onednn")
    assert (found.outcome, found.retries[-1].outcome) == ("quantized", "fused")
    assert "backend_config passed" in labels_of(found.retries[-1].differs)


def test_each_mode_has_its_own_outcome(call):
    assert call("torch.nn.LSTM").outcome == "float"
    assert call("torch.nn.LSTM", "dynamic").outcome == "quantized"
    pair = "torch.nn.ConvTranspose2d+torch.nn.BatchNorm2d"
    assert [call(pair, mode).outcome for mode in ("static", "qat")] == ["fused", "raises"]


def runs(tree, arguments):
    try:
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            exec(f"import operator, torch\n{ast.unparse(tree)}\nmodel({arguments})", {"__name__": "model"})
    except Exception:
        return False
    return True


def beyond_the_defaults(code, arguments):
    """Found with no list of ours: whatever the float model runs without, and any input but randn that it can spare."""
    tree = ast.parse(code)
    assert runs(tree, arguments)
    [model] = (each for each in tree.body if isinstance(each, ast.ClassDef))
    for node in ast.walk(model):
        if isinstance(node, ast.Expr) and "super" not in (statement := ast.unparse(node)):
            yield statement.removeprefix("self.")
        elif isinstance(node, ast.Call) and not re.match(r"torch\.(randn|nn\.Parameter)\(", ast.unparse(node)):
            whole = copy.copy(node)
            for field in ("keywords", "args"):
                while kept := getattr(node, field):
                    setattr(node, field, kept[:-1])
                    if not runs(tree, arguments):
                        break
                    # A second input, such as a cell's state, is no setting.
                    if not isinstance(kept[-1], ast.Name):
                        yield ast.unparse(kept[-1])
            node.keywords, node.args = whole.keywords, whole.args
    for node in tree.body:
        if re.match(r"x\d* = (?!torch\.randn\()", line := ast.unparse(node)):
            usual = ast.parse(code.replace(line, re.sub(r"= .*\(([^()]*)\)+$", r"= torch.randn(\1)", line)))
            if runs(usual, arguments):
                yield line


@pytest.mark.slow
def test_no_probe_departs_from_the_defaults_without_saying_so(facts):
    found = {}
    for probes in (facts.get(PROBES, name) for name in BUILTIN_BACKENDS):
        for pattern, each in probes.results.items():
            for probe, seen in ((name, seen) for name in each for seen in each[name].forms if seen.script):
                script, said = probes.script(seen), plain(detail_text(seen)).replace('"', "'")
                model = re.search(r"^class Model.*?(?=\n\n(mapping|activation) =)", script, re.DOTALL | re.MULTILINE)[0]
                if model not in found:
                    found[model] = list(beyond_the_defaults(model, re.search(r"expected = model\((.*)\)", script)[1]))
                assert [each for each in found[model] if each not in said] == [], script
                assert ("Identity" in model) == ("Identity" in pattern + said), script
                if probe in MODES:
                    of_this_call = re.split("Works with|Fuses with|Also raises with", said)[0]
                    assert ("backend_config=" in script) == ("backend_config passed" in of_this_call), script
                    assert ("tq.QConfig(" in script) == ("a qconfig made" in of_this_call), script
    stated = {each for departures in found.values() for each in departures}
    assert stated >= {"mode='sum'", "stride=1", "self.bias", "x = torch.rand(2, 8, 8, 8)"}
