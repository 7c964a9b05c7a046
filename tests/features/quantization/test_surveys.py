"""FX's and PT2E's records as surveys: their calls, their merging, and what a second run skips."""

import msgspec
import pytest
from msgspec.structs import replace

from torch_atlas.calls.extract.patterns.models import calls_holding
from torch_atlas.calls.patterns import Pattern, seeded_model
from torch_atlas.core.environment import Environment
from torch_atlas.core.foreign_code import NOT_OURS
from torch_atlas.core.project import Project
from torch_atlas.document.marks import label_of
from torch_atlas.document.plain import plain
from torch_atlas.features.quantization.fx.parts import PROBES
from torch_atlas.features.quantization.pt2e.outcomes import mark_of, where_probed
from torch_atlas.features.quantization.pt2e.parts import QUANTIZERS
from torch_atlas.features.quantization.pt2e.scripts import script
from torch_atlas.observe.report import Report
from torch_atlas.store.child import run_once
from torch_atlas.store.recorded import all_recordings

pytestmark = pytest.mark.pinned

LINEAR, RELU = "torch.nn.Linear", "torch.nn.ReLU"
FOREIGN = "print('foreign')"
NORM_THEN_RELU = """\
class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.batchnorm2d = torch.nn.BatchNorm2d(8)
        self.batchnorm2d.running_var.fill_(0.25)
        self.relu = torch.nn.ReLU()

    def forward(self, x):
        return self.relu(self.batchnorm2d(x))


torch.manual_seed(0)
model = Model().eval()
x = torch.randn(2, 8, 8, 8)"""


def test_a_model_makes_its_layers_and_then_its_inputs():
    [call] = calls_holding(Pattern(RELU, (Pattern("torch.nn.BatchNorm2d"),)), "a name", bare=True)
    assert seeded_model(call) == NORM_THEN_RELU
    assert [(each.kind, each.label) for each in call.differs] == [("code", "batchnorm2d.running_var.fill_(0.25)")]


def test_each_recorded_model_of_a_quantizer_is_the_call_that_we_write(facts):
    written = [each for each in facts.get(QUANTIZERS, "xnnpack").targets.values() if each.calls]
    assert len(written) > 100
    assert [each.call for each in written] == [calls_holding(each.pattern, each.pattern.name)[0] for each in written]


def test_surveys_of_other_patterns_merge_and_keep_their_scripts(facts):
    whole = facts.get(PROBES, "x86")

    def alone(name):
        used = {piece for first in whole.results[name].values() for seen in first.forms for piece in seen.script}
        return replace(whole.restricted([name]), code={key: code for key, code in whole.code.items() if key in used})

    both = alone(LINEAR).merged(alone(RELU))
    assert both.results == {name: whole.results[name] for name in (LINEAR, RELU)}
    for name, layer in ((LINEAR, "torch.nn.Linear(8, 8)"), (RELU, "torch.nn.ReLU(")):
        for seen in both.results[name].values():
            assert layer in both.script(seen) == whole.script(seen)


@pytest.mark.parametrize(
    ("errors", "label"),
    [
        ({True: 40, False: 10}, "int8 kernel, saturates without VNNI"),
        ({False: 10, True: 40}, "int8 kernel, saturates without VNNI"),
        ({True: 40, False: 39}, "int8 kernel"),
        ({False: 10}, "lossy"),
        ({True: 10}, "wrong output"),
    ],
)
def test_a_mark_tells_of_each_kind_of_cpu(facts, errors, label):
    recorded = facts.get(QUANTIZERS, "x86-inductor").restricted([LINEAR])
    key = recorded.calls_of(LINEAR)[0].id

    def report(vnni, error):
        cell = recorded.observations["static alone"][key]
        environment = Environment("2.13.0", cpu=f"CPU {vnni}", cpu_features={"vnni": vnni})
        return Report(
            environment, {"static alone": {key: replace(cell, lowered=replace(cell.lowered, error_db=error))}}
        )

    survey = replace(recorded, reports=tuple(report(*each) for each in errors.items()))
    assert label_of(mark_of(survey.patterns[LINEAR].cells["static"]["alone"])) == label
    assert all(f"CPU {vnni}" in plain(where_probed(survey).text) for vnni in errors)
    for vnni, error in errors.items():
        seen = survey.with_vnni() if vnni else survey.without_vnni()
        assert seen.observations["static alone"][key].lowered.error_db == error


@pytest.mark.slow
def test_a_known_result_is_kept_unless_its_script_has_changed(facts):
    recorded = facts.get(PROBES, "qnnpack").restricted([LINEAR])
    key, seen = recorded.calls_of(LINEAR)[0].id, recorded.results[LINEAR]
    earlier = {
        "static": {key: replace(seen["static"], message="Known.")},
        "dynamic": {key: replace(seen["dynamic"], message="Known.", script=("other lines",))},
    }
    known = msgspec.json.encode({"reports": [Report(observations=earlier)]}).decode()
    fresh = run_once(PROBES, replace(PROBES.request("qnnpack", Project()), only=(LINEAR,), known=known))
    assert [fresh.results[LINEAR][mode].message for mode in earlier] == ["Known.", ""]
    assert fresh.script(fresh.results[LINEAR]["static"]) == recorded.script(seen["static"])


def with_changed_model(survey, **changes):
    """Give its one pattern's model other text, and file what was observed under the id that follows from that."""
    [(name, choice)] = survey.targets.items()
    old, new = choice.calls[0], replace(choice.calls[0], **changes)
    data = msgspec.json.encode(replace(survey, targets={name: replace(choice, calls=(new,))}))
    return msgspec.json.decode(data.replace(old.id.encode(), new.id.encode()), type=type(survey))


@pytest.mark.parametrize(
    "changes",
    [
        {"expression": FOREIGN},
        {"members": {"linear": FOREIGN}},
        {"inputs": {"x": FOREIGN}},
        {"setup": (FOREIGN,)},
        {"context": FOREIGN},
    ],
)
def test_a_model_that_we_would_not_write_is_commented_out_and_its_result_stays(facts, changes):
    probes, quantizer = (
        part.checked(with_changed_model(facts.get(part, name).restricted([LINEAR]), **changes), all_recordings(part))
        for part, name in ((PROBES, "x86"), (QUANTIZERS, "xnnpack"))
    )
    seen = probes.results[LINEAR]["static"]
    assert seen.outcome == quantizer.patterns[LINEAR].cells["static"]["alone"].outcome == "quantized"
    for code in (probes.script(seen), script(quantizer, quantizer.patterns[LINEAR], "static", "alone")):
        assert {line[0] for line in code.splitlines() if FOREIGN in line} == {"#"}


def test_a_quantizers_recipe_and_neighbours_are_checked(facts):
    honest = facts.get(QUANTIZERS, "xnnpack").restricted([LINEAR])
    data = msgspec.json.encode(replace(honest, code=dict.fromkeys(honest.code, FOREIGN)))
    data = data.replace(b'"neighbours":[', f'"neighbours":["Linear({FOREIGN})",'.encode())
    found = QUANTIZERS.checked(msgspec.json.decode(data, type=QUANTIZERS.record), all_recordings(QUANTIZERS))
    assert f"\n# {FOREIGN}\n" in script(found, found.patterns[LINEAR], "static", "alone")
    assert found.patterns[LINEAR].cells["static"]["between"].message == NOT_OURS
