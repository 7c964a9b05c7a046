"""The calls that well-known architectures make. They are data that comes with the package, for every torch."""

import functools
from typing import Literal

import msgspec

from torch_atlas.core.files import PACKAGE
from torch_atlas.core.record import Record

FILE = PACKAGE / "recorded" / "architectures.json"

Field = Literal["language", "vision", "speech", "detection", "multimodal", "other"]


class Architecture(Record, frozen=True):
    #: As in ``transformers:llama``, ``timm:resnet50``, or ``nn:recommender`` for one that we wrote.
    name: str
    field: Field = "other"


class WrittenArguments(Record, frozen=True):
    """Gives the arguments of a call as Python that needs only ``import torch``.

    A tensor that the model holds, or computes from nothing but what it holds, is a ``torch.nn.Parameter``.
    """

    args: tuple[str, ...] = ()
    kwargs: dict[str, str] = {}


class RealForm(Record, frozen=True):
    """Stands for the real calls of a target that differ only in sizes and plain numbers. It is one of them, shrunk."""

    #: An overload's are all in ``kwargs``, by the schema's names. A method's tensor is the first of ``args``.
    arguments: WrittenArguments = WrittenArguments()
    #: Those of a module's constructor.
    constructor: WrittenArguments | None = None
    #: The places of the results that models read, if an overload has several and they leave some unread.
    read: tuple[int, ...] = ()
    #: The places in ``Architectures.architectures`` of those that make such a call, in any way.
    users: tuple[int, ...] = ()


class Usage(Record, frozen=True):
    """Says which architectures call an overload or a Python name, each by its place, and how."""

    #: Those in which export records the overload, or whose code calls the name.
    direct: tuple[int, ...] = ()
    #: Those in which the overload is left after the default table.
    decomposed: tuple[int, ...] = ()
    #: The form with the most users comes first. A call that could not be shrunk has none.
    forms: tuple[RealForm, ...] = ()

    @property
    def users(self) -> tuple[int, ...]:
        return tuple(sorted({*self.direct, *self.decomposed}))


class Architectures(Record, frozen=True):
    #: The version of each package with which they were read, torch among them.
    versions: dict[str, str] = {}
    #: The best known come first.
    architectures: tuple[Architecture, ...] = ()
    #: By overload, as in ``aten.conv2d.default``, and by public Python name, as in ``torch.nn.Conv2d``.
    usage: dict[str, Usage] = {}

    def of(self, target: str) -> Usage:
        return self.usage.get(target) or Usage()


@functools.cache
def real_architectures() -> Architectures:
    return msgspec.json.decode(FILE.read_bytes(), type=Architectures)
