"""The glossary. An entry's id is part of a URL, and cards link to it."""

from collections.abc import Iterator

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import Code, Page, PageRef, Piece, Section, paragraph
from torch_atlas.document.phrases import GLOSSARY, term

#: By id: the title, and the pieces of the definition.
_ENTRIES: dict[str, tuple[str, tuple[Piece, ...]]] = {
    "backend-config": (
        "Backend config",
        (
            "A ",
            Code("BackendConfig"),
            " of ",
            Code("torch.ao.quantization"),
            ": the ",
            term("pattern", "patterns"),
            " and dtypes that FX quantization may convert. “Backend” alone means this. ",
            PageRef("backends", "Backend configs", optional=True),
        ),
    ),
    "backward": (
        "Backward",
        (
            "The overloads that autograd runs for the gradients of a call. To train through it, a backend needs these "
            "too.",
        ),
    ),
    "composite": (
        "Composite",
        (
            "An overload with a ",
            Code("CompositeImplicitAutograd"),
            " kernel, which only calls other operators. An eager backend never sees it, and the default table opens "
            "it.",
        ),
    ),
    "core-aten": (
        "Core ATen",
        (
            "The overloads that PyTorch tags as the set for compilers to implement. Export aims at them, and ",
            PageRef("escapes", "does not always get there"),
            ".",
        ),
    ),
    "declared": (
        "Declared, observed, unknown",
        (
            "What a registry says; what happened when we ran it, on the inputs shown; and what was not run. Unknown "
            "does not mean unsupported. ",
            PageRef("legend", "Legend"),
        ),
    ),
    "decomposition-table": (
        "Decomposition table",
        (
            "A mapping from overloads to Python functions that do their work with other operators. The default table "
            "is the one that ",
            Code("run_decompositions()"),
            " uses when given none, and “after export” means after that. ",
            PageRef("guide", "Which table is which"),
        ),
    ),
    "dispatch-key": (
        "Dispatch key",
        (
            "What selects an overload's kernel: a device and a kind of tensor, as ",
            Code("QuantizedCPU"),
            ", or a layer.",
        ),
    ),
    "dtype": (
        "Dtype",
        (
            "The type of a tensor's elements. Each is run on the CPU; for other devices we show what PyTorch's tests "
            "declare. ",
            PageRef("dtypes", "Operators by dtype", optional=True),
        ),
    ),
    "engine": (
        "Engine",
        (
            "A library of int8 kernels, chosen at run time. Choosing one does not choose the backend config of its "
            "name.",
        ),
    ),
    "export": (
        "Export",
        (Code("torch.export.export"), ". It records a model as a graph of overloads, and decomposes nothing yet."),
    ),
    "functional": (
        "Functional",
        (
            "Changing none of its inputs. ",
            Code("run_decompositions({})"),
            " makes a graph functional, and opens only those composites that might return or change an input.",
        ),
    ),
    "higher-order-operator": (
        "Higher-order operator",
        ("An operator that takes subgraphs, as ", Code("cond"), " does. It has no schema, and export may leave it."),
    ),
    "lowering": (
        "Lowering",
        (
            "The step from a graph to what runs it. Quantization replaces a pattern, and the quantize and dequantize "
            "nodes around it, by an int8 kernel. Inductor generates code for an overload, or falls back to eager's "
            "kernel.",
        ),
    ),
    "modes": (
        "Modes of quantization",
        (
            "Static: the ranges of activations are calibrated beforehand. Dynamic: they are measured on each call. "
            "QAT: they are learnt in training. Weight-only: activations stay float.",
        ),
    ),
    "op-set": (
        "Op set",
        ("The overloads that a compiler or a runtime implements: a built-in one, or a list that you give us.",),
    ),
    "ordinary-call": (
        "Ordinary call",
        (
            "The call that people write: default arguments, float32, and shapes and values with nothing odd about "
            "them. Every first answer is for this call, even where it fails and another works.",
        ),
    ),
    "overload": (
        "Overload",
        (
            "One signature of an operator: ",
            Code("aten.add.Tensor"),
            " is an overload of ",
            Code("aten.add"),
            ". Graphs, tables and op sets name overloads. A card is about the one that Python reaches most directly.",
        ),
    ),
    "pattern": (
        "Pattern",
        ("A module or function, or a short chain of them, that quantization treats as one, such as Linear and ReLU.",),
    ),
    "python-name": (
        "Python name",
        (
            "A public function, Tensor method or module. Its operators are found by running it, and need not share "
            "its name. ",
            PageRef("python", "Python functions and modules", optional=True),
        ),
    ),
    "quantizer": (
        "Quantizer",
        (
            "In torchao's PT2E flow, the object that marks what to quantize in an exported graph. It takes the place "
            "of a backend config, and declares no table. ",
            PageRef("quantizers", "Patterns by quantizer", optional=True),
        ),
    ),
    "release": (
        "Release",
        (
            "A minor version of torch. We hold the facts of several, so “or earlier” means that the oldest has it "
            "too. ",
            PageRef("changes", "Changes by release", optional=True),
        ),
    ),
    "runtime": (
        "Runtime",
        (
            "What runs an exported model, such as ONNX Runtime or ExecuTorch. A card gives what it did with the call "
            "or, where we did not run it, what it declares. ",
            PageRef("runtimes", "Operators by runtime", optional=True),
        ),
    ),
}


def pages(catalog: Catalog) -> Iterator[Page]:
    entries = (Section(title, (paragraph(*pieces),), id=name) for name, (title, pieces) in _ENTRIES.items())
    yield Page(GLOSSARY, "Glossary", tuple(entries), "The terms that these pages use.", rank=99)
