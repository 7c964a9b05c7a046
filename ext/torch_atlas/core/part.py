"""A part is a set of facts that is extracted, kept and found as one."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from torch_atlas.core.environment import Build
from torch_atlas.core.events import Request
from torch_atlas.core.project import Project

R = TypeVar("R")

#: Overloads or patterns that are enough for the caller. None asks for all.
Only = Collection[str] | None


@dataclass(frozen=True)
class Names:
    """This names the records of a part that has one for each backend, table or the like."""

    noun: str
    #: The name of the setting that holds the user's own, or an empty text if there can be none.
    field: str
    builtin: tuple[str, ...] = ()


class OtherParts(Protocol):
    """A part may ask this for other parts while it is put together."""

    project: Project

    def names(self, part: "Part[R]") -> tuple[str, ...]: ...

    def get(self, part: "Part[R]", name: str = "", only: Only = None) -> R: ...


@dataclass(frozen=True, eq=False)
class Part(Generic[R]):
    #: Its key in a snapshot, and so a promise.
    name: str
    #: Unless the part has ``names``, every field needs a default: that is what an older snapshot gives.
    record: type[R]
    #: ``package.module:function``, so that only the worker imports torch. Empty if it is worked out from others.
    extractor: str
    names: Names | None = None
    #: What of the user's project bears on it, for one name.
    settings: Callable[[Project, str], Project] = lambda project, name: Project()
    #: What it reads besides torch. Another version of one of them extracts it again.
    packages: tuple[str, ...] = ()
    #: Registries depend on what has been imported, so only parts that name the same process share one.
    process: str = ""
    #: ``package.module:function``. It takes the project, and imports what the extractor starts from. Parts with one
    #: loader pay for it once: their processes are forks of a worker that has run it.
    loader: str = ""
    #: Slow to observe, and so shipped for several releases. The others of a worker are quick, and come together.
    recorded: bool = False
    #: For one name, packages that are no dependency of ours. Only where they are installed, and ``fresh`` asks for
    #: it, is it extracted. Elsewhere its recording is used, if need be from another release of torch.
    requires: Callable[[str], tuple[str, ...]] = lambda name: ()
    #: Reads it from a user's file, where the setting names one.
    read_file: Callable[[str, Path], R] | None = None
    #: What its extractor needs of other parts, as the options of its request. They are extracted before it.
    needs: Callable[[OtherParts, Only], str] | None = None
    #: Puts it together from the parts that it needs, and from what its extractor gives for a project.
    assemble: Callable[[OtherParts, Callable[[Project, Only], R], Only], R] | None = None
    #: Needed if a script is made of its record. It takes a snapshot's record and our own recordings of the part, and
    #: returns the record with no code left in it that we would not write.
    checked: Callable[[R, Sequence[R]], R] | None = None

    def request(self, name: str, project: Project, options: str = "") -> Request:
        process = self.process or f"{self.name} {name}"
        torch_alone = self.recorded and project == Project()
        return Request(self.name, self.extractor, name, (), project, options, process, self.loader, torch_alone)


#: It imports nothing but torch, so it goes ahead of whatever else is extracted, in the same process.
BUILD = Part("build", Build, "torch_atlas.worker.build:extract")
