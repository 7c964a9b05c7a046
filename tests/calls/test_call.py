import pytest
import torch
from msgspec.structs import replace

from torch_atlas.calls.call import Call, Change, Choice
from torch_atlas.calls.extract.choosing import SampleSource, typical_call
from torch_atlas.calls.scripts import python_for, script, self_contained

LINEAR = Call(
    "torch.nn.Linear",
    expression="self.layer(x)",
    inputs={"x": "torch.ones(4, 2)"},
    members={"layer": "torch.nn.Linear(2, 3)"},
)


@pytest.mark.parametrize(
    "change",
    [
        {"target": "torch.nn.LazyLinear"},
        {"expression": "self.layer(x)[0]"},
        {"inputs": {"x": "torch.ones(5, 2)"}},
        {"members": {"layer": "torch.nn.Linear(2, 4)"}},
        {"setup": ("self.layer.eval()",)},
        {"preamble": "import math"},
        {"context": "torch.no_grad()"},
        {"lazy": True},
        {"dynamic": True},
    ],
    ids=lambda change: next(iter(change)),
)
def test_another_program_has_another_id(change):
    assert replace(LINEAR, **change).id != LINEAR.id


def test_what_a_call_says_of_itself_is_no_part_of_its_id():
    described = replace(LINEAR, differs=(Change("removed", "bias"),), origin="written", arguments={"bias": "False"})
    assert described.id == described.plain.id == LINEAR.id
    assert Call("aten.sum.default", {"self": "f32[2]"}).id != Call("aten.sum.default", {"self": "f32[3]"}).id


def test_a_script_runs_by_itself():
    variables = {}
    exec(script(replace(LINEAR, context="torch.no_grad()"), ["result = model(*inputs)"]), variables)
    assert (variables["result"].shape, variables["result"].requires_grad) == ((4, 3), False)
    assert eval(self_contained(LINEAR), {"torch": torch}).shape == (4, 3)
    assert eval(python_for("aten.random.from"), {"torch": torch}) is getattr(torch.ops.aten.random, "from")


def test_a_users_examples_take_the_place_of_ours_and_other_calls_are_added():
    other, users = replace(LINEAR, lazy=True), replace(LINEAR, dynamic=True, origin="user")
    assert Choice((LINEAR,)).merged(Choice((other, LINEAR))).calls == (LINEAR, other)
    assert Choice((LINEAR,)).merged(Choice((users,))).calls == (users,)


class NearestToTen:
    def starts(self, accepted):
        return list(accepted)

    def improved(self, start):
        return abs(start)

    def oddness(self, improved, start):
        return (abs(improved - 10),)


def test_the_first_source_with_a_sample_gives_the_typical_call():
    def never_read():
        raise AssertionError("A later source was read.")
        yield

    nothing, samples = SampleSource([]), [50, -9, 2]
    assert typical_call(NearestToTen(), nothing, SampleSource(samples), SampleSource(never_read())) == 9
    assert typical_call(NearestToTen(), SampleSource(samples, is_deliberate=True), SampleSource([10])) == 50
    assert typical_call(NearestToTen(), nothing, SampleSource([], is_deliberate=True)) is None
