"""The test of the shape: a probe is one small module, and gets the rest from ``observe`` and the store."""

import importlib
import sys

import pytest

from support.facts import live_facts
from torch_atlas.calls.call import Call
from torch_atlas.core.project import Project
from torch_atlas.observe.observation import Observation
from torch_atlas.store.cache import Cache
from torch_atlas.store.live import LiveFacts
from torch_atlas.store.store import Store

pytestmark = pytest.mark.slow

PROBE = '''
"""Does a call run on the meta device?"""

from torch_atlas.observe.observation import Observation
from torch_atlas.observe.parts import probe_part
from torch_atlas.observe.report import Results

CALLS = []


def calls(parts, only):
    return ((call.expression, call) for call in CALLS)


def on_meta(call):
    from torch_atlas.calls.extract.python.running import inputs_of, model_of

    model_of(call)(*(each.to("meta") for each in inputs_of(call)))
    return Observation("runs")


def extract(request):
    from torch_atlas.observe.extract.notebook import observe_calls

    return observe_calls(request, on_meta, Results, Observation)


META = probe_part("meta", Results, "meta_probe:extract", calls)
'''


@pytest.fixture
def probe(tmp_path, monkeypatch):
    (tmp_path / "meta_probe.py").write_text(PROBE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    yield importlib.import_module("meta_probe")
    del sys.modules["meta_probe"]


def test_a_probe_of_under_40_lines_gets_batching_isolation_caching_and_a_report(probe, tmp_path):
    log = tmp_path / "log"

    def call(target, expression):
        logging = f"import os\nwith open({str(log)!r}, 'a') as log: print({target!r}, os.getpid(), file=log)"
        return Call(target, expression=expression, inputs={"x": "torch.ones(2)"}, preamble=logging)

    def observe(*calls):
        log.write_text("")
        probe.CALLS[:] = calls
        facts = LiveFacts((*live_facts().parts, probe.META), Project(), Store(Cache(tmp_path / "cache")))
        return facts.get(probe.META), [line.split() for line in log.read_text().splitlines()]

    assert len(PROBE.strip().splitlines()) < 40
    many = [call(f"add{number}", f"x + {number}") for number in range(20)]
    twin, item, crash = call("twin", "x + 0"), call("item", "x[0].item()"), call("crash", "os.abort()")
    survey, ran = observe(*many, twin, item, crash)
    outcomes = [survey.find("meta", each, Observation).outcome for each in (*many, twin, item, crash)]
    assert outcomes == [*["runs"] * 21, "raises", "crashes"]
    assert "meta tensors" in survey.find("meta", item, Observation).message
    # Calls share a process, and those that are one program share a run.
    assert len({process for target, process in ran if target.startswith("add")}) < len(many) / 2
    assert "twin" not in dict(ran)
    [report] = survey.reports
    assert (report.environment.torch, report.environment.device) == (live_facts().build.version, "cpu")

    assert observe(*many, twin, item, crash) == (survey, [])
    later, ran = observe(*many, crash, new := call("new", "x.relu()"))
    assert [target for target, _ in ran] == ["new"]
    assert [later.find("meta", each, Observation).outcome for each in (many[0], crash, new)] == [
        "runs",
        "crashes",
        "runs",
    ]


def test_a_run_that_is_stopped_goes_on_where_it_was(probe, tmp_path):
    class StoppedError(Exception):
        pass

    def stop_half_way(step):
        if step.what == "observing meta" and step.done >= 2:
            raise StoppedError

    def observe(progress=None):
        store = Store(Cache(tmp_path / "cache"), progress)
        return LiveFacts((*live_facts().parts, probe.META), Project(), store).get(probe.META)

    # The last call ends only in the second run, and every call leaves a mark each time that it is made.
    marking = "import pathlib, time\nwith open({!r}, 'a') as log: log.write('x')"
    gate, marks = tmp_path / "gate", [tmp_path / name for name in "abc"]
    waiting = f"\nwhile not pathlib.Path({str(gate)!r}).exists(): time.sleep(0.05)"
    for mark in marks:
        preamble = marking.format(str(mark)) + waiting * (mark is marks[-1])
        probe.CALLS.append(Call(mark.name, expression=repr(mark.name), preamble=preamble))
    with pytest.raises(StoppedError):
        observe(stop_half_way)
    gate.touch()
    assert [each.outcome for each in observe().observations["meta"].values()] == ["runs"] * 3
    assert [mark.read_text() for mark in marks[:2]] == ["x", "x"]
