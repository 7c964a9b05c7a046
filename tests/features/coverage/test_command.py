import json

import torch
from msgspec.structs import replace

from support.commands import atlas, atlas_json, refusal
from support.facts import SNAPSHOT, Snapshot
from support.made_up import catalog_of
from support.real_export import operators_in
from torch_atlas.core.part import BUILD
from torch_atlas.features.decompositions.parts import TABLES, TRACES
from torch_atlas.features.operators.parts import OPERATORS

MODELS = """
import torch

class Wrapper:
    def __init__(self, op):
        self._op = op

MIXED = {torch.ops.aten.sigmoid: 1, Wrapper(torch.ops.aten.mul.Tensor): 2, "aten::abs.out": 3, len: 4}
"""


def test_check_fails_on_a_loss_and_names_it(small_file, tmp_path):
    (ops := tmp_path / "ops.txt").write_text("sigmoid\nas_strided\nnonsense\n")
    common = ["coverage", ops, "--table", "decomp", "--snapshot", small_file]
    earlier = atlas_json(*common)
    assert "aten.unfold.default" in earlier["reachable"]
    assert earlier["unrecognised"] == ["nonsense"]
    (tmp_path / "earlier.json").write_text(json.dumps(earlier), encoding="utf-16")
    atlas(*common, "--check", tmp_path / "earlier.json")
    ops.write_text("sigmoid\n")
    assert (
        "aten.unfold.default was reachable and is now missing"
        in atlas(*common, "--check", tmp_path / "earlier.json", status=1).stdout
    )
    assert "is not a result of coverage" in refusal(*common, "--check", ops)


def test_an_op_set_of_objects_and_its_printed_table(full_facts, tmp_path):
    (tmp_path / "models.py").write_text(MODELS)
    found = atlas_json("coverage", "models:MIXED", cwd=tmp_path)
    assert {"aten.sigmoid.default", "aten.mul.Tensor", "aten.abs.default"} <= set(found["native"])
    assert found["unrecognised"] == ["<len>"]
    assert "aten.silu.default" in set(found["reachable"]) & set(found["depends_on_input"])
    exec(atlas("coverage", "models:MIXED", "--python", cwd=tmp_path).stdout, scope := {})
    model = torch.nn.Sequential(torch.nn.SiLU(), torch.nn.Mish())
    program = torch.export.export(model, (torch.randn(4),)).run_decompositions(scope["table"])
    assert operators_in(program) == ("aten.mish.default", "aten.mul.Tensor", "aten.sigmoid.default")


def test_check_fails_when_a_native_overload_is_lost_or_one_is_reachable_for_fewer_inputs(tmp_path):
    catalog = catalog_of({"silu": ["sigmoid", "sigmoid cast"]})
    snapshot = Snapshot(**{part.name: catalog.facts.get(part) for part in (BUILD, OPERATORS, TRACES)})
    SNAPSHOT.write(tmp_path / "s.json", replace(snapshot, tables={"export": catalog.facts.get(TABLES, "export")}))
    (tmp_path / "ops.txt").write_text("sigmoid\ncast")
    common = ["coverage", "ops.txt", "--snapshot", "s.json"]
    (tmp_path / "earlier.json").write_text(atlas(*common, "--json", cwd=tmp_path).stdout)
    (tmp_path / "ops.txt").write_text("sigmoid")
    assert atlas(*common, "--check", "earlier.json", cwd=tmp_path, status=1).stdout.splitlines() == [
        "aten.cast.default was native and is now missing",
        "aten.silu.default was reachable and is now so for some inputs only",
    ]


def test_an_escape_in_an_entry_does_not_reach_the_terminal(small_file, tmp_path):
    (ops := tmp_path / "ops.txt").write_text("sigmoid\nred\x1b[31m")
    assert "red?[31m" in atlas("coverage", ops, "--snapshot", small_file).stdout
    assert "red?[31m" in atlas("coverage", ops, "--snapshot", small_file, "--python").stderr
