"""Writes a source file for each generated page. A file is written only when its page changed."""

import gc
import json
import re
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import msgspec
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.util.matching import get_matching_files

from torch_atlas.core.errors import AtlasError
from torch_atlas.core.files import UNFINISHED, carries, write_atomically
from torch_atlas.core.machine import digest
from torch_atlas.document.elements import Page
from torch_atlas.sphinxext.doctree import MARKER, SUFFIX, Stub
from torch_atlas.sphinxext.reporting import fatal_errors, inform, warn
from torch_atlas.sphinxext.session import Session, session_of

_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")


class Site(msgspec.Struct, frozen=True):
    """What the last generation made, kept so that a build with no change computes no page."""

    fingerprint: str = ""
    #: Size and time of each stub, by its path below the source directory.
    stubs: dict[str, tuple[int, int]] = {}
    #: Content by path below ``_atlas``.
    files: dict[str, str] = {}
    verdicts: dict[str, str] = {}
    #: Path, title and description of each page in the navigation.
    hubs: list[tuple[str, str, str]] = []
    #: Hand-written files that have the name of a generated page.
    conflicts: list[str] = []


def accept_suffix(app: Sphinx, config: Config) -> None:
    if config.atlas_pages:
        app.add_source_suffix(SUFFIX, "atlas")


def generate(app: Sphinx) -> None:
    session = session_of(app.env)
    if session.settings.prefix is None:
        return
    # At the usual threshold, a tenth of a build of this size goes to collections.
    gc.set_threshold(max(gc.get_threshold()[0], _OBJECTS_BETWEEN_COLLECTIONS))
    source = Path(app.srcdir).resolve()
    with fatal_errors(app):
        try:
            session.site = _Generator(session, source, session.settings.prefix).run()
        except OSError as error:
            raise AtlasError(
                f"atlas_pages: cannot write {error.filename or 'the generated pages'}: {error.strerror}. "
                "The folder must be writable and have room. Directives alone need no writable source tree."
            ) from error
    # All that is loaded by now stays to the end. Collections would walk it again and again, and copy it in each fork.
    gc.freeze()
    for name in session.site.conflicts:
        warn(
            "This file has the name of a generated page, and takes its place. Rename it to get both.",
            "conflict",
            f"{source / name}:1",
        )


class _Generator:
    def __init__(self, session: Session, source: Path, prefix: str) -> None:
        self._session, self._source, self._prefix = session, source, prefix
        self._record = Path(session.app.doctreedir) / "atlas-site.json"

    def run(self) -> Site:
        present = self._files_present()
        suffixes = tuple(self._session.app.config.source_suffix)
        sources = sorted(name for name in present if name.startswith(self._prefix) and name.endswith(suffixes))
        hand_written = [name for name in sources if not name.endswith(SUFFIX)]
        fingerprint = digest(f"{self._session.fingerprint()} {hand_written} {bool(find_spec('matplotlib'))}".encode())
        stubs = {name: self._status(name) for name in present if name.endswith(SUFFIX)}
        unfinished = {name for name in present if UNFINISHED.fullmatch(Path(name).name)}
        with suppress(OSError, msgspec.DecodeError, ValueError):
            last = msgspec.json.decode(self._record.read_bytes(), type=Site)
            if last.fingerprint == fingerprint and last.stubs == stubs and not unfinished:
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
        config = self._session.app.config
        return list(get_matching_files(self._source, config.include_patterns, [*config.exclude_patterns, "**/.git"]))

    def _status(self, name: str) -> tuple[int, int]:
        status = (self._source / name).lstat()
        return status.st_size, status.st_mtime_ns

    def _write_pages(self, fingerprint: str, ours: set[str], foreign: list[str], foreign_stubs: set[str]) -> Site:
        # Imported here so that a build with no change does not load the views.
        from torch_atlas.sphinxext import site

        inform("making the pages...")
        catalog = self._session.catalog
        taken = {name.removeprefix(self._prefix).rpartition(".")[0]: name for name in foreign}
        # Only the encoded blocks are kept, which takes a fraction of the memory.
        made = [
            (msgspec.structs.replace(page, blocks=()), msgspec.json.encode(page.blocks)) for page in site.pages(catalog)
        ]
        pages = {page.path: page for page, _ in made if page.path not in taken}
        hubs = sorted(
            (page for page in pages.values() if page.in_navigation), key=lambda page: site.navigation_rank(page.path)
        )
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
                    catalog.facts.build.description,
                    msgspec.Raw(blocks),
                )
                written.add(self._write(f"{self._prefix}{page.path}{SUFFIX}", stub, ours))
        return Site(
            fingerprint,
            {name: self._status(name) for name in written},
            site.files(catalog),
            site.lookup_verdicts(catalog),
            [(page.path, page.title, page.description) for page in hubs],
            [taken[page.path] for page, _ in made if page.path in taken],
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
