"""The rules by which a typed name is matched are kept here as data.

The command's lookup, the op-set reader and the roles apply them in Python, and the site gives them to search.js. So a
pattern must mean the same in both languages, and a replacement is plain text.
"""

import re

import msgspec

#: What the name of every higher-order operator starts with.
HIGHER_ORDER = "higher_order."


class Rewrite(msgspec.Struct, frozen=True):
    pattern: str
    replacement: str = ""
    ignore_case: bool = False


class KindRules(msgspec.Struct, frozen=True):
    """These rules say how the names of one type of object are matched and ranked."""

    #: What the lookup calls it, if not by its kind.
    tag: str = ""
    #: Taking this off a name leaves its short form.
    qualifier: str = ""
    #: Of equally close matches, the lowest comes first. A name that starts with a ``preferred`` has rank 0.
    rank: int = 2
    preferred: tuple[str, ...] = ()
    #: In a line of prose, a single word that is such a name is surely meant as one.
    found_bare: bool = False
    #: Another case makes another name, as in ``torch.Tensor`` and ``torch.tensor``, so such a match is a guess.
    case_matters: bool = False
    #: The names one level below a name are listed with it, as an operator's overloads are.
    has_parts: bool = False


class Rules(msgspec.Struct, frozen=True):
    #: Applied in order to all that is typed.
    rewrites: tuple[Rewrite, ...] = (
        Rewrite("::", "."),
        # What Python and ExecuTorch write before an operator's namespace.
        Rewrite(r"^(torch\._?ops\.|(executorch\.exir\.dialects\.|exir_ops\.|ops\.)?edge\.(_ops\.)?)", ignore_case=True),
        Rewrite("^executorch_exir_dialects_edge__ops_"),
        Rewrite(r"^torch\._higher_order_ops\.(\w+\.)?", HIGHER_ORDER),
        # Its Python function and its operator differ in name.
        Rewrite(r"^(higher_order\.)?map$", f"{HIGHER_ORDER}map_impl"),
        Rewrite(r"^F\.", "torch.nn.functional."),
        Rewrite(r"^(?=(nn|Tensor)\.)", "torch."),
        Rewrite("^noqengine$", "none", ignore_case=True),
    )
    #: Only the lookup applies these, after the others: they are how tracebacks and other compilers print a name.
    printed_names: tuple[Rewrite, ...] = (
        Rewrite(r"^(torch\.(_C\._(nn|linalg|fft|special|VariableFunctions\w*)|_VF|aten)|_VF|at|aten\.aten)\.", "aten."),
        Rewrite(r"^(executorch\.exir\.dialects\.backend\._ops|exir_ops\.backend|ops)\."),
        Rewrite(r"^torch\.nn\.modules\.\w+\.", "torch.nn."),
        Rewrite(r"^torch\.functional\.", "torch."),
        Rewrite(r"^torch\.(_tensor\.Tensor|_C\._?TensorBase)\.", "torch.Tensor."),
        Rewrite(r"^functional\.", "torch.nn.functional."),
        Rewrite(r"^(?=(linalg|fft|special)\.[a-z]\w*$)(?!fft\.(default|out)$)", "torch."),
    )
    #: Applied to a whole pasted text, before anything is looked for in it.
    printed_lines: tuple[Rewrite, ...] = (
        Rewrite(r"[ \t\r\n\f\v\u00a0]+", " "),
        Rewrite(r"[\u2018\u2019]", "'"),
        Rewrite(r"[\u201c\u201d]", '"'),
        # The colours of a terminal, and words so long that a pattern would crawl over them.
        Rewrite(r"\x1b\[[0-9;]*m|[A-Za-z0-9_]{200,}"),
        Rewrite("', overload='", "."),
        Rewrite(r"call_method\[target=", "call_method[target=torch.Tensor."),
        Rewrite("<built-in (method|function) ", "<aten."),
    )
    default_namespace: str = "aten."
    higher_order: str = HIGHER_ORDER
    #: A name below this may match by its last part alone.
    python_root: str = "torch."
    #: ``x.view`` is looked for below this, unless what stands before the dot is a namespace or one of these.
    methods: str = "torch.Tensor."
    not_tensors: str = r"^(self\.\w+$|(np|numpy|math|cmath|random|os|re|jnp|jax|tf|builtins|_?operator|prim|onnx)\.)"
    #: What a loose comparison leaves out of a name in lower case.
    not_letters: str = "[^a-z0-9]"
    #: A name in a pasted line, and one that is surely meant as a name.
    token: str = r"[A-Za-z_]\w*(?:(?:::|\.)\w+)*"
    qualified: str = r"\.|::|^executorch_"
    #: What stands before a word in quotes that is a name, and before one that is only a value or a parameter.
    opening_quote: str = r"""['"`]$"""
    quoted_value: str = r"(= ?|argument |attribute ).$"
    #: A string, a bracket, a comma, or what lies between them; and an argument that has a name.
    call_piece: str = r"""'[^']*'|"[^"]*"|[^'"()\[\]{},]+|."""
    keyword: str = r"^([A-Za-z_]\w*)=(?!=)"
    #: A value that chooses a path by what it is, and one of which it only counts that it is a number.
    choice: str = r"^('.*'|True|False|None|torch\.\w+)$"
    number: str = r"^-?\.?\d"
    #: Methods of a module that set its argument ``training``.
    modes: tuple[tuple[str, str], ...] = ((".eval()", "False"), (".train(False)", "False"), (".train()", "True"))
    #: These stand in too many messages to be found bare.
    common_words: tuple[str, ...] = ("none",)
    #: From each of these lengths on, a name may have one more typo.
    typo_lengths: tuple[int, ...] = (4, 10)
    #: A dispatcher's message alone has 14,000 characters, and a traceback comes before it.
    longest_query: int = 60_000
    longest_call: int = 1000
    most_names: int = 100
    #: The arguments of later calls in a text are not read.
    most_calls: int = 200


RULES = Rules()


def rewritten(text: str, rewrites: tuple[Rewrite, ...] = RULES.rewrites) -> str:
    for each in rewrites:
        text = re.sub(each.pattern, each.replacement, text, flags=re.IGNORECASE if each.ignore_case else 0)
    return text


def spelled(name: str) -> str:
    """Rewrite a name to the form in which the lookup compares it."""
    return rewritten(rewritten(name), RULES.printed_names)


def spelling(item: str) -> str:
    """Return what the module, function and method of one operation share: ``leakyrelu`` for ``nn.LeakyReLU``."""
    return item.rpartition(".")[2].replace("_", "").lower()


def rankless_spelling(item: str) -> str:
    """Return the spelling without its rank: ``batchnorm`` for both ``BatchNorm2d`` and ``batch_norm``."""
    return re.sub(r"\dd$", "", spelling(item))
