"""A .pt2 file gives the operators of the program that was saved, and nothing in it is run."""

import json
import pickle
import zipfile
from contextlib import chdir

import pytest
import torch
import torch.ao.quantization.fx._decomposed
from torch import nn
from torch.export import Dim, export

from support.commands import atlas_json, refusal

pytestmark = pytest.mark.slow
QUANTIZED = torch.ops.quantized_decomposed


class Layers(nn.Module):
    def __init__(self):
        super().__init__()
        self.parts = nn.ModuleDict({"first layer": nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4))})
        self.scale = torch.tensor([2.0])
        self.register_buffer("shift", torch.ones(1), persistent=False)

    def forward(self, x, *, target, times):
        y = self.parts["first layer"](x) * self.scale + self.shift
        return {"loss": (y.mean() - target) * times, "rows": torch.arange(y.shape[0] * 2, device=x.device)}


class Branches(nn.Module):
    def forward(self, x):
        kept = x[x > 0]
        return torch.cond(x.sum() > 0, torch.sin, torch.cos, (x,)), kept.reshape(-1, 1), x[: x.shape[0] // 2]


class Quantized(nn.Module):
    def forward(self, x):
        scaling = 0.1, 0, -128, 127, torch.int8
        return QUANTIZED.dequantize_per_tensor(QUANTIZED.quantize_per_tensor(x, *scaling), *scaling)


@pytest.fixture(scope="module")
def programs():
    keywords = {"target": torch.ones(()), "times": 3}
    shapes = {"x": {0: Dim("batch")}, "target": None, "times": None}
    return {
        "layers": export(Layers().eval(), (torch.randn(2, 3, 8, 8),), keywords, dynamic_shapes=shapes),
        "branches": export(Branches(), (torch.randn(8),), dynamic_shapes=[{0: Dim.AUTO}]),
        "quantized": export(Quantized(), (torch.randn(4),)),
    }


def operators_in(program):
    graphs = (each.graph for each in program.graph_module.modules() if isinstance(each, torch.fx.GraphModule))
    targets = {node.target for graph in graphs for node in graph.nodes}
    return {str(each) for each in targets if isinstance(each, torch._ops.OpOverload)}


def reported(*arguments):
    return {name for name in atlas_json("model", *arguments)["operators"] if not name.startswith("higher_order.")}


def has_just(operators, file, *options):
    """An op set that lacks nothing spares the search for ways out, and the runtimes' tables."""
    (listed := file.with_suffix(".txt")).write_text("\n".join([*operators, "higher_order.cond"]))
    return reported(file, "--op-set", listed, *options) == operators


def saved(program, file, edit=lambda graph: None, other=lambda name, content: content):
    """Save the program, and then edit its graph's JSON and replace the content of the other members."""
    torch.export.save(program, file)
    with zipfile.ZipFile(file) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            if name.endswith(("models/model.json", "serialized_exported_program.json")):
                graph = json.loads(content)
                archive.writestr(name, edit(graph) or json.dumps(graph))
            else:
                archive.writestr(name, other(name, content))
    return file


@pytest.mark.parametrize("name", ["layers", "branches", "quantized"])
def test_it_has_the_programs_operators_before_and_after_a_table(programs, name, tmp_path):
    file = saved(programs[name], tmp_path / "m.pt2")
    assert has_just(operators_in(programs[name]), file)
    assert has_just(operators_in(programs[name].run_decompositions()), file, "--table", "export")


def test_one_that_was_saved_on_a_gpu_needs_neither_that_nor_its_weights(programs, tmp_path):
    def on_a_gpu(graph):
        text = json.dumps(graph).replace('"type": "cpu", "index": null', '"type": "cuda", "index": 1')
        assert '"cuda"' in text
        return text

    file = saved(programs["layers"], tmp_path / "m.pt2", on_a_gpu, lambda name, content: b"")
    assert reported(file, "--table", "export") == operators_in(programs["layers"].run_decompositions())


def test_weights_of_a_terabyte_take_no_memory(tmp_path):
    with torch.device("meta"):
        program = export(nn.Linear(2**19, 2**19), (torch.empty(1, 2**19),))
    file = saved(
        program, tmp_path / "m.pt2", lambda graph: json.dumps(graph).replace('"type": "meta"', '"type": "cpu"')
    )
    assert has_just({"aten.addmm.default", "aten.permute.default"}, file, "--table", "export")


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_no_pickle_guard_or_input_structure_is_run(programs, tmp_path):
    sign = tmp_path / "ran"
    (tmp_path / "touching.py").write_text(f"open({str(sign)!r}, 'w')\nfactory = list")

    def armed(graph):
        graph["guards_code"] = [f"open({str(sign)!r}, 'w')"]
        context = {"default_factory_module": "touching", "default_factory_name": "factory", "dict_context": []}
        structure = {"type": "collections.defaultdict", "context": context, "children_spec": []}
        graph["graph_module"]["module_call_graph"][0]["signature"]["out_spec"] = json.dumps([1, structure])

    def pickled(name, content):
        if name.endswith("_config.json"):
            return content.replace(b'"use_pickle": false', b'"use_pickle": true')
        return pickle.dumps(Touches(sign), protocol=2) if "/data/" in name else content

    file = saved(programs["layers"], tmp_path / "m.pt2", armed, pickled)
    with chdir(tmp_path):
        assert has_just(operators_in(programs["layers"].run_decompositions()), file, "--table", "export")
    assert not sign.exists()


def first_node(graph):
    return graph["graph_module"]["graph"]["nodes"][0]


def with_size(code):
    def edit(graph):
        graph["graph_module"]["graph"]["tensor_values"]["x"]["sizes"][0]["as_expr"]["expr_str"] = code

    return edit


def calling(target, *texts):
    inputs = [{"name": "", "arg": {"as_string": each}, "kind": 1} for each in texts]
    return lambda graph: first_node(graph).update(target=target, inputs=inputs)


def renamed(old, new):
    return lambda graph: json.dumps(graph).replace(json.dumps(old), json.dumps(new))


CODE = "open('ran', 'w')"
ARMED = {
    "size": (with_size(CODE), "which is no arithmetic"),
    "text in a size": (with_size(f"Add({CODE!r}, 1)"), "which is no arithmetic"),
    "attribute in a size": (with_size("Symbol('s0').func"), "which is no arithmetic"),
    "function": (calling("torch.os.system", "touch ran"), "a call of torch.os.system"),
    "function among the operators": (calling("torch.ops.load_library.__call__", "ran"), "no tensor operator"),
    "operator that writes": (calling("torch.ops.aten.save.default", "text", "ran"), "aten.save.default"),
    "operator that maps a file": (calling("torch.ops.aten.from_file.default", "ran"), "aten.from_file.default"),
    "input's name": (renamed("x", f"x={CODE}"), "could take for code"),
    "weight's name": (renamed("scale", f'scale" + str({CODE}) + "'), "could take for code"),
}


@pytest.mark.parametrize("kind", ARMED)
def test_code_in_the_graph_is_refused_with_a_way_out(programs, kind, tmp_path):
    edit, cause = ARMED[kind]
    message = refusal("model", saved(programs["layers"], tmp_path / "m.pt2", edit), "--table", "export", cwd=tmp_path)
    assert cause in message
    assert "a function of your own that returns torch.export.load" in message
    assert not (tmp_path / "ran").exists()


def test_no_module_beside_it_is_imported(programs, tmp_path, new_interpreters):
    (tmp_path / "sympy.py").write_text("open('marker', 'w')")
    (tmp_path / "ops.txt").write_text("sin")
    saved(programs["quantized"], tmp_path / "m.pt2")
    assert atlas_json("model", "m.pt2", "--op-set", "ops.txt", cwd=tmp_path)["operators"]
    assert not (tmp_path / "marker").exists()


def test_an_unregistered_operator_is_named(programs, tmp_path):
    file = saved(programs["layers"], tmp_path / "m.pt2", calling("torch.ops.mine.pool.default"))
    assert "calls mine.pool.default, which is not registered. Name the module" in refusal("model", file)


def test_another_kind_of_file_is_named_as_such(tmp_path):
    torch.save({}, tmp_path / "state.pt2")
    assert "holds no exported program" in refusal("model", tmp_path / "state.pt2")
    (tmp_path / "text.pt2").write_text("version https://git-lfs.github.com/spec/v1")
    assert "is no .pt2 file" in refusal("model", tmp_path / "text.pt2")
