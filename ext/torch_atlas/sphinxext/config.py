"""The settings in conf.py, checked."""

import os
import site
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

from torch_atlas.core.errors import AtlasError
from torch_atlas.core.project import BUILTIN_BACKENDS, BUILTIN_TABLES, Project, is_import_string
from torch_atlas.features.quantization.pt2e.known import BUILTIN_QUANTIZERS

_DEFAULTS: dict[str, Any] = {
    "atlas_pages": None,
    "atlas_snapshot": None,
    "atlas_fresh": False,
    "atlas_benchmarks": "data/benchmarks.json",
    "atlas_examples": None,
    "atlas_imports": [],
    "atlas_backends": {},
    "atlas_tables": {},
    "atlas_op_sets": {},
    "atlas_engines": {},
    "atlas_quantizers": {},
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
    op_sets = _mapping(app, "atlas_op_sets")
    project = Project(
        imports=tuple(imports),
        backends=_mapping(app, "atlas_backends", BUILTIN_BACKENDS),
        tables=_mapping(app, "atlas_tables", BUILTIN_TABLES),
        op_sets={name: each if is_import_string(each) else str(folder / each) for name, each in op_sets.items()},
        examples=_text(app, "atlas_examples"),
        engines=_mapping(app, "atlas_engines"),
        quantizers=_mapping(app, "atlas_quantizers", BUILTIN_QUANTIZERS),
        path=_search_path(folder),
        benchmarks=str(folder / benchmarks) if (benchmarks := _text(app, "atlas_benchmarks")) else "",
    )
    if strangers := project.engines.keys() - {*BUILTIN_BACKENDS, *project.backends}:
        raise AtlasError(f"atlas_engines names {min(strangers)!r}, which is no backend. Use a key of atlas_backends.")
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


def _mapping(app: Sphinx, setting: str, taken: tuple[str, ...] = ()) -> dict[str, str]:
    value = app.config[setting] or {}
    form = '{"name": "engine"}' if setting == "atlas_engines" else '{"name": "package.module:attribute"}'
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
    """The entries of sys.path that a new interpreter might lack. conf.py runs in its own folder."""
    standard = (str(Path(os.__file__).parent), *site.getsitepackages(), str(Path(sys.executable).parent))
    entries = (os.path.normpath(folder / entry) for entry in sys.path if entry)
    return tuple(dict.fromkeys(each for each in entries if not each.startswith(standard) and Path(each).exists()))
