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
    [call] = calls_holding(Pattern(RELU, (Pattern("torch.nn.BatchNorm2d"),)), "a name")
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
    for name, layer in ((LINEAR, "torch.nn.Linear(8, 8)"), (RELU, "torch.nn.ReLU()")):
        for seen in both.results[name].values():
            assert layer in both.script(seen) == whole.script(seen)


def test_each_cpu_keeps_its_report_and_answers_for_its_own_saturation(facts):
    recorded = facts.get(QUANTIZERS, "x86-inductor").restricted([LINEAR])
    call, cell = recorded.calls_of(LINEAR)[0], recorded.results[LINEAR]["static alone"]
    spoiled = replace(cell, lowered=replace(cell.lowered, error_db=10.0))

    def with_report(vnni):
        environment = Environment("2.13.0", cpu="Another CPU", cpu_features={"vnni": vnni})
        later = replace(recorded, reports=(Report(environment, {"static alone": {call.id: spoiled}}),))
        return msgspec.json.decode(msgspec.json.encode(recorded.merged(later)), type=QUANTIZERS.record)

    for vnni, label in ((False, "int8 kernel"), (True, "wrong output")):
        both = with_report(vnni)
        assert [seen for _, seen in both.everywhere("static alone", call)] == [cell, spoiled]
        assert label_of(mark_of(both, both.patterns[LINEAR].cells["static"]["alone"])) == label
        said = plain(where_probed(both).text)
        assert recorded.environment.cpu in said and "Another CPU" in said and ("lacks VNNI" in said) != vnni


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
    for code in (probes.script(seen), script(quantizer, LINEAR, "static", "alone")):
        assert {line[0] for line in code.splitlines() if FOREIGN in line} == {"#"}


def test_a_quantizers_recipe_and_neighbours_are_checked(facts):
    honest = facts.get(QUANTIZERS, "xnnpack").restricted([LINEAR])
    data = msgspec.json.encode(replace(honest, code=dict.fromkeys(honest.code, FOREIGN)))
    data = data.replace(b'"neighbours":[', f'"neighbours":["Linear({FOREIGN})",'.encode())
    found = QUANTIZERS.checked(msgspec.json.decode(data, type=QUANTIZERS.record), all_recordings(QUANTIZERS))
    assert f"\n# {FOREIGN}\n" in script(found, LINEAR, "static", "alone")
    assert found.patterns[LINEAR].cells["static"]["between"].message == NOT_OURS
