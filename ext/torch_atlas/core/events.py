"""The store sends requests to the worker, which answers with events. Each is one line of JSON."""

from collections.abc import Callable

import msgspec

from torch_atlas.core.project import Project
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
    """This carries one observation as soon as it is made, so that a run that is stopped loses little."""

    probe: str
    call: str
    observation: msgspec.Raw


class Reply(Record, frozen=True, tag=True):
    """This carries the record for the oldest request that has no answer yet."""

    data: msgspec.Raw


class Rejection(Record, frozen=True, tag=True):
    message: str
    #: The user's module whose import failed, if that is the cause.
    module: str = ""


Event = Progress | UserCode | Noted | Reply | Rejection
OnProgress = Callable[[Progress], None]


class Request(Record, frozen=True):
    part: str
    #: ``package.module:function``. It takes this request and returns the part's record.
    extractor: str
    name: str = ""
    #: Limits the work to these overloads or patterns. Empty means all.
    only: tuple[str, ...] = ()
    project: Project = Project()
    #: JSON that only this extractor understands.
    options: str = ""
    #: See the fields of Part that have these names.
    process: str = ""
    loader: str = ""
    #: It is about PyTorch's own registries, so the worker keeps device plug-ins from loading with torch.
    torch_alone: bool = False
    #: A survey, as JSON, whose observations need not be made again. If it is given, new ones are sent as they come.
    known: str = ""
    #: The worker is not kept from the machine's accelerators.
    sees_devices: bool = False

    @property
    def label(self) -> str:
        return f"{self.part} {self.name}".strip()
