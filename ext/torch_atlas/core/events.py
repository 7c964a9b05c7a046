"""What the child process tells the runner, as one JSON line each."""

import msgspec

from torch_atlas.core.record import Record


class Progress(Record, frozen=True, tag=True):
    done: int
    total: int
    what: str


class UserCode(Record, frozen=True, tag=True):
    """The user's own code runs, against a time limit, until the next event of this kind with no ``what``."""

    what: str = ""


class Result(Record, frozen=True, tag=True):
    """The answer to the next request."""

    data: msgspec.Raw
    #: Digest by path of each file that the answer depends on; None if one changed while it was being made.
    depends: dict[str, str] | None


class Failure(Record, frozen=True, tag=True):
    message: str


Event = Progress | UserCode | Result | Failure
