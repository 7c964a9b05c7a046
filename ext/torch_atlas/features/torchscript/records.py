"""Overloads that TorchScript's interpreter has and the dispatcher lacks."""

from torch_atlas.core.record import Record


class ScriptOverload(Record, frozen=True):
    name: str
    schema: str
    #: The dispatcher's overload that takes and returns the same, but for whether a list may hold None.
    twin_of: str = ""


class ScriptOverloads(Record, frozen=True):
    overloads: tuple[ScriptOverload, ...] = ()
