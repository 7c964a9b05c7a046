"""A runtime may rely on what an operator takes for granted, so no recorded call may break it."""

import pytest
import torch

from torch_atlas.calls.extract.python.running import inputs_of, model_of
from torch_atlas.features.python_api.index import CALLS
from torch_atlas.features.runtimes.parts import CASES, RUNS
from torch_atlas.features.runtimes.records import EXPORTED, cast_to
from torch_atlas.store.recorded import all_recordings

pytestmark = pytest.mark.pinned


@pytest.fixture(scope="module")
def calls():
    records = (*all_recordings(CALLS), *all_recordings(CASES))
    return list(
        {call.id: call for each in records for choice in each.targets.values() for call in choice.calls}.values()
    )


def inputs_named(calls, *names):
    chosen = (call for call in calls if not set(names).isdisjoint(call.inputs))
    return [each for call in chosen for name, each in zip(call.inputs, inputs_of(call), strict=True) if name in names]


def test_a_sequence_that_is_searched_is_sorted(calls):
    sequences = inputs_named(calls, "sorted_sequence", "boundaries")
    assert len(sequences) > 10 and all((each.diff() >= 0).all() for each in sequences)


def test_the_indices_of_a_pooling_lie_in_their_windows(calls):
    found = inputs_named(
        (each for each in calls if each.target.startswith("aten.max_pool2d_with_indices_b")), "indices"
    )
    # The windows are 2 by 2, on a plane of 6 by 6.
    windows = torch.arange(9).view(3, 3)
    assert found and all((each // 12 * 3 + each % 6 // 2 == windows).all() for each in found)


def test_no_call_that_we_put_into_integers_overflows(calls):
    cast = [call for call in calls if cast_to(call) == "int64" and call.target.startswith(("aten.pow.", "aten.prod."))]
    exact = (model_of(call)(*(each.double() for each in inputs_of(call))) for call in cast)
    assert len(cast) > 3 and all(each.abs().max() < 2**31 for each in exact)


def test_an_input_whose_values_are_not_read_is_no_failure_of_the_operator(facts):
    # OpenVINO drops such an input of an exported program. With x.relu() beside it, a plain script converts new_ones.
    [call, *_] = facts.get(CASES).calls_of("aten.new_ones.default")
    assert facts.get(RUNS, "openvino").observations[EXPORTED][call.id].outcome == "matches"
