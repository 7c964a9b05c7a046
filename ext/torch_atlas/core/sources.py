"""These records hold a function's source and say where it is."""

from torch_atlas.core.record import Record


class Location(Record, frozen=True):
    """This points to lines of a Python file. The path starts at the top-level package, so no machine changes it."""

    path: str
    first_line: int
    last_line: int

    @property
    def in_torch(self) -> bool:
        return self.path.startswith("torch/")


class Source(Record, frozen=True):
    """This holds the code of a function, with its decorators' wrappers taken off."""

    function: str
    code: str
    location: Location | None = None
