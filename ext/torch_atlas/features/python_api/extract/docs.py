"""What the docstrings of the installed torch say about each public name, as plain text."""

import inspect
import re
import unicodedata
from typing import Any

import torch

from torch_atlas.calls.extract.python.names import Public, docstring, plain_overloads, public_names
from torch_atlas.calls.extract.python.signatures import parameter_names
from torch_atlas.core.events import Request
from torch_atlas.core.names import operator_of
from torch_atlas.document.visible import cut, visible
from torch_atlas.features.python_api.records import PublicName, PublicNames
from torch_atlas.worker.loading import dispatcher_overloads, load_operators
from torch_atlas.worker.public_names import importable_name
from torch_atlas.worker.sources import custom_op_doc

_INLINE = re.compile(
    r"""
      ``(?P<literal>.+?)``
    | :(?P<role>[\w:]+):`(?P<content>[^`]*)`
    | `(?P<link>[^`<]+?)\s*(?:<[^`]*>)?`_+
    | `(?P<quoted>[^`]+)`
    | (?<![\w*])(?P<stars>\*\*?)(?P<stressed>\w(?:[^*`]*[^\s*(,])?)(?P=stars)(?![\w*])
    | \\(?P<escaped>[_*`]|(?=\ ))
    """,
    re.VERBOSE,
)
_PYTHON_ROLES = ("attr", "class", "data", "exc", "func", "meth", "mod", "obj")
#: Its title, and then where it leads.
_TITLED = re.compile(r"(.+?)\s*<[\w./-]+>")

_GROUP = r"\{([^{}]*)\}"
_FONT = re.compile(r"\\(?:text\w*|math[a-z]+|operatorname|boldsymbol)" + rf"(?:\{{{_GROUP}\}}|{_GROUP})")
_FRACTION = re.compile(r"\\[dt]?frac" + _GROUP * 2)
_ROOT = re.compile(r"\\sqrt" + _GROUP)
_SCRIPT = re.compile(r"(?<=[_^])" + _GROUP)
#: Braces that only group: they follow neither a command, nor its earlier argument, nor the sign of a script.
_BARE_GROUP = re.compile(r"(?<![\w^}\\\]])" + _GROUP)
_TERM = re.compile(r"\*|[\d.]+|[^\W\d]\w*(\([^()]*\))?")
_COMMAND = re.compile(r"\\([a-zA-Z]+)(?![a-zA-Z{])|\\([_,; ])")
_SYMBOLS = {
    **{"times": "×", "otimes": "⊗", "odot": "⊙", "cdot": "·", "ast": "*", "pm": "±", "infty": "∞", "sum": "∑"},
    **{"leq": "≤", "le": "≤", "geq": "≥", "ge": "≥", "neq": "≠", "approx": "≈", "sim": "~", "in": "∈"},
    **{"rightarrow": "→", "to": "→", "lceil": "⌈", "rceil": "⌉", "lfloor": "⌊", "rfloor": "⌋"},
    **{"left": "", "right": "", "dots": "…", "ldots": "…", "lambda": "λ", "Lambda": "Λ"},
    **{name: name for name in ("exp", "log", "ln", "max", "min", "sin", "cos", "tan", "sinh", "cosh", "tanh", "det")},
}


def plain_text(markup: str) -> str:
    return _INLINE.sub(_without_markup, markup)


def _without_markup(found: re.Match[str]) -> str:
    if not found["role"]:
        return found["literal"] or found["link"] or found["quoted"] or found["stressed"] or found["escaped"]
    role, content = found["role"].rpartition(":")[2], found["content"]
    if role == "math":
        return _formula(content)
    if role in (*_PYTHON_ROLES, "ref", "doc", "term") and (titled := _TITLED.fullmatch(content)):
        return titled[1]
    if role in _PYTHON_ROLES:
        name = content.lstrip("!\\")
        return name.lstrip("~").rpartition(".")[2] if name.startswith("~") else name
    return content


def _formula(tex: str) -> str:
    """Write TeX in one line, innermost braces first. A command that we do not know keeps its backslash and braces."""
    tex, earlier = _COMMAND.sub(_symbol, tex), None
    while tex != earlier:
        earlier = tex
        tex = _FONT.sub(lambda found: found[1] or found[2] or "", tex)
        tex = _FRACTION.sub(_fraction, tex)
        tex = _ROOT.sub(lambda found: f"√({found[1]})", tex)
        tex = _SCRIPT.sub(lambda found: _term(found[1]), tex)
        tex = _BARE_GROUP.sub(lambda found: found[1], tex)
    return " ".join(tex.split())


def _fraction(found: re.Match[str]) -> str:
    quotient = f"{_term(found[1])} / {_term(found[2])}"
    before, after = found.string[: found.start()].rstrip(), found.string[found.end() :].lstrip()
    # Beside a power, a division or an unwritten product, the slash alone would give another formula.
    return f"({quotient})" if before.endswith(("/", "^")) or re.match(r"[\w(^\\]", after) else quotient


def _term(formula: str) -> str:
    return formula if _TERM.fullmatch(formula) else f"({formula})"


def _symbol(command: re.Match[str]) -> str:
    if not (name := command[1]):
        return "_" if command[2] == "_" else " "
    try:
        return unicodedata.lookup(f"GREEK {'CAPITAL' if name.istitle() else 'SMALL'} LETTER {name}")
    except KeyError:
        return _SYMBOLS.get(name, command[0])


_LONGEST = 240
_SIGNATURE = re.compile(r"(?:\.\. function:: )?[\w.]+(\(.*?\))(?:\s*->\s*.*)?", re.DOTALL)
#: It also matches what is quoted, so that a full stop in there ends nothing.
_SENTENCE_END = re.compile(r"``.+?``|`[^`]+`|(?<!\be\.g)(?<!\bi\.e)(?<!\bal)(?<!\bvs)(?<!\.\.)\.(?=\s+[A-Z`:]|$)")
_STOPS = (".", "!", "?", "。")
_NO_PROSE = re.compile(r"\.\. |(Args|Arguments|Examples?|Returns|Shape|Keyword args):|>>>")
_REFERS = re.compile(r"([Ss]ee|Alias for|Alias of) ([\w.]+?)(?:\(\))?\.?")


def extract(request: Request) -> PublicNames:
    load_operators(request.project)
    names = {name: _described(public) for name, public in public_names().items()}
    docs = {operator_of(name): doc for name, op in dispatcher_overloads().items() if (doc := _operator_doc(name, op))}
    return PublicNames(names, {name: summary for name, doc in docs.items() if (summary := first_sentence(doc))})


def _operator_doc(name: str, op: Any) -> str:
    """Its own, or that of the private function which only calls it, as ``torch._foreach_abs`` does."""
    namespace, base = name.split(".")[:2]
    private = getattr(torch._C._VariableFunctions, base, None) if namespace == "aten" and base.startswith("_") else None
    own = vars(op.overloadpacket).get("__doc__") or vars(op).get("__doc__") or custom_op_doc(op)
    return own or (private.__doc__ if inspect.isbuiltin(private) and not base.startswith("__") else "") or ""


def _described(public: Public) -> PublicName:
    doc = docstring(public)
    # torch.conv2d is the very object that is documented as torch.nn.functional.conv2d.
    own = importable_name(public.value) if public.kind == "function" else ""
    documented_as = own if own in public_names() and own.endswith(f".{public.last}") else public.name
    binds = not inspect.isfunction(public.value) and bool(plain_overloads(public))
    return PublicName(public.kind, parameter_names(public), binds, _summary(public), documented_as if doc else "")


def _summary(public: Public, depth: int = 0) -> str:
    """Many docstrings only point to another, whose sentence says more."""
    sentence = first_sentence(docstring(public))
    if depth < 3 and (found := _REFERS.fullmatch(sentence)):
        namespace = public.name.rpartition(".")[0]
        names = found[2], f"torch.{found[2]}" if "." in found[2] else f"{namespace}.{found[2]}", f"torch.{found[2]}"
        meant = next((public_names()[each] for each in names if each in public_names() and each != public.name), None)
        if meant and (said := _summary(meant, depth + 1)):
            return f"{sentence} {said}" if sentence.startswith("Alias") and not depth else said
    return sentence


def first_sentence(doc: str) -> str:
    """As plain text."""
    for paragraph in re.split(r"\n\s*\n", inspect.cleandoc(doc)):
        lines = paragraph.splitlines()
        while lines and _SIGNATURE.fullmatch(lines[0].strip()):
            lines.pop(0)
        prose = " ".join(" ".join(lines).split())
        if prose and not (paragraph.startswith(" ") or _NO_PROSE.match(prose) or _SIGNATURE.fullmatch(prose)):
            end = next((found.start() for found in _SENTENCE_END.finditer(prose) if found[0] == "."), None)
            sentence = plain_text(prose[:end]).rstrip(":, ")
            return visible(cut(sentence if sentence.endswith(_STOPS) else f"{sentence}.", _LONGEST))
    return ""
