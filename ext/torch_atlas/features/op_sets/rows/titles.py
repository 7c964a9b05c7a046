"""What the title of a column, or the key of a field, says that it holds. A title is known only as a whole."""

import re
from functools import lru_cache

from torch_atlas.features.op_sets.rows.words import Says, dtype_named, is_doubtful, stance, words

#: The surest first.
_NAMES = ("op", "func", "operator", "operation", "overload", "name", "schema", "target", "function", "api", "kernel")
#: The rank from which a title, such as "ONNX op", may be about something other than torch's operators.
OF_ANOTHER_TOOL = 2 * len(_NAMES)
_NAME = re.compile(rf"(?:(\w+(?: \w+)?) )??({'|'.join(_NAMES)}|opname|算子|算子名称|api名称)s?(?: names?)?")
_OF_TORCH = re.compile(r"aten|torch|edge|\bfx\b")
_KINDS = {
    "status": r"(?:(?:is|op|operator|currently|current|implementation) )*(?:(?:support(?:ed|s)?|implemented|status"
    r"|state|available|availability|enabled?|completed?|done|是否支持) ?)+(?:level|yet|y n|yes no)?",
    "dtypes": r"(?:(?:supported|allowed|compute|input|tensor) )*(?:(?:d|data|scalar) ?types?|types|precisions?)",
    "exclusions": r"except|(?:excluded?|unsupported) (?:overloads|(?:d|data )?types)|exclude",
    "overloads": r"overloads?(?: name)?",
    "release": r"(?:(?:supported|available|added|introduced|min|minimum|sdk) )?(?:since|version|release)|added(?: in)?",
    "manner": r"impl|implementation|lowering|converter",
    "topic": r"(?:op |operator )?(?:category|group|kind|type|family|section)",
    "notes": r"(?:\w+ )*(?:note|notiz|comment|remark|reason|description|detail|constraint|limitation|restriction"
    r"|doc|documentation|link|url|summary|example|owner|author|signature|namespace)s?|why|info|limits",
    "trait": r"(?:supports |is |has )?(?:in ?place|dynamic shapes?|autograd|backward|deterministic|core aten|composite"
    r"|differentiable|broadcast\w*|quantization(?: mode| scheme)?|output d?types?|inputs|outputs|args|id|index|no|nr"
    r"|commutative|mutable|channels last|structured|priority|requires (?:output allocator|native multidevice)|)",
}


def name_rank(title: str) -> int | None:
    """Rank a title that announces operators' names, such as "ATen op". The lowest is the surest."""
    if not (found := _NAME.fullmatch(words(title))) or "." in title.rstrip(".") or "::" in title:
        return None
    rank = _NAMES.index(found[2]) if found[2] in _NAMES else 0
    return rank + (0 if _OF_TORCH.search(found[1] or "") else OF_ANOTHER_TOOL if found[1] else len(_NAMES))


@lru_cache(maxsize=4096)
def kind_of(title: str) -> str:
    """Return a key of ``_KINDS``, "tick" for a dtype, "opposite" where a yes means no, or "" if it is not known."""
    if dtype_of_column(title):
        return "tick"
    if kind := next((kind for kind, pattern in _KINDS.items() if re.fullmatch(pattern, words(title))), ""):
        return kind if words(title) or title == "#" else ""
    if stance(title) is Says.NO:
        return "opposite"
    if name_rank(title) is not None and words(title) != "target" and not is_doubtful(title):
        return "kernel"
    return kind if "." in title and (kind := kind_of(title.partition(".")[0])) in ("notes", "trait") else ""


def dtype_of_column(title: str) -> str:
    parent, _, last = title.rpartition(".")
    return dtype_named(last if parent and kind_of(parent) in ("dtypes", "status") else title)
