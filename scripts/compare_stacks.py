"""Quantize five whole models with FX and with PT2E, and hold the kernels that run against the page on moving.

Give it the folder of a built site, and run it in ExecuTorch's environment. It shares no code with the probes. The exit
status is 1 if a layer does not fare as the page foretells.
"""

import copy
import logging
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import torch
import torch.ao.quantization as tq
from torch import nn
from torch.ao.quantization import quantize_fx

#: The name of each kernel that ran, and whether it worked on eight bits.
Kernels = list[tuple[str, bool]]
_LINEAR = "linear|fullyconnected|addmm"
_CONVOLUTION = r"conv(?!ert|_transpose)(?<!deconv)"


class Case(NamedTuple):
    name: str
    layers: dict[str, Any]
    forward: Callable[[Any, Any], Any]
    example: Any
    modes: tuple[str, ...]
    #: For each of its patterns as the page spells them, the names of the kernels that stand for the last operation.
    patterns: dict[str, str]

    def model(self) -> Any:
        model = type("Model", (nn.Module,), {"forward": self.forward})()
        for name, layer in self.layers.items():
            model.add_module(name, copy.deepcopy(layer))
        return model.eval()


def _block(inputs: int, outputs: int) -> Any:
    layers = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()
    return nn.Sequential(*layers)


def _residual(self: Any, x: Any) -> Any:
    x = self.pool(self.stem(x))
    return self.head(torch.flatten(self.average(self.last(self.body(x) + x)), 1))


def _attention(self: Any, x: Any) -> Any:
    y = self.norm(x)
    weights = self.softmax(torch.matmul(self.query(y), self.key(y).transpose(1, 2)))
    return self.down(self.gelu(self.up(torch.matmul(weights, self.value(y)))))


def _u_net(self: Any, x: Any) -> Any:
    skip = self.first(x)
    return self.swish(self.last(torch.cat([self.up(self.middle(self.pool(skip))), skip], 1)))


def cases() -> Iterator[Case]:
    torch.manual_seed(0)
    image, tokens = torch.randn(1, 3, 16, 16), torch.randint(50, (4, 6))
    convolutions = {"Conv2d": _CONVOLUTION, "BatchNorm2d": "batch_norm", "ReLU": "relu|clamp", "MaxPool2d": "max_?pool"}
    yield Case(
        "CNN",
        {"stem": _block(3, 16), "pool": nn.MaxPool2d(3, 2, 1), "body": nn.Conv2d(16, 16, 3, padding=1)}
        | {"last": _block(16, 16), "average": nn.AdaptiveAvgPool2d(1), "head": nn.Linear(16, 10)},
        _residual,
        image,
        ("static",),
        convolutions | {"operator.add": r"add\b", "AdaptiveAvgPool2d": "avg_pool|mean|averagepool", "Linear": _LINEAR},
    )
    yield Case(
        "transformer",
        {name: nn.Linear(32, 32) for name in ("query", "key", "value", "up", "down")}
        | {"norm": nn.LayerNorm(32), "softmax": nn.Softmax(-1), "gelu": nn.GELU()},
        _attention,
        torch.randn(2, 6, 32),
        ("static", "dynamic"),
        {"Linear": _LINEAR, "LayerNorm": "layer_norm", "Softmax": "softmax", "Linear → GELU": "gelu"}
        | {"torch.matmul": "matmul|bmm|batchmatrix"},
    )
    yield Case(
        "LSTM",
        {"lstm": nn.LSTM(16, 16, batch_first=True), "head": nn.Linear(16, 4)},
        lambda self, x: self.head(self.lstm(x)[0]),
        torch.randn(2, 3, 16),
        ("static", "dynamic"),
        {"LSTM": "lstm|rnn|sigmoid", "Linear": _LINEAR},
    )
    yield Case(
        "recommender",
        {"table": nn.Embedding(50, 8), "hidden": nn.Linear(48, 32), "leaky": nn.LeakyReLU()}
        | {"head": nn.Linear(32, 1), "sigmoid": nn.Sigmoid()},
        lambda self, x: self.sigmoid(self.head(self.leaky(self.hidden(torch.flatten(self.table(x), 1))))),
        tokens,
        ("static", "dynamic"),
        {"Embedding": "embedding", "Linear": _LINEAR, "LeakyReLU": "leaky", "Sigmoid": "sigmoid"},
    )
    yield Case(
        "U-Net",
        {"first": _block(3, 8), "pool": nn.MaxPool2d(2), "middle": _block(8, 16)}
        | {"up": nn.ConvTranspose2d(16, 8, 2, 2), "last": nn.Conv2d(16, 2, 1), "swish": nn.Hardswish()},
        _u_net,
        image,
        ("static",),
        convolutions
        | {"ConvTranspose2d": "conv_transpose|deconv", "torch.cat": r"cat\b|concat", "Hardswish": "hardswish"},
    )


def fx_kernels(case: Case, mode: str, engine: str) -> Kernels:
    torch.backends.quantized.engine = engine
    dynamic = tq.QConfigMapping().set_global(tq.default_dynamic_qconfig)
    mapping = dynamic if mode == "dynamic" else tq.get_default_qconfig_mapping(engine)
    prepared = quantize_fx.prepare_fx(case.model(), mapping, (case.example,))
    prepared(case.example)
    quantized = quantize_fx.convert_fx(prepared)
    with torch.autograd.profiler.profile(record_shapes=True) as profile:
        quantized(case.example)
    calls = (each for each in profile.function_events if not each.cpu_parent)
    return [(each.name, "quantized" in each.name or "qu" in str(_dtypes(each))) for each in calls]


def _dtypes(call: Any) -> list[str]:
    """The profiler gives none for a list of tensors, so the calls below have to show them."""
    below = call.cpu_children if "TensorList" in call.input_dtypes else ()
    return [*call.input_dtypes, *(dtype for each in below for dtype in each.input_dtypes)]


def _converted(case: Case, quantizer: Any) -> Any:
    pt2e = import_module("torchao.quantization.pt2e.quantize_pt2e")
    prepared = pt2e.prepare_pt2e(torch.export.export(case.model(), (case.example,)).module(), quantizer)
    prepared(case.example)
    return pt2e.convert_pt2e(prepared)


def inductor_kernels(case: Case, mode: str) -> Kernels:
    library = import_module("torchao.quantization.pt2e.quantizer.x86_inductor_quantizer")
    config = library.get_default_x86_inductor_quantization_config(is_dynamic=mode == "dynamic")
    kernels: Kernels = []

    def note(graph: Any) -> None:
        for node in (each for each in graph.nodes if each.op == "call_function" and each.all_input_nodes):
            is_plain = getattr(node.target, "namespace", "") in ("aten", "prims")
            name = str(node.meta.get("original_aten")) if is_plain else getattr(node.target, "__name__", "")
            name = "conv_transpose" if "transpose_pointwise" in name else name
            kernels.append((name, name.startswith("q") and not name.startswith("quantized_decomposed")))

    torch.compiler.reset()
    quantized = _converted(case, library.X86InductorQuantizer().set_global(config))
    with torch._inductor.config.patch(freezing=True, post_grad_custom_post_pass=note, compile_threads=1):
        torch.compile(quantized)(case.example)
    return kernels


def xnnpack_kernels(case: Case, mode: str) -> Kernels:
    library, delegate, partitioner = (
        import_module(f"executorch.backends.xnnpack.{each}")
        for each in ("quantizer.xnnpack_quantizer", "xnnpack_preprocess", "partition.xnnpack_partitioner")
    )
    import_module("executorch.kernels.quantized")
    config = library.get_symmetric_quantization_config(is_dynamic=mode == "dynamic")
    program = torch.export.export(_converted(case, library.XNNPACKQuantizer().set_global(config)), (case.example,))
    with mock.patch.object(delegate, "serialize_xnnpack_binary", wraps=delegate.serialize_xnnpack_binary) as written:
        lower = import_module("executorch.exir").to_edge_transform_and_lower
        edge = lower(program, partitioner=[partitioner.XnnpackPartitioner()])
    left = (node for node in edge.exported_program().graph.nodes if hasattr(node.target, "_schema"))
    kernels = [(node.target.__name__, False) for node in left]
    for graph in (call.args[0] for call in written.call_args_list):
        values = (getattr(each.xvalue_union, "tensor_value", each.xvalue_union) for each in graph.xvalues)
        in_int8 = {each.id_out for each in values if "int8" in each.datatype.name}
        for node in (each.xnode_union for each in graph.xnodes):
            inputs = {value for name, value in vars(node).items() if re.fullmatch(r"input\d?_id", name)}
            kernels.append((type(node).__name__, not in_int8.isdisjoint(inputs)))
    runtime = import_module("executorch.runtime").Runtime.get()
    # A method does not keep its program alive.
    loaded = runtime.load_program(edge.to_executorch().buffer)
    loaded.load_method("forward").execute([case.example])
    return kernels


def is_in_int8(kernels: Kernels, names: str) -> bool:
    """Say whether a layer ran in int8. One that has no kernel of its own was fused into the layer before it."""
    own = [in_int8 for name, in_int8 in kernels if re.search(names, name, re.IGNORECASE)]
    return any(own or (in_int8 for _, in_int8 in kernels))


def foretold(site: Path, quantizer: str) -> dict[tuple[str, str], str]:
    """Read from the page the change of each pattern in each mode."""
    page = import_module("lxml.html").parse(str(site / "reference" / "moving-to-pt2e.html"))
    section = page.xpath("//section[h2[contains(., $name)]]", name=f"to {quantizer}")[0]
    rows = ([cell.text_content().strip() for cell in row] for row in section.xpath(".//tbody/tr"))
    return {(pattern, mode): change for pattern, change, modes, *_ in rows for mode in modes.split(", ")}


def agrees(change: str, old: bool, new: bool) -> bool:
    # In these models, every layer has quantized layers beside it.
    outcomes = {"lost": (True, False), "partly lost": (True, False), "gained": (False, True)}
    outcomes["lost when alone"] = True, True
    return (old, new) == outcomes.get(change) if change else old == new


def main() -> int:
    warnings.simplefilter("ignore")
    logging.disable(logging.CRITICAL)
    torch.set_grad_enabled(False)
    verdicts = []
    for engine, quantizer, run in (("x86", "x86-inductor", inductor_kernels), ("qnnpack", "xnnpack", xnnpack_kernels)):
        changes = foretold(Path(sys.argv[1]), quantizer)
        for case, mode in [(each, mode) for each in cases() for mode in each.modes]:
            try:
                before, after = fx_kernels(case, mode, engine), run(case, mode)
            except Exception as error:
                print(f"{quantizer}, {case.name}, {mode}: it raises {error.__cause__ or error!r}", flush=True)
                verdicts += [False] * len(case.patterns)
                continue
            for pattern, names in case.patterns.items():
                old, new, change = is_in_int8(before, names), is_in_int8(after, names), changes.get((pattern, mode), "")
                verdicts.append(agrees(change, old, new))
                ran = " → ".join("int8" if each else "float" for each in (old, new))
                said = f"{change or 'no change'}{'' if verdicts[-1] else ', which is WRONG'}"
                print(f"{quantizer}, {case.name}, {mode}, {pattern}: {ran}; the page says {said}", flush=True)
    print(f"{sum(verdicts)} of {len(verdicts)} layers fare as the page foretells.")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    raise SystemExit(main())
