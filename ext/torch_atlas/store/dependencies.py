"""Whether the files behind a cached part are unchanged, wherever the checkout or the environment now is."""

import functools
import os
import sys
from collections import defaultdict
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
        self._place = digest(repr([Path.cwd(), *self._folders]).encode())
        self._digest = functools.cache(file_digest)

    def described(self, files: dict[str, str], missing_modules: tuple[str, ...]) -> Dependencies:
        """``files`` gives a digest for each full path."""
        code, others = {}, {}
        groups: dict[Path | None, dict[str, str]] = defaultdict(dict)
        for full, known in files.items():
            if (path := Path(full)).is_relative_to(PACKAGE):
                code[str(path.relative_to(PACKAGE))] = known
            elif name := self._shortened(path):
                groups[self._first_with(name)][name] = known
            else:
                others[full] = known
        missing = tuple(name for name in missing_modules if not find_module(name))
        return Dependencies(code, tuple(groups.values()), others, missing, self._place if others else "")

    def still_holds(self, depends: Dependencies) -> bool:
        return (
            depends.place in ("", self._place)
            and all(
                self._digest(PACKAGE / name) == known for name, known in (depends.code | depends.other_files).items()
            )
            and all(map(self._is_unchanged, depends.files))
            and not any(map(find_module, depends.missing_modules))
        )

    def _is_unchanged(self, group: dict[str, str]) -> bool:
        """A module finds its data by its own place, so files that were in one folder must still be."""
        folder, *others = set(map(self._first_with, group))
        return not others and all(
            (self._digest(folder / name) if folder else "") == known for name, known in group.items()
        )

    def _shortened(self, path: Path) -> str:
        """Below the innermost folder that holds it. Empty if none does, or if a search would find another file."""
        holders = [folder for folder in self._folders if path.is_relative_to(folder)]
        if not holders:
            return ""
        name = str(path.relative_to(holder := max(holders, key=lambda folder: len(folder.parts))))
        return name if self._first_with(name) in (holder, None) else ""

    def _first_with(self, name: str) -> Path | None:
        return next((folder for folder in self._folders if os.path.lexists(folder / name)), None)
