"""Through ``Facts`` a feature asks about a torch, whether that is installed or stored in a snapshot."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from torch_atlas.core.environment import Build, Environment, minor_of, version_of
from torch_atlas.core.names import unknown_name
from torch_atlas.core.part import BUILD, Only, Part
from torch_atlas.core.project import Project, is_import_string

R = TypeVar("R")


class Facts(ABC):
    """Each part is fetched when it is first asked for, so nobody pays for what they do not show."""

    def __init__(self, parts: Sequence[Part[Any]], project: Project) -> None:
        self.parts, self.project = tuple(parts), project
        self._whole: dict[tuple[Part[Any], str], Any] = {}

    @property
    def build(self) -> Build:
        return self.get(BUILD)

    @property
    def exact(self) -> "Facts":
        """Give the same facts with no other release standing in, as a verdict on this very torch needs them."""
        return self

    def stand_in(self, part: Part[Any]) -> str:
        """Name the release whose recording of a part is shown in the place of this torch's, if there is one."""
        recording = self.recording(part)
        return version_of(recording.torch) if recording and recording.stands_in else ""

    def release_observed(self, part: Part[Any]) -> str:
        """Name the minor release that a part's observations are of, for a sentence that says what happens in it."""
        return minor_of(self.stand_in(part) or self.build.version)

    def names(self, part: Part[Any]) -> tuple[str, ...]:
        """List the names of a part's records. A part without names has one record, whose name is empty."""
        return tuple(dict.fromkeys((*self._names(part), *self._files(part)))) if part.names else ("",)

    def get(self, part: Part[R], name: str = "", only: Only = None) -> R:
        """Return a part's record. With ``only``, it holds at least those overloads or patterns, and may lack others."""
        if (part, name) not in self._whole:
            if part.names and name not in self.names(part):
                cure = part.names.field and f"For one of your own, see atlas_{part.names.field}."
                raise unknown_name(part.names.noun, name, self.names(part), cure)
            if part.read_file and (file := self._files(part).get(name)):
                self._whole[part, name] = part.read_file(name, file)
            elif only is None:
                self._whole[part, name] = self._fetch(part, name, None)
            else:
                return self._fetch(part, name, only)
        record: R = self._whole[part, name]
        return record

    def prepare(self, overloads: Only) -> None:  # noqa: B027
        """Say that all that is observed of these overloads will be asked for, so that it is extracted side by side."""

    def read_files(self) -> list[Any]:
        """Return the records that come from the user's own files, which needs no worker."""
        return [self.get(part, name) for part in self.parts for name in self._files(part)]

    def recordings(self, part: Part[Any]) -> list[Environment | None]:
        return [self.recording(part, name) for name in self.names(part)]

    @abstractmethod
    def provenance(self, part: Part[Any], name: str = "") -> Environment | None:
        """Say where a part was extracted. Return None if it is read from a file, or worked out from others."""

    @abstractmethod
    def recording(self, part: Part[Any], name: str = "") -> Environment | None:
        """Say where a part was observed if it comes from the shipped recordings, without extracting anything."""

    @abstractmethod
    def is_ready(self, part: Part[Any], name: str = "") -> bool:
        """Tell whether the facts of a part that are PyTorch's own can be had without extracting them."""

    @abstractmethod
    def ask(self, part: Part[R], project: Project, options: str) -> R:
        """Extract a part with these options. A snapshot runs nothing, and gives whatever it holds of the part."""

    @abstractmethod
    def _names(self, part: Part[Any]) -> Sequence[str]: ...

    @abstractmethod
    def _fetch(self, part: Part[R], name: str, only: Only) -> R: ...

    def _files(self, part: Part[Any]) -> dict[str, Path]:
        targets = self.project.own(part.names.field) if part.names and part.read_file else {}
        return {name: Path(target) for name, target in targets.items() if not is_import_string(target)}
