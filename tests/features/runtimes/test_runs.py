"""The recorded results, against the runtimes themselves."""

import json
import random

import pytest

from support.commands import ROOT, python, runtime_python
from torch_atlas.calls.call import labels_of
from torch_atlas.core.catalog import Catalog
from torch_atlas.features.operators.index import all_overloads
from torch_atlas.features.python_api.index import CALLS
from torch_atlas.features.runtimes.subjects import of_name, of_overload

pytestmark = pytest.mark.pinned

#: The registry and a few calls, observed afresh. Then some scripts of the pages, with a socket that refuses.
LIVE = """
import json, socket, sys
from support.facts import live_facts
from torch_atlas.features.runtimes.parts import DECLARED
from torch_atlas.features.runtimes.parts import RUNS
runtime, names, scripts = json.load(sys.stdin)
recorded, fresh = live_facts(), live_facts(fresh=RUNS.name).get(RUNS, runtime, names).observations["run"]
assert len(fresh) >= len(names)
assert fresh == {key: recorded.get(RUNS, runtime).observations["run"][key] for key in fresh}, fresh
assert live_facts(fresh=DECLARED.name).get(DECLARED, runtime) == recorded.get(DECLARED, runtime)
socket.socket.connect = lambda *_: sys.exit("It used the network.")
outcomes, sys.argv[1:] = [], [runtime]
for each in scripts:
    try:
        exec(each, {"__name__": "__main__"})
        outcomes.append("matches")
    except Exception as error:
        outcomes.append("differs" if "not close" in str(error) else "raises")
print(json.dumps(outcomes))
"""


@pytest.fixture(scope="module")
def catalog(facts):
    return Catalog(facts, whole_site=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("runtime", "outcomes"), [("onnx", ["matches", "differs"]), ("executorch-portable", ["raises"] * 2)]
)
def test_a_sample_and_its_scripts_give_what_was_recorded(catalog, tmp_path, runtime, outcomes):
    ran = [
        name
        for name, each in catalog.facts.get(CALLS).targets.items()
        if len(each.calls) == 1 and of_name(catalog, name).cases
    ]
    subject = of_name(catalog, "torch.scatter_reduce")
    first, *others = subject.results(runtime)
    pairs = [first, next(pair for pair in others if "reduce='mean'" in labels_of(pair[0].call.differs))]
    scripts = [subject.script(case).code for case, _ in pairs]
    order = json.dumps([runtime, [*random.Random(0).sample(ran, 5), "aten.addmm.default"], scripts])
    env = {"PYTHONPATH": str(ROOT / "tests")}
    printed = python("-c", LIVE, executable=runtime_python(runtime), input=order, env=env, cwd=tmp_path).stdout
    assert json.loads(printed.splitlines()[-1]) == [result.outcome for _, result in pairs] == outcomes


@pytest.mark.parametrize("runtime", ["onnx", "executorch-portable", "xnnpack", "openvino"])
def test_most_of_core_aten_and_of_python_was_tried(catalog, runtime):
    core = [of_overload(catalog, name) for name, each in all_overloads(catalog).items() if each.core]
    names = [of_name(catalog, name) for name, each in catalog.facts.get(CALLS).targets.items() if each.calls]
    for subjects, share in ((core, 0.9), (names, 0.8)):
        assert sum(each.observed_key(runtime) != "?" for each in subjects) >= share * len(subjects)


@pytest.mark.parametrize(
    ("name", "runtime", "outcome", "detail"),
    [
        ("torch.bitwise_left_shift", "executorch-portable", "raises", "not in Core ATen"),
        ("torch.cumsum", "xnnpack", "falls-back", "aten.cumsum"),
        ("torch.nn.functional.linear", "xnnpack", "matches", ""),
        ("torch.nn.Linear", "coreml", "converts", ""),
        ("torch.nn.Linear", "openvino", "matches", ""),
        ("torch.rand_like", "onnx", "runs", ""),
    ],
)
def test_known_results(catalog, name, runtime, outcome, detail):
    _, result = of_name(catalog, name).results(runtime)[0]
    assert (result.outcome, detail in result.message) == (outcome, True)
