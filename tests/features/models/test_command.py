import functools
from collections import Counter

import pytest
import torch

from support import zoo
from support.commands import ROOT, atlas, atlas_json, refusal
from support.real_export import name_of, operator_nodes, operators_in, table_without
from torch_atlas.core import limits

pytestmark = pytest.mark.slow

IN_ZOO = {"cwd": ROOT / "tests/support"}
KINDS = ("cnn", "decoder", "lstm")
KEPT = ["aten.linear.default", "aten.max_pool2d.default", "aten.scaled_dot_product_attention.default"]
MODELS = """
import torch
from torch import nn

class Lines(nn.Module):
    def forward(self, x):
        x = x.erf()
        return x.half().sigmoid()

class Windows(nn.Module):
    def forward(self, x):
        return torch.nn.functional.silu(x.unfold(0, 2, 1)).relu_()

class Branches(nn.Module):
    def forward(self, x):
        return x if x.sum() > 0 else -x

class Endless(nn.Module):
    def forward(self, x):
        while True:
            pass

class Frozen(nn.Module):
    def forward(self, x):
        with torch.no_grad():
            y = x.erf() * torch.nn.functional.silu(x)
        return y * x

def frozen():
    return torch.export.export(Frozen(), (torch.randn(4),))

def half():
    return torch.export.export(nn.SiLU(), (torch.randn(4).half(),))

def fatal():
    __import__('os').abort()

def having(module):
    return lambda: (module, (torch.randn(4),))

tanh = having(nn.Sequential(nn.SiLU(), nn.SiLU(), nn.Tanh()))
both = having(nn.Sequential(nn.Tanh(), nn.ELU(), nn.ELU(), nn.ELU()))
fine, lines, branches, endless = map(having, (nn.SiLU(), Lines(), Branches(), Endless()))

def windows():
    return torch.export.export(Windows(), (torch.randn(4),))
"""


@functools.cache
def program_of(kind):
    return torch.export.export(*getattr(zoo, kind)(), strict=False)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "models.py").write_text(MODELS)
    (tmp_path / "ops.csv").write_text("op,dtypes\nsigmoid,float32\nmul,\n_to_copy,\nas_strided,\nrelu.default,\n")
    return tmp_path


def test_models_give_what_plain_export_gives_with_the_same_table(tmp_path, new_interpreters):
    (ops := tmp_path / "ops.txt").write_text("\n".join([*KEPT, "aten.relu.default"]))
    targets = [f"zoo:{kind}" for kind in (*KINDS, "wrapped")]
    found = atlas_json("model", *targets, "--op-set", ops, "--table", "zoo:backend_table", **IN_ZOO)
    exec(
        atlas("coverage", ops, "--table", "zoo:backend_table", "--python", **IN_ZOO).stdout.replace(
            "from zoo", "from support.zoo"
        ),
        scope := {},
    )
    for kind in KINDS:
        program = program_of(kind).run_decompositions(table_without(KEPT, zoo.backend_table()))
        model = found["models"][f"zoo:{kind}"]
        assert model["operators"] == Counter(name_of(node.target) for node in operator_nodes(program))
        assert model["missing"] == sorted({*model["operators"]} - {*KEPT, "aten.relu.default"})
        printed, started = (
            {*operators_in(program_of(kind).run_decompositions(table))} - {*KEPT, "aten.relu.default"}
            for table in (scope["table"], zoo.backend_table())
        )
        assert printed == set(model["missing"]) and printed <= started
    assert found["kept_whole"] == KEPT
    assert "aten.tanh.default" not in found["operators"]
    assert found["sources"]["aten.convolution.default"] == ["aten.conv2d.default"]
    assert "drop the assertion" in found["ways_out"]["aten._assert_tensor_metadata.default"]
    inside = {"zoo.bump.default", "aten.sin.default", "aten.erf.default", "aten._linalg_check_errors.default"}
    assert inside | {"higher_order.cond"} <= {*found["models"]["zoo:wrapped"]["missing"]}
    assert "torch.cond(" in found["lines"]["aten.erf.default"][0]


def test_missing_operators_are_ranked_by_the_models_that_they_complete(folder):
    targets = ["models:tanh", "models:both", "models:fine", "models:lines"]
    found = atlas_json("model", *targets, "--op-set", "ops.csv", "--check", cwd=folder, status=1)
    assert [(each["name"], each["completes"], each["calls"]) for each in found["next"][:2]] == [
        ("aten.tanh.default", ["models:tanh"], {"models:tanh": 1, "models:both": 1}),
        ("aten.elu.default", [], {"models:both": 3}),
    ]
    assert found["models"]["models:tanh"]["submodules"]["aten.tanh.default"] == {"2": 1}
    assert found["lines"]["aten.erf.default"] == ["models.py:7: x = x.erf()"]
    assert found["missing_dtypes"] == {"aten.sigmoid.default": ["float16"]}


def test_the_gate_does_not_pass_on_a_row_that_was_not_understood(folder):
    names = atlas_json("model", "models:fine", cwd=folder)["operators"]
    (folder / "unread.csv").write_text("op,dtypes\naten.abs,\n" + "".join(f'{name},"fp32, tf32"\n' for name in names))
    refused = atlas("model", "models:fine", "--op-set", "unread.csv", "--check", cwd=folder, status=1)
    assert "#supported:fp32-tf32" in refused.stderr
    atlas("model", "models:fine", "--op-set", "unread.csv#supported:fp32-tf32", "--check", cwd=folder)


def test_the_report_and_the_gate(folder):
    atlas("model", "models:fine", "--op-set", "ops.csv", "--check", cwd=folder)
    shown = atlas("model", "models:tanh", "models:lines", "--op-set", "ops.csv", cwd=folder).stdout
    assert ["aten.tanh.default", "1", "1", "-"] in [line.split() for line in shown.splitlines()]
    assert "in float16, but the op set has float32. In models:lines, at models.py:8" in " ".join(shown.split())
    assert "Name one with --op-set" in refusal("model", "models:fine", "--check", cwd=folder)


def test_an_exported_program_is_taken_as_it_is_unless_a_table_is_asked_for(folder):
    exec(MODELS, scope := {})
    torch.export.save(scope["windows"](), folder / "m.pt2")
    found = atlas_json("model", "m.pt2", "models:windows", "--op-set", "ops.csv", cwd=folder)
    assert found["operators"] == {"aten.relu_.default": 2, "aten.silu.default": 2, "aten.unfold.default": 2}
    assert found["ways_out"] == {
        "aten.relu_.default": "call run_decompositions, if only with an empty table",
        "aten.silu.default": "add to your table the export entries of aten.silu.default",
        "aten.unfold.default": "add to your table the decomp entries of aten.unfold.default",
    }
    lowered = atlas_json("model", "m.pt2", "--table", "export", cwd=folder)["operators"]
    assert tuple(lowered) == operators_in(scope["windows"]().run_decompositions())


def test_a_target_that_fails_crashes_or_never_returns_costs_no_other(folder, monkeypatch):
    monkeypatch.setattr(limits, "USER_CODE_SECONDS", 6)
    targets = [f"models:{each}" for each in ("endless", "fatal", "absent", "branches", "fine")]
    found = atlas_json("model", *targets, "--op-set", "ops.csv", cwd=folder, status=2)["models"]
    expected = "took more than the limit", "ended by SIGABRT", "no attribute 'absent'", "data-dependent"
    assert [said in found[target]["error"] for target, said in zip(targets, expected, strict=False)] == [True] * 4
    assert found["models:fine"]["operators"] == {"aten.mul.Tensor": 1, "aten.sigmoid.default": 1}
    assert "has no attribute 'absent'" in refusal("model", "models:absent", cwd=folder)


def test_a_way_out_holds_inside_a_region_and_in_the_op_sets_dtypes(folder):
    (folder / "ops.csv").write_text("op,dtypes\nsigmoid,float16\nmul,float16\n_to_copy,\n")
    found = atlas_json("model", "models:frozen", "models:half", "--op-set", "ops.csv", cwd=folder)["models"]
    assert found["models:frozen"]["ways_out"] == {
        "higher_order.wrap_with_set_grad_enabled": "call run_decompositions, if only with an empty table"
    }
    # Its entry computes in float32.
    assert found["models:half"]["ways_out"] == {}
