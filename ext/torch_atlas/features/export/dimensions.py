"""Fixed and tied dimensions in words."""

from collections.abc import Iterator

from torch_atlas.document.elements import Block, Code, Ref, Table, Text, bullets, column, lines, paragraph, row, text
from torch_atlas.document.phrases import codes
from torch_atlas.observe.dimensions import Cause, Condition, Dimension, Dimensions


def dimensions_text(found: Dimensions) -> Text:
    """Give a line for the dimensions that stay dynamic, and one for each other dimension and each condition."""
    free = [each.name for each in found.dimensions if _state_text(each) == ("dynamic",)]
    others = (each for each in found.dimensions if each.name not in free)
    return lines(
        [
            text("Dynamic: ", codes(free)) if free else None,
            *(_with_cause(text(Code(each.name), " is ", _state_text(each)), each.cause) for each in others),
            *(text("It requires ", _condition_text(each)) for each in found.conditions),
        ]
    )


def dimension_blocks(found: Dimensions) -> Iterator[Block]:
    if not found.dimensions:
        yield paragraph("No input has a dimension.")
        return
    rows = (row(Code(each.name), _state_text(each), cause_text(each.cause)) for each in found.dimensions)
    yield Table((column("dimension"), column("is"), column("why")), tuple(rows), "dimensions")
    if found.conditions:
        yield paragraph("The program also requires:")
        yield bullets(map(_condition_text, found.conditions))


def _state_text(dimension: Dimension) -> Text:
    if dimension.state == "fixed":
        return text(f"fixed at {dimension.size}")
    if dimension.state == "tied":
        return text("tied to ", Code(dimension.equals))
    return text(
        "dynamic" if dimension.state == "dynamic" else "limited by a condition",
        None if dimension.least is None else f", at least {dimension.least}",
        None if dimension.most is None else f", at most {dimension.most}",
    )


def _condition_text(condition: Condition) -> Text:
    return _with_cause(text(Code(condition.text)), condition.cause)


def _with_cause(statement: Text, cause: Cause) -> Text:
    why = cause_text(cause)
    return text(statement, ": " if why else None, why)


def cause_text(cause: Cause) -> Text:
    """Say why a size is not free. The text is empty where the cause was not observed."""
    who = Ref("op", cause.operator) if cause.operator else Code(cause.function) if cause.function else "the code"
    match cause.reason:
        case "unknown":
            return ()
        case "example":
            return text("export fixes a size of 0 or 1, so give an example in which it is 2 or more")
        case "weight":
            what = text(who, " needs it to fit ", Code(cause.weight))
        case "check":
            what = text(who, " checks it")
        case "unrolled":
            what = text("the decomposition of ", who, " unrolls a loop over it, so it cannot stay dynamic")
        case "number":
            what = text(who, " takes it as a plain number")
    return text(
        what,
        text(", in submodule ", Code(cause.submodule)) if cause.submodule else None,
        " (only once the program is decomposed)" if cause.in_table else None,
        text(", at ", Code(cause.line)) if cause.line else None,
    )
