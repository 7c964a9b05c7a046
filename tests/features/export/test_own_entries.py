"""A user's table costs only the entries that they wrote."""

import uuid

import pytest
from msgspec.structs import replace

from support import made_up
from support.facts import live_facts
from torch_atlas.calls.call import Call
from torch_atlas.core.project import Project
from torch_atlas.features.export.parts import TRACES
from torch_atlas.features.export.tables import DecompositionTable
from torch_atlas.features.export.traces import ENTRY, EntryTrace, OverloadChoice, Traces

pytestmark = pytest.mark.slow

MODULE = """
import functools, types, torch, torch._inductor.decomposition
aten = torch.ops.aten
pool = torch._decomp.decomposition_table
KEPT = dict(torch.export.default_decompositions().items()) | {aten.unfold.default: pool[aten.unfold.default]}
CHANGED = KEPT | {
    aten.tanh.default: lambda x: torch.sigmoid(x * 2) * 2 + -1,
    # PyTorch's functions, but not what any of its tables does for these keys.
    aten.mish.default: pool[aten.silu.default],
    aten.square.default: functools.partial(KEPT[aten.square.default].func, kernel=aten.positive.default),
    # It keeps the name and the source of the entry that it wraps.
    aten.silu.default: functools.wraps(pool[aten.silu.default])(lambda x: x.relu()),
    aten.fill.Scalar: types.FunctionType(
        KEPT[aten.fill.Scalar].__code__, {"torch": types.SimpleNamespace(full_like=lambda x, value: x.neg())}
    ),
}
"""
# It changes PyTorch's tables as it is imported.
MEDDLING = """
import torch, torch._inductor.decomposition as inductor
aten = torch.ops.aten
pool = torch._decomp.decomposition_table
TABLE = {aten.silu.default: pool[aten.silu.default], aten.mish.default: pool[aten.tanh.default]}
pool[aten.silu.default] = pool[aten.mish.default] = pool[aten.tanh.default]
inductor.register_decomposition([aten.cos.default])(lambda x: x.sin())
"""


def traces_of(folder, table, module=MODULE):
    """Also gives how many overloads were traced for them."""
    (folder / "mine.py").write_text(f"{module}# No earlier run has this in the cache: {uuid.uuid4()}")
    steps = []
    facts = live_facts(
        Project(path=(str(folder),)).with_settings(tables={"mine": f"mine:{table}"}), progress=steps.append
    )
    return facts.get(TRACES), max((step.total for step in steps if step.what == "tracing decompositions"), default=0)


def test_a_table_of_pytorchs_entries_traces_nothing(full_facts, tmp_path):
    traces, traced = traces_of(tmp_path, "KEPT")
    assert traced == 0
    assert traces.operator_sets("mine", "aten.silu.default")[0] == ("aten.mul.Tensor", "aten.sigmoid.default")
    assert traces.operator_sets("mine", "aten.unfold.default")[0] == ("aten.as_strided.default",)
    assert traces.operator_sets("mine", "aten.square.default")[0] == ("aten.pow.Tensor_Scalar",)


def test_each_entry_that_differs_is_traced_and_no_other(full_facts, tmp_path):
    traces, traced = traces_of(tmp_path, "CHANGED")
    assert traced == 5
    assert {
        name: traces.operator_sets("mine", f"aten.{name}.default")[0] for name in ("tanh", "mish", "square", "silu")
    } == {
        "tanh": ("aten.add.Tensor", "aten.mul.Tensor", "aten.sigmoid.default"),
        "mish": ("aten.mul.Tensor", "aten.sigmoid.default"),
        "square": (),
        "silu": ("aten.relu.default",),
    }
    assert traces.operator_sets("mine", "aten.fill.Scalar")[0] == ("aten.neg.default",)
    assert traces.operator_sets("export", "aten.silu.default")[0] == ("aten.mul.Tensor", "aten.sigmoid.default")


def test_an_entry_that_the_user_put_into_one_of_pytorchs_tables_is_their_own(full_facts, tmp_path):
    traces, _ = traces_of(tmp_path, "TABLE", MEDDLING)
    for table, name in (("decomp", "silu"), ("decomp", "mish"), ("mine", "mish")):
        assert traces.operator_sets(table, f"aten.{name}.default")[0] == ("prims.tanh.default",)
    assert traces.operator_sets("mine", "aten.silu.default")[0] == ("aten.mul.Tensor", "aten.sigmoid.default")
    assert traces.operator_sets("inductor", "aten.cos.default")[0] == ("aten.sin.default",)


def test_an_entry_that_was_not_observed_does_not_take_the_trace_of_the_one_that_it_replaced(facts):
    name, torchs = "aten.silu.default", facts.get(TRACES, only=["aten.silu.default"])
    lost = Traces({name: OverloadChoice(reason="Preparing it crashes.")})
    assert torchs.entry("decomp", name).comparison.matched
    traces = torchs.for_tables([DecompositionTable("decomp", own=(name,))]).merged(lost)
    assert traces.entry("decomp", name) == EntryTrace("not-run", "Preparing it crashes.")
    assert traces.expansion("decomp", name) is None
    assert traces.entry("export", name) == torchs.entry("export", name)


def test_an_entry_is_shown_on_the_users_examples_though_one_of_them_is_the_recorded_call(facts):
    name, torchs = "aten.silu.default", facts.get(TRACES, only=["aten.silu.default"])
    own, trace = Call(name, {"self": "f32[7, 7, 7]"}, origin="user"), EntryTrace("declines")
    theirs = replace(
        made_up.traces_of(ENTRY + "decomp", (own, trace)),
        targets={name: OverloadChoice((own, torchs.calls_of(name)[0]))},
    )
    assert torchs.merged(theirs).entry("decomp", name) == trace
