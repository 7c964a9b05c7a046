"""Tells operators' names from what is written around them."""

import re
from functools import lru_cache

from torch_atlas.features.op_sets.rows.words import MARK, Says, dtype_named, in_prose, says, stance, takes_a_side

_NAME = r"[A-Za-z_]\w*+(?:(?:::|\.)\w++)*+"
_QUALIFIED = re.compile(r"\w::\w|\b(?:aten|prims|higher_order|ops)\.\w", re.IGNORECASE)
_RETURNS = r"(?:\((?:[^()]|\([^()]*\))*+\)|[^\s,;`]+)"
_WHOLE_SCHEMA = re.compile(rf"`*({_NAME} ?\(.*\) *-> *{_RETURNS})`*(.*)", re.S)
_SCHEMA_WITHOUT_RETURNS = re.compile(rf"{_NAME}\((?:(?:Tensor|Scalar|SymInt|int|float|bool|str)\b.*|\.\.\.)?\)", re.S)
_BULLET = re.compile(r"(?:[-*+•]|\d+[.)])\s+")
_PHRASE = re.compile(r"\W*[^\W\d_]+(?:[ /&'-]+\w+)*\W*")
_STRUCK = re.compile(r"~~.*~~|<(?:s|del|strike)>.*", re.S)
_NAME_AND_REMARK = re.compile(rf"[`*'\"]*({_NAME})[`*'\"]*(?:\s*[:=]\s|\s+[-–—]\s|(?=\s*\()|(\s))(.*)", re.S)


def is_qualified(text: str) -> bool:
    return _QUALIFIED.search(text) is not None


def is_schema(text: str) -> bool:
    return bool(_WHOLE_SCHEMA.fullmatch(text) or _SCHEMA_WITHOUT_RETURNS.fullmatch(text.strip("`")))


@lru_cache(maxsize=4096)
def is_name(text: str) -> bool:
    """Say whether it looks like an operator's name. ``yes`` and ``fp32`` do not, but ``full`` is one."""
    if not re.fullmatch(_NAME, text := text.strip("`*'\"")):
        return is_schema(text)
    return is_qualified(text) or text == "full" or not (dtype_named(text) or says(text))


def is_dotted_name(text: str) -> bool:
    return ("." in text or "::" in text) and is_name(text)


def marked_apart(cell: str) -> list[str]:
    """Split a cell such as ``add, ~~mul~~``, in which each name has its own mark. Any other gives nothing."""
    parts = [part.strip() for part in re.split(r"[,\n]", cell)]
    if len(parts) < 2 or not any(MARK.search(part) or _STRUCK.fullmatch(part) for part in parts[1:]):
        return []
    return parts if all(is_name(names_in(part)[0][0]) for part in parts) else []


def names_in(cell: str) -> tuple[list[str], str]:
    """Return the names in a cell or a list item, and the remark beside them. Any other text is one name."""
    if re.fullmatch(_NAME, cell):
        return [cell], ""
    text = cell[bullet.end() :] if (bullet := _BULLET.match(cell)) else cell
    marks = " ".join(MARK.findall(text))
    # A name may have its Python symbol after it, as in "torch.add / +".
    text = re.sub(r" / [-+*/%&|^~<>=!@]+$", "", MARK.sub("", text).strip())
    if footnote := re.fullmatch(rf"`*({_NAME})`* ?(\*+)", text):
        return [footnote[1]], f"{marks} {footnote[2]}".strip()
    if _STRUCK.match(text) or "\u0336" in text:
        marks, text = "✗", re.sub(r"~~|</?(?:s|del|strike)>|\u0336", "", text).strip()
    if found := _WHOLE_SCHEMA.fullmatch(text):
        remark = found[2].strip(" \t\n-–—:,;|()")
        schema = " ".join(found[1].split())
        return [re.sub(r"^(\S+) \(", r"\1(", schema)], f"{marks} {remark}".strip()
    if is_schema(text):
        return [" ".join(text.strip("`").split())], marks
    parts = [part for part in re.split(r"[\s,;/]+", text) if part]
    # After a name with a namespace, one bare word is a remark, as in "aten.mul, cpu".
    if len(parts) == 2 and is_qualified(parts[0]) and is_name(parts[0]) and parts[1].isidentifier():
        return [parts[0].strip("`*'\"")], f"{marks} {parts[1]}".strip()
    if parts and all(map(is_dotted_name if not re.search(r"[,;/\n]", text) and parts[1:] else is_name, parts)):
        return [part.strip("`*'\"") for part in parts], marks
    if found := _NAME_AND_REMARK.fullmatch(text):
        name, remark = found[1], found[3].strip()
        remark = remark[1:-1] if re.fullmatch(r"\([^()]*\)", remark) else remark
        # Any sentence starts with a word and a space.
        if not found[2] or is_dotted_name(name) or text.startswith("`") or (is_name(name) and says(remark)):
            return [name], f"{marks} {remark}".strip()
    return [text or cell], marks


def is_heading(text: str, following: str = "") -> bool:
    """Tell whether a line among names heads those below it. Without a verdict, it must not look like the next."""
    names, remark = names_in(text)
    if is_qualified(text) or is_dotted_name(names[0]) or (remark and names[0].islower() and is_name(names[0])):
        return False
    after = names_in(following)[0][0]
    if all(map(is_name, names)) or dtype_named(text):
        return is_qualified(after) and re.fullmatch(r"[A-Z][a-z]{4,}", text) is not None
    return takes_a_side(text) or bool(_PHRASE.fullmatch(text) and is_name(after) and not after.istitle())


def heads_rows(comment: str, *, is_first: bool) -> bool:
    """Tell whether a comment is a heading. The first may be about the file, and any may be a name commented out."""
    text = comment.strip("#/=-* ")
    if says(text) or stance(text) in (Says.YES, Says.NO) or (takes_a_side(text) and text.endswith(":")):
        return not re.match(r"(?i)to ?do: ", text)
    is_short = len(text.split()) < 4 and _PHRASE.fullmatch(text) and not (is_name(text) and text.islower())
    return not is_first and bool(is_short or in_prose(text))
