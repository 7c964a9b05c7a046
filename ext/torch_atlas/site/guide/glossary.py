"""The glossary defines the terms that the pages use. An entry's id is part of a URL, so it must outlast its title."""

from collections.abc import Iterator

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import Page, PageRef, Section
from torch_atlas.document.phrases import GLOSSARY, prose

_DEFINITIONS = {
    "Architecture": "A [well-known kind of model](models), such as Llama or ResNet, whose calls we have read. An "
    "operator counts as used by it if export records that operator, or if the default table leaves it. A Python "
    "name counts if the model's code or its `torch.nn` layers call it.",
    "Backend config": "A `BackendConfig` of `torch.ao.quantization`: the [patterns](glossary#pattern) and dtypes that "
    "FX quantization may convert. “Backend” alone means this.",
    "Backward": "The overloads that autograd runs for the gradients of a call. To train through it, a backend needs "
    "these too.",
    "Composite": "An overload with a `CompositeImplicitAutograd` kernel, which only calls other operators. An eager "
    "backend never sees it, and the default table opens it.",
    "Core ATen": "The overloads that PyTorch tags as the set for compilers to implement. Export aims at them, and "
    "[does not always get there](escapes).",
    "Declared, observed, unknown": "What a registry says; what happened when we ran it, on the inputs shown; and what "
    "was not run. Unknown does not mean unsupported. [Legend](legend)",
    "Decomposition table": "A mapping from overloads to Python functions that do their work with other operators. The "
    "default table is the one that `run_decompositions()` uses when given none, and “after export” means after that. "
    "[Which table is which](guide)",
    "Dispatch key": "What selects an overload's kernel: a device and a kind of tensor, as `QuantizedCPU`, or a layer.",
    "Dtype": "The type of a tensor's elements. Each is run on the CPU; for other devices we show what PyTorch's tests "
    "declare.",
    "Engine": "A library of int8 kernels, chosen at run time. Choosing one does not choose the backend config of its "
    "name.",
    "Export": "`torch.export.export`. It records a model as a graph of overloads, and decomposes nothing yet.",
    "Functional": "Changing none of its inputs. `run_decompositions({})` makes a graph functional, and opens only "
    "those composites that might return or change an input.",
    "Higher-order operator": "An operator that takes subgraphs, as `cond` does. It has no schema, and export may "
    "leave it.",
    "Lowering": "The step from a graph to what runs it. Quantization replaces a pattern, and the quantize and "
    "dequantize nodes around it, by an int8 kernel. Inductor generates code for an overload, or falls back to "
    "eager's kernel.",
    "Modes of quantization": "Static: the ranges of activations are calibrated beforehand. Dynamic: they are measured "
    "on each call. QAT: they are learnt in training. Weight-only: activations stay float.",
    "Op set": "The overloads that a compiler or a runtime implements: a built-in one, or a list that you give us.",
    "Ordinary call": "The call that most [architectures](glossary#architecture) make, shrunk, with modules in eval "
    "mode. “Real arguments” are those that they give to a twin, such as the method of a function. Failing both, it has "
    "default arguments, float32, and nothing odd about its shapes. Every first answer is for this call, even where it "
    "fails and another works.",
    "Other ways to run it": "Under vmap, forward AD or torch.compile, on the meta device, or on sparse or jagged "
    "tensors. Each is run on the CPU. What is not deterministic is declared, by PyTorch's own list.",
    "Overload": "One signature of an operator: `aten.add.Tensor` is an overload of `aten.add`. Graphs, tables and op "
    "sets name overloads. A card is about the one that most architectures use, or else that "
    "Python reaches most directly.",
    "Pattern": "A module or function, or a short chain of them, that quantization treats as one, such as Linear and "
    "ReLU.",
    "Python name": "A public function, Tensor method or module. Its operators are found by running it, and need not "
    "share its name.",
    "Quantizer": "In torchao's PT2E flow, the object that marks what to quantize in an exported graph. It takes the "
    "place of a backend config, and declares no table.",
    "Release": "A minor version of torch. We hold the facts of several, so “or earlier” means that the oldest has it "
    "too. “As observed since” compares the export, the backward and the dtypes in the releases that we recorded.",
    "Runtime": "What runs an exported model, such as ONNX Runtime or ExecuTorch. A card gives what it did with the "
    "call or, where we did not run it, what it declares.",
}
#: The ids that do not follow from their titles.
_IDS = {"Declared, observed, unknown": "declared", "Modes of quantization": "modes"}
#: These entries end with a link to a page, if the site has that page.
_SEE_ALSO = {
    "backend-config": PageRef("backends", "Backend configs", optional=True),
    "dtype": PageRef("dtypes", "Operators by dtype", optional=True),
    "other-ways-to-run-it": PageRef("modes", "Other ways to run a call", optional=True),
    "python-name": PageRef("python", "Python functions and modules", optional=True),
    "quantizer": PageRef("quantizers", "Patterns by quantizer", optional=True),
    "release": PageRef("changes", "Changes by release", optional=True),
    "runtime": PageRef("runtimes", "Operators by runtime", optional=True),
}


def pages(catalog: Catalog) -> Iterator[Page]:
    entries = []
    for title, definition in _DEFINITIONS.items():
        name = _IDS.get(title, title.lower().replace(" ", "-"))
        content = prose(definition + " {}", _SEE_ALSO[name]) if name in _SEE_ALSO else prose(definition)
        entries.append(Section(title, (content,), id=name))
    yield Page(GLOSSARY, "Glossary", tuple(entries), "The terms that these pages use.", rank=99)
