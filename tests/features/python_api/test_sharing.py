"""Calls share a result only if they are the same program with the same outputs."""

import pytest
import torch

from torch_atlas.calls.call import Call
from torch_atlas.calls.extract.python.running import inputs_of, model_of
from torch_atlas.features.python_api.extract.pipeline import read_graphs
from torch_atlas.features.runtimes.records import program_of
from torch_atlas.observe.extract.exporting import ExportJob, export_all
from torch_atlas.worker.isolation import run_isolated

F = "torch.nn.functional"
INPUTS = dict.fromkeys(("x", "y"), "torch.randn(1, 4, 4)")
PAIRS = [
    (f"{F}.adaptive_max_pool2d(x, 2)", f"{F}.adaptive_max_pool2d_with_indices(x, 2)"),
    (f"{F}.adaptive_max_pool1d(x, 2)", "torch.adaptive_max_pool1d(x, (2,))"),
    ("x.sort().values", "x.sort().indices"),
    ("x.split(2, 1)[0]", "x.split(2, 1)[1]"),
    ("x.remainder(y)", "x.__rmod__(y)"),
    ("x.conj()", "x.dim()"),
    (f"{F}.adaptive_max_pool2d(x, 2)", f"{F}.adaptive_max_pool2d_with_indices(x, 2)[0]"),
    ("x.remainder(y)", "torch.remainder(x, y)"),
]
CALLS = {text: Call("", expression=text, inputs=INPUTS) for pair in PAIRS for text in pair}


def digests(texts):
    def work(_, guard):
        return [each.results for each in export_all([ExportJob.of(CALLS[text]) for text in texts], read_graphs, guard)]

    return {text: graph for text, (graph,) in zip(texts, *run_isolated(work, [None], "exporting"), strict=True)}


@pytest.fixture(scope="module")
def graphs():
    torch.export.export(torch.nn.ReLU(), (torch.ones(1),))  # What this imports, each fork then has.
    return digests(list(CALLS))


def eager(text):
    return repr(model_of(CALLS[text])(*inputs_of(CALLS[text])))


@pytest.mark.parametrize(("one", "other"), PAIRS)
def test_two_calls_share_a_result_only_where_eager_mode_gives_the_same(graphs, one, other):
    keys = {program_of(CALLS[text], graphs[text]) for text in (one, other)}
    assert len(keys) == len({eager(one), eager(other)})


def test_a_graph_has_the_same_digest_alone_as_in_a_batch(graphs):
    assert digests(["x.__rmod__(y)"]).items() <= graphs.items()


def test_an_input_that_a_model_would_hold_makes_another_program():
    calls = [Call("", inputs=dict.fromkeys(("x", name), "torch.randn(4)")) for name in ("y", "other", "weight")]
    first, renamed, held = (program_of(call, "one graph") for call in calls)
    assert first == renamed != held
