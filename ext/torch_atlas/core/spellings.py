"""The rules by which a typed name is matched, as data.

The command's lookup, the op-set reader and the roles apply them in Python, and the site gives them to lookup.js. So a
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
    """For one type of object."""

    #: What the lookup calls it, if not by its kind.
    tag: str = ""
    #: Taking this off a name leaves its short form.
    qualifier: str = ""
    #: Of equally close matches, the lowest comes first. A name that starts with ``preferred`` has rank 0.
    rank: int = 2
    preferred: str = ""
    #: In a line of prose, a single word that is such a name is surely meant as one.
    found_bare: bool = False


class Rules(msgspec.Struct, frozen=True):
    #: Applied in order to all that is typed.
    rewrites: tuple[Rewrite, ...] = (
        Rewrite("::", "."),
        # What Python and ExecuTorch write before an operator's namespace.
        Rewrite(r"^(torch\.ops\.|(executorch\.exir\.dialects\.|exir_ops\.|ops\.)?edge\.(_ops\.)?)", ignore_case=True),
        Rewrite("^executorch_exir_dialects_edge__ops_"),
        Rewrite(r"^torch\._higher_order_ops\.(\w+\.)?", HIGHER_ORDER),
        # Its Python function and its operator differ in name.
        Rewrite(r"^(higher_order\.)?map$", f"{HIGHER_ORDER}map_impl"),
        Rewrite(r"^F\.", "torch.nn.functional."),
        Rewrite(r"^(?=(nn|Tensor)\.)", "torch."),
        Rewrite("^noqengine$", "none", ignore_case=True),
    )
    default_namespace: str = "aten."
    #: A name below this may match by its last part alone.
    python_root: str = "torch."
    #: What a loose comparison leaves out of a name in lower case.
    not_letters: str = "[^a-z0-9]"
    #: A name in a pasted line, one that is surely meant as a name, and one that is surely Python's.
    token: str = r"[A-Za-z_]\w*(?:(?:::|\.)\w+)*"
    qualified: str = r"\.|::|^executorch_"
    python_name: str = r"^(torch|F)\."
    #: These stand in too many messages to be found bare.
    common_words: tuple[str, ...] = ("none",)
    #: From each of these lengths on, a name may have one more typo.
    typo_lengths: tuple[int, ...] = (4, 10)
    longest_query: int = 2000
    most_tokens: int = 100


RULES = Rules()


def rewritten(text: str) -> str:
    for each in RULES.rewrites:
        text = re.sub(each.pattern, each.replacement, text, flags=re.IGNORECASE if each.ignore_case else 0)
    return text
