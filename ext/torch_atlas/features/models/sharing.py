"""Writes what ``model`` found as one file to share. It names its versions, and no folder of this machine."""

from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from torch_atlas.core.errors import AtlasError
from torch_atlas.core.files import refuse_foreign, write_output
from torch_atlas.core.privacy import with_texts_changed, without_folders
from torch_atlas.document.elements import Block, paragraph
from torch_atlas.document.markdown import markdown_page
from torch_atlas.document.single_page import html_page
from torch_atlas.features.models.phrases import versions_text
from torch_atlas.features.models.records import ExaminedModel
from torch_atlas.version import __version__

_MARKER = "<!-- Written by torch-atlas model. -->"
_WRITERS = {".html": html_page, ".htm": html_page, ".md": markdown_page}


def without_paths(model: ExaminedModel) -> ExaminedModel:
    """Copy a model's record, and leave of each path in its texts only the last name."""
    return with_texts_changed(model, without_folders)


def public_name(target: str) -> str:
    """Return what a target or an op set is called in public: a file or a folder by its last name alone."""
    place = target.removeprefix("hf:")
    if place != target and not (place.startswith((".", "/", "~")) or Path(place).exists()):
        return target
    return target.removesuffix(place) + PurePosixPath(place.replace("\\", "/")).name


def _is_ours(opening: bytes) -> bool:
    return _MARKER.encode() in opening[:200]


def check_writable(path: Path) -> None:
    if path.suffix.lower() not in _WRITERS:
        raise AtlasError(f"-o writes HTML or Markdown, and {path} is neither. End its name in .html or .md.")
    refuse_foreign(path, _is_ours)


def write_page(path: Path, models: Mapping[str, ExaminedModel], blocks: Iterable[Block], notice: str) -> None:
    versions = {name: version for each in models.values() for name, version in each.versions.items()}
    footer = paragraph(f"Made with {versions_text({'torch-atlas': __version__} | versions)}. ", notice, style="note")
    page = _WRITERS[path.suffix.lower()](", ".join(models), [*blocks, footer], _MARKER)
    write_output(path, page.encode(), _is_ours)
