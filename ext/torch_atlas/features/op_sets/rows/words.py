"""The words and marks with which backends say whether they have an operator."""

import re
from enum import Enum
from functools import lru_cache


class Says(Enum):
    YES = "yes"
    NO = "no"
    UNCLEAR = "unclear"


TICK = re.compile(r"[✓✔✅☑√🟢]|:(?:white_|heavy_)check_mark:|\[[xX]\]")
_CROSS = re.compile(r"[✗✘❌✖✕☒☐❎⛔🚫🔴]|(?<!\w)×(?!\w)|:(?:x|no_entry|no_entry_sign):|\[ \]")
_CAUTION = re.compile(r"[🚧⚠🟡❓]|:(?:warning|construction):")
MARK = re.compile(f"(?:{TICK.pattern}|{_CROSS.pattern}|{_CAUTION.pattern})\ufe0f?")

#: These answer whatever the title of their column asks. The others mean the same under any title.
_YES = re.compile(r"yes|y|true|on|1|1 0|ja|wahr|oui|vrai|sí|verdadero|是")
_NO = re.compile(r"no|n|false|off|0|0 0|nein|falsch|non|faux|falso|否")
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
_HEDGES = (
    r"partial(?:ly)?|partly|limited|maybe|unknown|untested|wip|tbd|in progress|pending|future|upcoming|next|will"
    r"|deprecated|fall(?:s|ing)? ?backs?|to ?cpu|cpu only|decomposed|via decompositions?|skip(?:ped|s)?"
    r"|ignored?|xfails?|except(?:ions)?|not|gaps|wish ?list|requested|known issues|limitations"
)
_FILLER = (
    r"op(?:erator|eration)?s?|overloads?|functions?|kernels?|names?|aten|prims|core|py ?torch|list(?:ed)?|of|for|the"
    r"|these|this|following|below|is|are|we|do|does|have|has|been|that|which|it|yet|still|now|currently|fully|all"
    r"|support|at the moment|so far"
)
_NEGATIVE = re.compile(rf"\b(?:{_LACKS})\b")
_POSITIVE = re.compile(rf"\b(?:{_HAS})\b")
_HEDGE = re.compile(rf"\b(?:{_HEDGES})\b")
_ONLY_FILLER = re.compile(rf"(?: ?\b(?:{_FILLER}|\d+)\b)*(?: ?\b(?:on|by|in)\b.*)?")
#: "Whatever is not listed here is unsupported" is not about what is listed.
_OF_THE_REST = re.compile(
    r"\b(?:not (?:listed|in th|on th|shown)|unlisted|all other|any other|else|otherwise|the rest)"
)
_OF_BOTH = re.compile(r"supported (?:\w+ )?(?:(?:and|or|vs|versus) )?(?:un|not )supported|supported and supported")
_NEGATION = re.compile(r"\b(?:no \w|cannot|\w+n t\b|without|never|lack)")
_SUPPORTED_WITH = re.compile(r"support\w* (?:.*\b(?:and|with) .*limitations|without|with no)")
_CONDITION = re.compile(r" ?(?:for(?! now)|when|if|with|unless)\b")
_LONGEST = 300


@lru_cache(maxsize=4096)
def words(text: str) -> str:
    """``is supported`` for ``isSupported``, ``is_supported`` and ``Is supported?``."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text[:_LONGEST]).lower()))


def is_negative(text: str) -> bool:
    return _NEGATIVE.search(words(text)) is not None


def is_positive(text: str) -> bool:
    return _POSITIVE.search(words(text)) is not None and not is_doubtful(text)


def is_doubtful(text: str) -> bool:
    return is_negative(text) or _HEDGE.search(words(text)) is not None


def _opening(cell: str) -> str:
    return words(re.split(r"[(,;:]|\. | [-–—] ", MARK.sub("", cell[:_LONGEST]).lstrip(" ("), maxsplit=1)[0])


@lru_cache(maxsize=4096)
def answer(cell: str) -> Says | None:
    """Of a yes, a no, a tick or a cross, with or without a remark after it."""
    if _CROSS.match(cell) or _NO.fullmatch(_opening(cell)):
        return Says.UNCLEAR if TICK.search(cell) else Says.NO
    if _CAUTION.match(cell) or (TICK.match(cell) and (_CROSS.search(cell) or statement(cell) not in (None, Says.YES))):
        return Says.UNCLEAR
    if TICK.match(cell) or _YES.fullmatch(_opening(cell)):
        return Says.UNCLEAR if cell.endswith("?") or cell.startswith("-") else Says.YES
    return None


@lru_cache(maxsize=4096)
def statement(cell: str) -> Says | None:
    """Of a cell such as "supported" or "not implemented yet". "Not supported for int64" is only a constraint."""
    text = re.sub(r"^(?:(?:this|op|operator|it|is|are|currently|still) )+", "", _opening(cell))
    if found := _NEGATIVE.match(text):
        rest = text[found.end() :]
        if _CONDITION.match(rest):
            return None
        return Says.NO if _ONLY_FILLER.fullmatch(rest) and not re.search(r"\b(on|in)\b", rest) else Says.UNCLEAR
    if _HEDGE.fullmatch(re.sub(r"^cpu (?=fall)| (?:support(?:ed)?|implemented|to (?:the )?cpu)$", "", text)):
        return Says.UNCLEAR
    return Says.YES if _POSITIVE.fullmatch(text.removeprefix("fully ")) else None


def says(cell: str) -> Says | None:
    return answer(cell) or statement(cell)


@lru_cache(maxsize=4096)
def stance(heading: str) -> Says | None:
    """What a heading, or a key, says of the operators below it. None for one such as "Convolutions"."""
    if _CROSS.search(heading) and not TICK.search(heading):
        return Says.NO
    text = words(re.sub(r"(?<=\w) \([^()]*\)", "", heading[:_LONGEST]))
    if _OF_THE_REST.search(text) or _OF_BOTH.search(text):
        return None
    if _NEGATIVE.search(text):
        rest = " ".join(_NEGATIVE.sub("", text).split())
        return Says.NO if _ONLY_FILLER.fullmatch(rest) else Says.UNCLEAR
    if _NO.fullmatch(text) and not text[0].isdigit():
        return Says.NO
    if (is_doubtful(heading) or _NEGATION.search(text)) and not _SUPPORTED_WITH.search(text):
        return Says.UNCLEAR
    is_plain = _POSITIVE.search(text) and _ONLY_FILLER.fullmatch(" ".join(_POSITIVE.sub("", text).split()))
    return Says.YES if is_plain or text in ("yes", "true") else None
