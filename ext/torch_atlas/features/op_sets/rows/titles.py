"""What the title of a column, or the key of a field, says that it holds."""

import re

from torch_atlas.features.op_sets.rows.dtypes import dtype_named
from torch_atlas.features.op_sets.rows.words import Says, stance, words

#: The surest first.
_NAMES = ("op", "func", "operator", "operation", "overload", "name", "schema", "target", "function", "api", "kernel")
#: The rank from which a title, such as "ONNX op", may be about something other than torch's operators.
OF_ANOTHER_TOOL = 2 * len(_NAMES)
_NAME = re.compile(rf"(?:(\w+(?: \w+)?) )??({'|'.join(_NAMES)}|opname|算子|算子名称)s?(?: names?)?")
_OF_TORCH = re.compile(r"aten|torch|edge|\bfx\b")
_STATUS = re.compile(
    r"(?:(?:is|op|operator|currently|current|implementation) )*"
    r"(?:(?:support(?:ed|s)?|implemented|status|state|available|availability|enabled?|completed?|done|是否支持) ?)+"
    r"(?:level|yet|y n|yes no)?"
)
_DTYPES = re.compile(r"(?:(?:supported|allowed|compute|input|tensor) )*(?:(?:d|data|scalar) ?types?|types|precisions?)")
_NOTES = re.compile(
    r"\b(?:note|comment|remark|reason|description|detail|constraint|limitation|restriction|doc|since|version)s?$"
)
_KERNEL = re.compile(r"kernel|impl|implementation|backend|lowering|converter")
_EXCLUSION = re.compile(r"except|(?:exclude|excluded|unsupported)(?: overloads)?")
_TRAITS = re.compile(
    r"^(?:supports|requires|needs|allows?|id|index|no|nr|row)\b|\b(?:in ?place|dynamic|autograd|backward|grad|training"
    r"|quant\w*|deterministic|core|composite|structured|broadcast\w*|fus\w+|mutable|mutates|view|priority|version"
    r"|since|count|rank|cost|inputs|outputs|args|contiguous|channels last|commutative|differentiable)\b"
)


def name_rank(title: str) -> int | None:
    """For a title that announces operators' names, such as "ATen op". The lowest is the surest."""
    if not (found := _NAME.fullmatch(words(title))) or "." in title.rstrip(".") or "::" in title:
        return None
    rank = _NAMES.index(found[2]) if found[2] in _NAMES else 0
    return rank + (0 if _OF_TORCH.search(found[1] or "") else OF_ANOTHER_TOOL if found[1] else len(_NAMES))


def is_status(title: str) -> bool:
    return _STATUS.fullmatch(words(title)) is not None


def is_opposite_status(title: str) -> bool:
    """Such as "Unsupported", where a yes means no."""
    return stance(title) is Says.NO and not is_trait(title)


def is_dtypes(title: str) -> bool:
    return _DTYPES.fullmatch(words(title)) is not None


def dtype_of_column(title: str) -> str:
    """For a table with a column of ticks for each dtype."""
    parent, _, last = title.rpartition(".")
    return dtype_named(last if is_dtypes(parent) or is_status(parent) else title)


def is_notes(title: str) -> bool:
    return _NOTES.search(words(title)) is not None


def is_kernel(title: str) -> bool:
    return _KERNEL.fullmatch(words(title)) is not None


def is_exclusion(title: str) -> bool:
    """It may list the overloads that a row leaves out."""
    return _EXCLUSION.fullmatch(words(title)) is not None


def is_trait(title: str) -> bool:
    """A no in such a column says something else of an operator than that the backend lacks it."""
    is_about_support = re.search(r"\b(support(s|ed)?|status)$", words(title))
    return title.strip() == "#" or (_TRAITS.search(words(title)) is not None and not is_about_support)
