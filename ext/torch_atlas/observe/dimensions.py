"""What export made of the dimensions of a program's inputs."""

from typing import Literal

from torch_atlas.core.record import Record

#: ``example``: the example's size is 0 or 1. ``weight``: an operator compared it with a weight that has that size.
#: ``check``: any other comparison. ``unrolled``: an operator took it as a plain number, and its decomposition grows
#: with it. ``number``: any other use as a plain number. ``unknown``: we did not watch the export.
Reason = Literal["example", "weight", "check", "unrolled", "number", "unknown"]


class Cause(Record, frozen=True):
    """Says what was running when export took a size for granted."""

    reason: Reason = "unknown"
    #: Empty if it was Python code between operators.
    operator: str = ""
    #: That code, if it is PyTorch's, as in ``LSTM.check_input``.
    function: str = ""
    weight: str = ""
    submodule: str = ""
    #: Of the user's code, as ``file:number: code``.
    line: str = ""
    #: It came with the decomposition table, and export alone left the size free.
    in_table: bool = False


class Dimension(Record, frozen=True):
    #: As in ``x.shape[0]``.
    name: str
    #: A ``limited`` one is a symbol in the graph, but a Condition allows it only some sizes.
    state: Literal["dynamic", "limited", "tied", "fixed"]
    #: In the example. None if the program does not say.
    size: int | None = None
    #: Of a tied one, in terms of the others.
    equals: str = ""
    #: The bounds of one that is not tied or fixed, where they are narrower than export's own, which is 2 or more.
    least: int | None = None
    most: int | None = None
    cause: Cause = Cause()


class Condition(Record, frozen=True):
    """States something that must hold of sizes that are symbols."""

    text: str
    cause: Cause = Cause()


class Dimensions(Record, frozen=True):
    dimensions: tuple[Dimension, ...] = ()
    conditions: tuple[Condition, ...] = ()
