"""A function's source, and where it is."""

from torch_atlas.core.record import Record


class Location(Record, frozen=True):
    """Lines of a Python file. The path starts at the top-level package, so it is the same on every machine."""

    path: str
    first_line: int
    last_line: int

    @property
    def in_torch(self) -> bool:
        return self.path.startswith("torch/")


class Source(Record, frozen=True):
    """A function with its decorators' wrappers taken off."""

    function: str
    code: str
    location: Location | None = None
