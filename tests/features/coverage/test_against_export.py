"""The engine reuses results and exports in batches. Here overloads go through export with neither shortcut."""

import json
import random

import pytest
import torch

from support.commands import atlas
from support.real_export import left_by_exports, one_call, operators_in, table_without
from support.sampling import drawn
from torch_atlas.features.export.parts import TRACES

pytestmark = pytest.mark.slow

BACKEND = """
import torch
aten = torch.ops.aten
OWN = {
    aten.tanh.default: lambda x: torch.sigmoid(x * 2) * 2 - 1,
    aten.relu.default: lambda x: torch.maximum(x, torch.zeros_like(x)),
    aten.rsqrt.default: lambda x: x.sqrt().reciprocal(),
    aten.silu.default: lambda x: x / (1 + torch.exp(-x)),
    aten.square.default: lambda x: x * x,
}
TABLE = dict(torch.export.default_decompositions().items()) | OWN
"""
# Many decompositions pass through these.
CROSSROADS = ["aten.t.default", "aten.matmul.default", "aten.sum.default", "aten.mul.Tensor", "aten.view.default"]
BATCH = 100


@pytest.fixture(scope="module")
def backend(full_facts, tmp_path_factory):
    folder = tmp_path_factory.mktemp("backend")
    names = sorted(name for name in full_facts.get(TRACES).targets if name.startswith("aten."))
    (folder / "ops.txt").write_text("\n".join(random.Random(0).sample(names, 55) + CROSSROADS))
    (folder / "crossroads.py").write_text(BACKEND)
    exec(BACKEND, scope := {})

    def coverage(table):
        found = json.loads(atlas("coverage", "ops.txt", "--table", f"crossroads:{table}", "--json", cwd=folder).stdout)
        traces = full_facts.get(TRACES)
        static = [name for name in names if not any(each.dynamic for each in traces.calls_of(name))]
        calls = [(name, found["exports"][name]["inputs"]) for name in static if name in found["exports"]]
        return found, calls, table_without(found["native"], scope[table])

    return coverage


def disagreements(found, calls, table):
    for start in range(0, len(calls), BATCH):
        batch = calls[start : start + BATCH]
        for (name, inputs), left in zip(batch, left_by_exports(batch, table), strict=True):
            status = "native" if name in found["native"] else "missing" if {*left} - {*found["native"]} else "reachable"
            if left != tuple(found["exports"][name]["operators"]) or name not in found[status]:
                yield name, inputs, left


def test_an_overload_fares_as_in_plain_export(backend):
    found, calls, table = backend("TABLE")
    assert len(calls) > 2400
    assert list(disagreements(found, drawn(calls, 500), table)) == []
    for name, inputs in drawn(calls, 5, 15):
        program = torch.export.export(*one_call(name, inputs), strict=False).run_decompositions(dict(table))
        assert list(operators_in(program)) == found["exports"][name]["operators"], name


def test_so_does_an_overload_that_a_table_of_few_entries_leaves_otherwise(backend, full_facts):
    found, calls, table = backend("OWN")
    traces = full_facts.get(TRACES)
    calls = [(name, inputs) for name, inputs in calls if traces.exports(name)[0].observation.applied]
    assert len(calls) > 700
    assert list(disagreements(found, drawn(calls, 200), table)) == []
