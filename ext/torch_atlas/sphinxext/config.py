"""This reads and checks the settings in conf.py."""

import os
import site
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

from torch_atlas.core.errors import AtlasError
from torch_atlas.core.project import Project, Setting, is_import_string, listed_files
from torch_atlas.feature_list import SETTINGS

_DEFAULTS: dict[str, Any] = {
    "atlas_pages": None,
    "atlas_snapshot": None,
    "atlas_fresh": False,
    "atlas_examples": None,
    "atlas_imports": [],
    **{f"atlas_{each.name}": each.default_file or ([] if each.is_list else {}) for each in SETTINGS},
}
_LONGEST_NAME = 100


def add_settings(app: Sphinx) -> None:
    for name, default in _DEFAULTS.items():
        # We work out which pages a change affects, and check the types with messages of our own.
        app.add_config_value(name, default, "", types=Any)


@dataclass(frozen=True)
class Settings:
    #: The start of every generated docname, such as ``reference/``. None if no pages are generated.
    prefix: str | None
    project: Project
    snapshot: Path | None
    fresh: bool
    #: That of conf.py.
    folder: Path


def read_settings(app: Sphinx) -> Settings:
    folder = Path(app.confdir)
    imports = app.config.atlas_imports or []
    imports = [imports] if isinstance(imports, str) else imports
    if not isinstance(imports, list | tuple) or not all(isinstance(each, str) for each in imports):
        raise AtlasError('atlas_imports must be a list of module names, such as ["my_backend.ops"].')
    entries = {each.name: _entries(app, each, folder) for each in SETTINGS}
    project = Project(tuple(imports), _text(app, "atlas_examples"), _search_path(folder)).with_settings(**entries)
    for each in SETTINGS:
        each.check(project)
    snapshot = _text(app, "atlas_snapshot")
    return Settings(_prefix(app), project, folder / snapshot if snapshot else None, _flag(app, "atlas_fresh"), folder)


def without_effect(settings: Settings) -> Iterator[str]:
    if settings.snapshot and settings.project.modules:
        yield (
            "atlas_snapshot is set, so the settings that import Python are not used. "
            "Give them to `torch-atlas snapshot` instead."
        )
    if settings.snapshot and settings.fresh:
        yield "atlas_snapshot is set, so atlas_fresh is not used. Give --fresh to `torch-atlas snapshot` instead."


def _flag(app: Sphinx, setting: str) -> bool:
    # From ``sphinx-build -D`` it comes as text.
    value = str(app.config[setting] or False).lower()
    if value not in ("true", "1", "false", "0"):
        raise AtlasError(f"{setting} is {app.config[setting]!r}. Give True or False; on the command line, 1 or 0.")
    return value in ("true", "1")


def _text(app: Sphinx, setting: str) -> str:
    value = app.config[setting]
    if value is not None and not isinstance(value, str | os.PathLike):
        raise AtlasError(f"{setting} is of type {type(value).__name__}. Give a string, or None.")
    return str(value or "")


def _entries(app: Sphinx, declared: Setting, folder: Path) -> dict[str, str]:
    """Read a feature's setting, and make each of its paths start at the folder of conf.py."""
    setting = f"atlas_{declared.name}"
    if declared.default_file:
        return {"": str(folder / file)} if (file := _text(app, setting)) else {}
    if declared.is_list:
        return listed_files(str(folder / each) for each in _files(app, setting, declared.form))
    return {
        name: str(folder / each)
        if declared.may_be_file and not is_import_string(each)
        else declared.located(each, folder)
        for name, each in _mapping(app, setting, declared.form, declared.reserved).items()
    }


def _files(app: Sphinx, setting: str, form: str) -> list[str]:
    value = app.config[setting] or []
    files = [value] if isinstance(value, str | os.PathLike) else value
    if not isinstance(files, list | tuple) or not all(isinstance(each, str | os.PathLike) for each in files):
        raise AtlasError(f"{setting} must be a list of files, such as {form}.")
    return list(map(str, files))


def _mapping(app: Sphinx, setting: str, form: str, taken: tuple[str, ...]) -> dict[str, str]:
    value = app.config[setting] or {}
    if not isinstance(value, dict):
        raise AtlasError(f"{setting} is of type {type(value).__name__}. Write it as {form}.")
    for name, target in value.items():
        if not isinstance(name, str) or not name.isprintable() or " " in name or not 0 < len(name) <= _LONGEST_NAME:
            raise AtlasError(
                f"{setting}: {name!r} cannot be a name. Use 1 to {_LONGEST_NAME} characters and no spaces."
            )
        if name in taken:
            raise AtlasError(f"{setting}: {name!r} is the name of one of PyTorch's own. Choose another.")
        if not isinstance(target, str | os.PathLike):
            raise AtlasError(
                f"{setting}[{name!r}] is of type {type(target).__name__}, not a string. Write it as {form}."
            )
    return {name: str(target) for name, target in value.items()}


def _prefix(app: Sphinx) -> str | None:
    if not (chosen := _text(app, "atlas_pages")):
        return None
    source = Path(app.srcdir).resolve()
    folder = (source / chosen).resolve()
    if source not in folder.parents:
        raise AtlasError(
            f'atlas_pages: {chosen!r} is not a folder below the source directory. Use one such as "reference".'
        )
    return f"{folder.relative_to(source).as_posix()}/"


def _search_path(folder: Path) -> tuple[str, ...]:
    """Return the entries of sys.path that a new interpreter might lack. conf.py runs in its own folder."""
    standard = (str(Path(os.__file__).parent), *site.getsitepackages(), str(Path(sys.executable).parent))
    entries = (os.path.normpath(folder / entry) for entry in sys.path if entry)
    return tuple(dict.fromkeys(each for each in entries if not each.startswith(standard) and Path(each).exists()))
