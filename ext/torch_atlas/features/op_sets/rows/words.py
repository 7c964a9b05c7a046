"""Reads what a cell, a heading or a note says of an operator, and the names that backends give to dtypes."""

import re
from enum import Enum
from functools import lru_cache

#: As in torch and in its C++ ScalarType, where an int has 32 bits and a char is signed.
_FLOATS = {"half": 16, "float": 32, "double": 64}
_NICKNAMES = {"byte": "uint8", "char": "int8", "short": "int16", "int": "int32", "long": "int64", "boolean": "bool"}
_NICKNAMES |= {name: f"float{bits}" for name, bits in _FLOATS.items()} | {"i1": "bool"}
_NICKNAMES |= {kind + name: f"complex{2 * bits}" for name, bits in _FLOATS.items() for kind in ("c", "complex")}
_KINDS = {"f": "float", "fp": "float", "bf": "bfloat", "i": "int", "s": "int", "si": "int", "u": "uint", "ui": "uint"}
_QUALIFIER = re.compile(r"^(?:(?:torch|np|numpy|at|c10|scalartype|dtype|datatype)(?:\.|::))*(?:dt_|k(?=[a-z]{3}))?")
_TORCH_NAME = re.compile(
    r"bool|bfloat16|float(8|16|32|64)|float[48]_e\dm\d\w*|u?int(4|8|16|32|64)|complex(32|64|128)|qu?int(8|32)|quint\dx\d"
)
_ALL = "bool uint8 int8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128"
_ALL_BUT = re.compile(
    r"(?:all (?:d?types )?)?(?:but|except|excluding|no|(?:not |un)supported for|not)(?: for)? (.+)", re.I
)
_SEPARATOR = re.compile(r"[\s,;/|、\uff0c`'\"\[\]{}]+")


def dtype_named(text: str) -> str:
    """Return torch's name for a dtype, or an empty text if it is none."""
    name = _QUALIFIER.sub("", text.strip().lower()).removesuffix("_t")
    name = re.sub(r"^[a-z]+(?=\d)", lambda kind: _KINDS.get(kind[0], kind[0]), _NICKNAMES.get(name, name))
    return name if _TORCH_NAME.fullmatch(name) else ""


def all_but(dtypes: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name for name in _ALL.split() if dtypes and name not in dtypes)


def dtypes_mentioned(cell: str) -> tuple[str, ...]:
    return tuple(filter(None, map(dtype_named, _SEPARATOR.split(cell))))


@lru_cache(maxsize=4096)
def dtypes_in(cell: str) -> tuple[str, ...]:
    """Return the dtypes that a cell allows, or nothing unless all of it is understood."""
    if others := _ALL_BUT.fullmatch(cell):
        return all_but(dtypes_in(others[1]))
    parts = [part for part in _SEPARATOR.split(cell) if part.lower() not in ("", "and", "or", "only")]
    names = [dtype_named(part) for part in parts]
    # "int" and "float" may mean every size, except among C's other names.
    vague = {"int", "float"} & set(parts) and not {"half", "double", "short", "long"} & set(parts)
    return tuple(dict.fromkeys(names)) if all(names) and not vague else ()


class Says(Enum):
    YES = "yes"
    NO = "no"
    UNREAD = "unread"


TICK = re.compile(r"[✓✔✅☑√🟢]|:(?:white_|heavy_)check_mark:|\[[xX]\]")
_CROSS = re.compile(r"[✗✘❌✖✕☒☐❎⛔🚫🔴]|(?<!\w)×(?!\w)|:(?:x|no_entry|no_entry_sign):|\[ \]")
_SYMBOL = r"[†‡\u2300-\u23ff\u25a0-\u27bf\u2b00-\u2bff\U0001f300-\U0001faff]|(?<![\w:]):[a-z_]+:(?![\w:])|^\[[-~/?]\]"
MARK = re.compile(f"(?:{TICK.pattern}|{_CROSS.pattern}|{_SYMBOL})\ufe0f?")
#: A link, a date, or a number such as a version.
REFERENCE = re.compile(r"(?:see |since |as of |>= ?)?(?:\w+://\S+|\S+\.(?:md|html|rst)\S*|[v#]?\d[\d.,/-]*[x+]?)", re.I)

#: These answer whatever the title of their column asks. The others mean the same under any title.
_YES, _NO = "yes y true on 1 1.0 ja wahr oui vrai sí verdadero 是", "no n false off 0 0.0 nein falsch non faux falso 否"
ANSWERS = dict.fromkeys(_YES.split(), Says.YES) | dict.fromkeys(_NO.split(), Says.NO)
_HAS = (
    r"support(?:ed|s)?|implemented|available|enabled|native(?:ly)?|done|completed?|converted|ready|works?|working|ok"
    r"|pass(?:ed|es|ing)?|stable|beta|experimental|full|allow(?:ed| ?list)?|white ?list|支持"
)
_LACKS = (
    rf"(?:not|never|no longer|no|non|(?:is|are|do|does|ca|wo)n t|cannot)(?: yet| currently| be| been)* (?:{_HAS})"
    r"|un ?(?:supported|implemented|available)|not (?:yet|planned|started)|missing|to ?do|planned|disabled?|removed?"
    r"|dropped|excluded?|(?:black|block|deny) ?list(?:ed)?|blocked|denied|rejected|broken|fail(?:ed|s|ing|ures)?"
    r"|wont ?fix|won t fix|nyi|road ?map|backlog|coming soon|to be (?:supported|implemented|added|done)|不支持"
)
#: Prose needs no option, so it alone is searched for words of warning.
_WARNS = (
    r"partial(?:ly)?|partly|maybe|unknown|untested|wip|tbd|in progress|pending|future|upcoming|later|deferred|out of"
    r"|fall(?:s|ing)? ?backs?|decomposed|skip(?:ped|s)?|ignored?|except|excluding|not|never|cannot|will (?:be|supp\w+)"
)
_ELSEWHERE = re.compile(
    r"\bfall\w* ?back|\b(?:on|to|by) (?:the )?(?:cpu|host)\b|^(?:cpu|host)(?: only)?$|\bno (?:kernel|support)"
    r"|\b(?:not|n t|cannot) (?:yet )?(?:support|implement|run|handle) (?:it|this)|\bno implementation"
)
_FILLER = (
    r"op(?:erator|eration)?s?|overloads?|functions?|kernels?|names?|aten|prims|core|py ?torch|torch|list(?:ed)?|of|for"
    r"|the|these|this|following|below|is|are|we|our|do|does|have|has|been|that|which|it|still|now|currently|fully|all"
    r"|support|at the moment|so far|v?\d+|算子(?:名称)?"
)
#: The kinds of operator, mostly as PyTorch's documentation heads them, and the parts of a document or a registry.
_TOPICS = (
    r"(?:activat|arithmetic|attention|bitwise|broadcast|compar|conv(?:olution|erter)|creat|distance|element|embedding"
    r"|evaluat|factor|index|join|logic|manipulat|math|matri|mutat|norm|pad|point|pool|random|reduc|sampl|shap|slic|sort"
    r"|spectral|transform|trigonometr|upsampl|reshap|tensor|layer|method|modul|func|loss|view|api|type|cast)\w*|and|a|in"
    r"|unary|binary|wise|linear|algebra|linalg|blas|lapack|fft|nn|neural|network|recurrent|dropout|sparse|vision|audio"
    r"|conv|matmul|memory|data|movement|special|basic|common|general|utilit\w+|python|builtin|higher|order"
    r"|place|autograd|custom|official|codegen|quant|quantized decomposed|root|traced|set|edge|schemas?|targets?"
    r"|overview|summary|table|status|coverage|release|version|package|sdk|added|new|through|here"
)
_NEGATIVE, _POSITIVE = re.compile(rf"\b(?:{_LACKS})\b"), re.compile(rf"\b(?:{_HAS})\b")
_WARNING = re.compile(rf"\b(?:{_LACKS}|{_WARNS})\b")
_DOUBT = re.compile(rf"{_WARNING.pattern}|\b(?:no \w|\w+n t\b|without|lack|limited|next|gaps|deprecated)")
_KNOWN = re.compile(rf"\b(?:{_TOPICS}|{_FILLER}|{_HAS})\b")
_ONLY_FILLER = re.compile(rf"(?: ?\b(?:{_FILLER}|yet)\b)* ?")
#: "Whatever is not listed here is unsupported" is not about what is listed, and nor is a title that names both sides.
_OF_OTHERS = re.compile(
    r"\b(?:not (?:listed|shown)|not (?:in|on) th\w+ (?:list|table|page)|unlisted|(?:all|any) other|else|the rest)\b.* "
    r"(?:is|are|falls?|runs?)\b|\bsupported (?:\w+ )?(?:and|or|vs|versus) (?:un|not )supported"
)
_SUBJECT = re.compile(r"^(?:(?:this|op|operator|it|is|are|does|do|currently|still|fully|but|we|have|has|support) )+")
_CONDITION = re.compile(r" (?:for(?! now)|when|if|with|unless)\b|^removed (?:via|by|during) ")
_CLAUSE_END = re.compile(r"[(),;:\n]|\.(?: |$)| [-–—] ")
_LONGEST = 1000


@lru_cache(maxsize=4096)
def words(text: str) -> str:
    """Return ``is supported`` for ``isSupported``, ``is_supported`` and ``Is supported?``."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text[:_LONGEST]).lower()))


def is_negative(text: str) -> bool:
    return _NEGATIVE.search(words(text)) is not None


def is_doubtful(text: str) -> bool:
    return _DOUBT.search(words(text)) is not None or _CROSS.search(text) is not None


def is_positive(text: str) -> bool:
    return bool(_POSITIVE.search(words(text))) and not is_doubtful(text) and not in_prose(text)


def _clauses(text: str) -> list[str]:
    parts = _CLAUSE_END.split(re.sub(r"\w+://[^\s)]+", "", MARK.sub(",", text[:_LONGEST])))
    return [part.strip() for part in parts if part.strip()]


def _verdict(part: str) -> Says | None:
    if MARK.fullmatch(part):
        return Says.YES if TICK.match(part) else Says.NO if _CROSS.match(part) else Says.UNREAD
    text = _SUBJECT.sub("", words(part))
    if (denial := _NEGATIVE.match(text)) and _ONLY_FILLER.fullmatch(text[denial.end() :]):
        return Says.NO
    if _POSITIVE.fullmatch(text) and part[-1].isalnum():
        return Says.YES
    return ANSWERS.get(part.lower()) or (Says.UNREAD if _WARNING.fullmatch(text) else None)


@lru_cache(maxsize=4096)
def says(cell: str) -> Says | None:
    """Read a cell that opens with a verdict. After a yes, only dtypes, a version or a link are understood."""
    marks, clauses = MARK.findall(cell[:_LONGEST]), _clauses(cell)
    said = [_verdict(part) for part in (*marks, *clauses)]
    if not said or said[0] is not Says.YES:
        return Says.UNREAD if said and said[0] and Says.YES in said else next(iter(said), None)
    rest = ", ".join(part for part in (*marks, *clauses) if _verdict(part) is not Says.YES or part.isdigit())
    is_read = rest in ("", cell) or dtypes_in(rest) or (REFERENCE.fullmatch(rest) and not rest.isdigit())
    return Says.YES if is_read and not cell.startswith("(") else Says.UNREAD


def dtypes_after_yes(cell: str) -> tuple[str, ...]:
    return dtypes_in(cell) or dtypes_in(", ".join(part for part in _clauses(cell) if _verdict(part) is not Says.YES))


@lru_cache(maxsize=4096)
def in_prose(note: str) -> Says | None:
    """Find whether a note denies its operator, or may. "Not supported for int64" and "TODO: speed" do not."""
    clauses = [_SUBJECT.sub("", words(part)) for part in _clauses(re.sub(r"(?i)^to ?do: (?!impl|supp|add)", "", note))]
    if clauses and _NEGATIVE.match(clauses[0]) and says(note) is Says.NO:
        return Says.NO
    warns = any(
        _ELSEWHERE.search(text) or (_WARNING.match(text) and not dtypes_in(text))
        for text in clauses
        if not _CONDITION.search(text)
    )
    return Says.UNREAD if warns or (MARK.match(note) and not TICK.match(note)) or words(note) == "no" else None


def takes_a_side(text: str) -> bool:
    return stance(text) in (Says.YES, Says.NO) or is_doubtful(text)


@lru_cache(maxsize=4096)
def stance(heading: str, names: frozenset[str] = frozenset()) -> Says | None:
    """Read a heading or a key, in which the backend's ``names`` may stand. One such as "Pooling" gives None."""
    text, marks = words(heading), {_verdict(mark) for mark in MARK.findall(heading)}
    if _OF_OTHERS.search(text):
        return None
    rest = re.sub(r"\b(?:on|by|in)\b.*", "", " ".join(_NEGATIVE.sub("", text).split()))
    if marks == {Says.NO} or text in ("no", "false") or (_NEGATIVE.search(text) and _ONLY_FILLER.fullmatch(rest)):
        return Says.NO
    if is_doubtful(heading) or Says.UNREAD in marks or set(_KNOWN.sub("", text).split()) - names - {"yes", "true"}:
        return Says.UNREAD
    return Says.YES if _POSITIVE.search(text) or text in ("yes", "true") else None
