"""What the worker tells the store, as one JSON line each."""

from collections.abc import Callable

import msgspec

from torch_atlas.core.record import Record


class Progress(Record, frozen=True, tag=True):
    done: int
    total: int
    what: str


class UserCode(Record, frozen=True, tag=True):
    """The user's own code runs, against a time limit, until the next event of this kind with no ``what``."""

    what: str = ""
    #: Set if what runs is the import of this module.
    module: str = ""


class Noted(Record, frozen=True, tag=True):
    """One observation for the next request, sent as soon as it is made so that a run that is stopped loses little."""

    probe: str
    call: str
    observation: msgspec.Raw


class Reply(Record, frozen=True, tag=True):
    """To the next request."""

    data: msgspec.Raw


class Rejection(Record, frozen=True, tag=True):
    message: str
    #: The user's module whose import failed, if that is the cause.
    module: str = ""


Event = Progress | UserCode | Noted | Reply | Rejection
OnProgress = Callable[[Progress], None]
