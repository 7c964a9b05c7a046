from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from record import with_new_results
from torch_atlas.calls.call import Call, Choice
from torch_atlas.core.environment import Environment
from torch_atlas.core.part import Part
from torch_atlas.observe.observation import Observation
from torch_atlas.observe.report import Report, Results, merged
from torch_atlas.store.cache import Cache
from torch_atlas.store.formats import StoredPart, encoded_in_lines, envelope_format, packed
from torch_atlas.store.recorded import read_recorded

PART = Part("results", Results, "")
LAPTOP = Environment("2.13.0+cpu", cpu="A laptop's", cpu_features={"avx512_vnni": False})
SERVER = Environment("2.13.0+cu130", cpu="A server's")
RELU, GELU = Call("torch.relu", expression="torch.relu(x)"), Call("gelu", expression="gelu(x)")
RUNS, RAISES = Observation("runs"), Observation("raises", "RuntimeError: no kernel")


def survey(environment, results):
    report = Report(environment, {"run": {call.id: each for call, each in results}})
    return Results({call.target: Choice((call,)) for call, _ in results}, (report,))


def everywhere(results, call):
    seen = ((each.environment, each.observations["run"]) for each in results.reports)
    return [(environment, each[call.id]) for environment, each in seen if call.id in each]


def test_reports_of_two_environments_on_the_same_calls_are_merged_and_stored_and_neither_is_lost(tmp_path):
    both = survey(LAPTOP, [(RELU, RUNS), (GELU, RUNS)]).merged(survey(SERVER, [(RELU, RAISES), (GELU, RUNS)]))
    held = StoredPart(PART, "", both, LAPTOP)
    (cache := Cache(tmp_path)).store("0" * 32, held)
    (shipped := tmp_path / "shipped.json").write_bytes(encoded_in_lines(held))
    envelope_format(PART).write(snapshot := tmp_path / "snapshot.json", packed((PART,), [held]))
    for read in (
        cache.load("0" * 32, PART, "").record,
        read_recorded(shipped, PART).record,
        envelope_format(PART).read(snapshot).results,
    ):
        assert everywhere(read, RELU) == [(LAPTOP, RUNS), (SERVER, RAISES)]
        assert everywhere(read, GELU) == [(LAPTOP, RUNS), (SERVER, RUNS)]
        assert read.seen("run", "torch.relu", Observation) == [(RELU, RAISES)]


reports = st.builds(
    Report,
    st.sampled_from([LAPTOP, SERVER, replace(LAPTOP, cpu_features={"avx512_vnni": True})]),
    st.dictionaries(st.sampled_from("pq"), st.dictionaries(st.sampled_from("abc"), st.sampled_from([RUNS, RAISES]))),
)


def results_in(found):
    return {
        (repr(each.environment), probe, key): observation
        for each in found
        for probe, seen in each.observations.items()
        for key, observation in seen.items()
    }


@given(st.lists(reports, max_size=5), st.integers(0, 5))
def test_merging_keeps_each_environments_last_result_however_it_is_grouped(found, cut):
    assert results_in(whole := merged(found)) == results_in(found)
    assert len({repr(each.environment) for each in whole}) == len(whole)
    assert results_in(merged([*merged(found[:cut]), *merged(found[cut:])])) == results_in(whole)


def test_recording_on_another_machine_leaves_unchanged_results_with_the_one_that_made_them():
    other = replace(LAPTOP, cpu="Another")
    stored = survey(LAPTOP, [(RELU, RUNS), (GELU, RUNS)])
    kept = with_new_results(stored, survey(other, [(RELU, RUNS), (GELU, RAISES)]))
    assert everywhere(kept, RELU) == [(LAPTOP, RUNS)]
    assert everywhere(kept, GELU) == [(other, RAISES)]
