"""Turns the inline reST and TeX of a docstring into plain text."""

import re
import unicodedata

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
