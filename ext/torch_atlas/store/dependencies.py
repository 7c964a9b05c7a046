"""Whether the files behind a cached part are unchanged, wherever the checkout or the environment now is."""

import functools
import os
import sys
from pathlib import Path

from torch_atlas.core.digests import digest, file_digest
from torch_atlas.core.files import PACKAGE
from torch_atlas.core.provenance import Dependencies
from torch_atlas.store.installed import find_module


class SearchPath:
    """The folders in which the worker finds a project's modules."""

    def __init__(self, project_folders: tuple[str, ...]) -> None:
        folders = (os.path.abspath(each) for each in (*project_folders, *sys.path))  # noqa: PTH100
        self._folders = [Path(each) for each in dict.fromkeys(folders)]
        self._place = digest(repr(self._folders).encode())
        self._digest = functools.cache(file_digest)

    def described(self, files: dict[str, str], missing_modules: tuple[str, ...]) -> Dependencies:
        """``files`` gives a digest for each full path."""
        code, users = {}, {}
        for name, known in files.items():
            if (path := Path(name)).is_relative_to(PACKAGE):
                code[str(path.relative_to(PACKAGE))] = known
            else:
                users[self._shortened(path)] = known
        place = self._place if any(Path(name).is_absolute() for name in users) else ""
        return Dependencies(code, users, tuple(name for name in missing_modules if not find_module(name)), place)

    def still_holds(self, depends: Dependencies) -> bool:
        return (
            depends.place in ("", self._place)
            and all(self._digest(PACKAGE / name) == known for name, known in depends.code.items())
            and all(self._digest_of_first(name) == known for name, known in depends.files.items())
            and not any(map(find_module, depends.missing_modules))
        )

    def _shortened(self, path: Path) -> str:
        """Below the innermost folder that holds it, unless a search by that name would find another file."""
        holders = [folder for folder in self._folders if path.is_relative_to(folder)]
        name = str(path.relative_to(max(holders, key=lambda folder: len(folder.parts)))) if holders else str(path)
        return name if self._first(name) in (path, None) else str(path)

    def _first(self, name: str) -> Path | None:
        return next((path for folder in self._folders if os.path.lexists(path := folder / name)), None)

    def _digest_of_first(self, name: str) -> str:
        return self._digest(path) if (path := self._first(name)) else ""
