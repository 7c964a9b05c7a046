"""Writes a source file for each generated page. A file is written only when its page changed."""

import json
import re
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import msgspec
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.util.matching import get_matching_files

from torch_atlas.core.digests import digest
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.feature import pages_of
from torch_atlas.core.files import UNFINISHED, carries, write_atomically
from torch_atlas.core.machine import collector_paused
from torch_atlas.core.record import decoded_or_none
from torch_atlas.document.elements import Page
from torch_atlas.feature_list import FEATURES, PARTS
from torch_atlas.sphinxext.doctree import MARKER, SUFFIX, Stub
from torch_atlas.sphinxext.lookup_index import LookupData, lookup_data
from torch_atlas.sphinxext.reporting import fatal_errors, inform, warn
from torch_atlas.sphinxext.sources import Sources, origin_of
from torch_atlas.sphinxext.text_index import Volume, VolumeMaker, phrases_of

_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")


class GeneratedPages(msgspec.Struct, frozen=True):
    """What the last generation made, kept so that a build with no change computes no page."""

    fingerprint: str = ""
    #: Size and time of each stub, by its path below the source directory.
    stubs: dict[str, tuple[int, int]] = {}
    #: Content by path below ``_atlas``.
    files: dict[str, str] = {}
    lookup: LookupData = msgspec.field(default_factory=LookupData)
    #: Path, title and description of each page in the navigation.
    hubs: list[tuple[str, str, str]] = []
    #: Hand-written files that have the name of a generated page.
    conflicts: list[str] = []
    text: Volume = msgspec.field(default_factory=Volume)


def accept_suffix(app: Sphinx, config: Config) -> None:
    if config.atlas_pages:
        app.add_source_suffix(SUFFIX, "atlas")


def generate(app: Sphinx, sources: Sources) -> GeneratedPages | None:
    if sources.settings.prefix is None:
        return None
    source = Path(app.srcdir).resolve()
    with fatal_errors(app), collector_paused():
        try:
            generated = _Generator(app, sources, source, sources.settings.prefix).run()
        except OSError as error:
            raise AtlasError(
                f"atlas_pages: cannot write {error.filename or 'the generated pages'}: {error.strerror}. "
                "The folder must be writable and have room. Directives alone need no writable source tree."
            ) from error
    for name in generated.conflicts:
        warn(
            "This file has the name of a generated page, and takes its place. Rename it to get both.",
            "conflict",
            f"{source / name}:1",
        )
    return generated


class _Generator:
    def __init__(self, app: Sphinx, sources: Sources, source: Path, prefix: str) -> None:
        self._app, self._sources, self._source, self._prefix = app, sources, source, prefix
        self._record = Path(app.doctreedir) / "atlas-site.json"

    def run(self) -> GeneratedPages:
        present = self._files_present()
        suffixes = tuple(self._app.config.source_suffix)
        sources = sorted(name for name in present if name.startswith(self._prefix) and name.endswith(suffixes))
        hand_written = [name for name in sources if not name.endswith(SUFFIX)]
        fingerprint = digest(f"{self._sources.fingerprint()} {hand_written} {bool(find_spec('matplotlib'))}".encode())
        stubs = {name: self._status(name) for name in present if name.endswith(SUFFIX)}
        unfinished = {name for name in present if UNFINISHED.fullmatch(Path(name).name)}
        with suppress(OSError):
            last = decoded_or_none(self._record.read_bytes(), GeneratedPages)
            if last and last.fingerprint == fingerprint and last.stubs == stubs and not unfinished:
                return last
        ours = {
            name for name in stubs if carries(self._source / name, MARKER) and not (self._source / name).is_symlink()
        }
        site = self._write_pages(fingerprint, ours, [name for name in sources if name not in ours], set(stubs) - ours)
        for name in ours - site.stubs.keys() | unfinished:
            (self._source / name).unlink(missing_ok=True)
        write_atomically(self._record, msgspec.json.encode(site))
        return site

    def _files_present(self) -> list[str]:
        """In the whole source tree, as an earlier ``atlas_pages`` may have left stubs elsewhere."""
        config = self._app.config
        return list(get_matching_files(self._source, config.include_patterns, [*config.exclude_patterns, "**/.git"]))

    def _status(self, name: str) -> tuple[int, int]:
        status = (self._source / name).lstat()
        return status.st_size, status.st_mtime_ns

    def _write_pages(
        self, fingerprint: str, ours: set[str], foreign: list[str], foreign_stubs: set[str]
    ) -> GeneratedPages:
        inform("making the pages...")
        catalog = self._sources.catalog
        taken = {name.removeprefix(self._prefix).rpartition(".")[0]: name for name in foreign}
        # Only the encoded blocks are kept, which takes a fraction of the memory.
        made, text = [], VolumeMaker("reference")
        for page in pages_of(FEATURES, catalog):
            made.append((msgspec.structs.replace(page, blocks=()), msgspec.json.encode(page.blocks)))
            if page.path not in taken:
                text.add([page.path, page.title], [page.title, *phrases_of(page.blocks)])
        pages = {page.path: page for page, _ in made if page.path not in taken}
        hubs = sorted((page for page in pages.values() if page.in_navigation), key=lambda page: page.rank)
        origin = origin_of(catalog.facts, (each for part in PARTS for each in catalog.facts.recordings(part)))
        written = set(foreign_stubs)
        for page, blocks in made:
            if page.path in pages:
                children = tuple(each.path for each in hubs if each.parent == page.path)
                orphan = not page.in_navigation or page.parent not in pages
                stub = Stub(
                    page,
                    _ancestors(page, pages),
                    children,
                    orphan,
                    origin,
                    msgspec.Raw(blocks),
                )
                written.add(self._write(f"{self._prefix}{page.path}{SUFFIX}", stub, ours))
        return GeneratedPages(
            fingerprint,
            {name: self._status(name) for name in written},
            {path: content for feature in FEATURES for path, content in feature.files(catalog).items()},
            lookup_data(catalog),
            [(page.path, page.title, page.description) for page in hubs],
            [taken[page.path] for page, _ in made if page.path in taken],
            text.volume(),
        )

    def _write(self, name: str, stub: Stub, ours: set[str]) -> str:
        path = self._source / name
        # ASCII reads the same in whatever source_encoding the project has.
        text = _NOT_ASCII.sub(lambda match: json.dumps(match[0])[1:-1], msgspec.json.encode(stub).decode())
        content = b"%s\n%s\n" % (MARKER, text.encode())
        if name in ours:
            if path.read_bytes() == content:
                return name
        elif path.is_symlink() or (path.exists() and not carries(path, MARKER)):
            raise AtlasError(
                f"atlas_pages: {path} is in the way of a generated page, and we did not write it. Move it."
            )
        if self._source not in path.resolve().parents:
            raise AtlasError(f"atlas_pages: {path.parent} leads out of the source directory. Remove that link.")
        write_atomically(path, content)
        return name


def _ancestors(page: Page, pages: dict[str, Page]) -> tuple[tuple[str, str], ...]:
    parent = pages.get(page.parent)
    return (*_ancestors(parent, pages), (parent.path, parent.title)) if parent else ()
