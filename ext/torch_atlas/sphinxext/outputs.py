"""This keeps the output exact: it rewrites pages whose links moved, and removes what a removed object left behind."""

import errno
import os
import re
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import msgspec
from sphinx.application import Sphinx

from torch_atlas.core.digests import digest
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.files import remove_unfinished, write_if_changed
from torch_atlas.core.record import decoded_or_none
from torch_atlas.sphinxext import internals, site_files
from torch_atlas.sphinxext.domain import domain_of
from torch_atlas.sphinxext.links import FILES, writes_own_html
from torch_atlas.sphinxext.notes import DocumentNotes
from torch_atlas.sphinxext.reporting import fatal_errors
from torch_atlas.sphinxext.sources import ORIGIN_SIGN, renderer_digest

_SIGN_OF_OURS = re.compile(b'<div class="atlas">')


class _Manifest(msgspec.Struct, frozen=True):
    #: For each document, a digest of all that we put into its output.
    documents: dict[str, str] = {}
    #: Paths below the output folder.
    pages: list[str] = []
    files: list[str] = []
    #: Those of the files that belong to no page, and a digest of what they were made from.
    site_files: list[str] = []
    site_inputs: str = ""
    #: False while a build writes, so that one which was killed leaves nothing that counts as done.
    finished: bool = False


class Outputs:
    def __init__(self, app: Sphinx) -> None:
        self._app, self._folder = app, Path(app.outdir)
        self._is_html = writes_own_html(app.builder)
        beside_doctrees = Path(app.doctreedir) / f"atlas-outputs-{app.builder.name}"
        self._path = self._folder / ".atlas-outputs" if self._is_html else beside_doctrees
        self._domain = domain_of(app.env)
        self._documents = self._domain.pages
        #: The leaves that this build has to write.
        self.due_leaves: set[str] = set()
        self._site_files: list[str] = []
        self._site_inputs = ""
        self._last = _Manifest(finished=not self._path.exists())
        with suppress(OSError):
            self._last = decoded_or_none(self._path.read_bytes(), _Manifest) or self._last
        self.is_needed = bool(self._documents or self._last.documents)

    def begin(self) -> list[str]:
        """Write the site's own files, and return the documents to write besides those that Sphinx knows of."""
        self._disk = internals.FullDiskWatch()
        self._digests = self._document_digests()
        generated = (name for name, each in self._documents.items() if each.path is not None)
        self._pages = sorted(filter(None, map(self._output, generated)))
        site = self._changed_site_files() if self._is_html else {}
        self._files = sorted({*(path for name in self._documents for path in self._downloads(name)), *self._site_files})
        outdated = {name for name in self._digests if self._is_outdated(name)}
        self.due_leaves = outdated & self._domain.leaves.keys()
        self._check_folders(outdated)
        pages, files = sorted({*self._last.pages, *self._pages}), sorted({*self._last.files, *self._files})
        self._save(_Manifest(self._last.documents, pages, files))
        # Before the pages, which carry the checksums of their style sheets and scripts.
        for name, content in site.items():
            if site_files.may_replace(name, self._folder / name):
                write_if_changed(self._folder / name, content)
        # With no document to write, Sphinx 7.2 would stop before the leaves and the inventory.
        needs_a_pass = self.due_leaves or (self._domain.leaves and self._pages != self._last.pages)
        return sorted(outdated - self.due_leaves) or [self._app.config.root_doc] * bool(needs_a_pass)

    def _check_folders(self, docnames: set[str]) -> None:
        """Make the folders for downloads now, as an error inside Sphinx's translator ends in a traceback."""
        for name in {path.rpartition("/")[0] for each in docnames for path in self._downloads(each)}:
            (folder := self._folder / name).mkdir(parents=True, exist_ok=True)
            if not os.access(folder, os.W_OK):
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(folder))

    def _changed_site_files(self) -> dict[str, bytes]:
        """Return the files that belong to no page, or none if those of the last build still hold."""
        self._site_inputs = site_files.inputs_digest(self._app, self._domain.generated)
        self._site_files = self._last.site_files
        if self._last.site_inputs == self._site_inputs and all(map(self._exists, self._site_files)):
            return {}
        contents = site_files.contents(self._app, self._domain.generated)
        self._site_files = sorted(contents)
        return contents

    def _exists(self, name: str) -> bool:
        # Thousands are asked for in a build with no change, and pathlib takes five times as long.
        return os.path.exists(f"{self._folder}/{name}")  # noqa: PTH110

    def _document_digests(self) -> dict[str, str]:
        env, links = self._app.env, self._domain.links
        settings = internals.html_settings_digest(self._app.builder)
        common = f"{renderer_digest()} {bool(find_spec('pygraphviz'))} {settings}"
        has_site = self._domain.generated is not None
        if has_site:
            # Themes print the navigation on every page.
            children = internals.toctree_children(env)
            listed = sorted({name for names in children.values() for name in names} & env.titles.keys())
            titles = [env.titles[name].astext() for name in listed]
            common = digest(f"{common} {sorted(children.items())} {titles}".encode())
        targets: dict[str, str] = {}
        digests = {}
        others = env.found_docs if has_site else self._last.documents.keys() & env.found_docs
        for name in sorted(self._documents.keys() | others):
            document = self._documents.get(name) or DocumentNotes()
            keys = document.links.split("\n")
            targets.update({key: str(links.target(key)) for key in keys if key not in targets})
            digests[name] = digest(" ".join([common, document.digest, *map(targets.__getitem__, keys)]).encode())
        return digests

    def _downloads(self, docname: str) -> list[str]:
        notes = self._documents.get(docname)
        return [f"{FILES}/{path}" for path in notes.files] if notes and self._is_html else []

    def _is_outdated(self, name: str) -> bool:
        files = self._downloads(name)
        if name in self._domain.leaves:
            files.append(self._output(name) or "")
        is_same = self._last.finished and self._last.documents.get(name) == self._digests[name]
        return not (is_same and all(map(self._exists, files)))

    def _output(self, docname: str) -> str | None:
        """Return a document's file below the output folder, or None if the builder joins all documents."""
        builder = self._app.builder
        if builder.name == "dirhtml":
            return f"{docname.removesuffix('/index')}/index.html" if docname != "index" else "index.html"
        return docname + internals.output_suffix(builder) if builder.name in ("html", "text", "xml", "epub") else None

    def finish(self) -> None:
        for name in {*self._last.pages} - {*self._pages} - set(map(self._output, self._app.env.found_docs)):
            self._remove(name, _SIGN_OF_OURS if self._is_html else ORIGIN_SIGN)
        for name in {*self._last.files} - {*self._files}:
            if site_files.may_replace(name, self._folder / name):
                self._remove(name)
        for folder in {"", *(name.rpartition("/")[0] for name in self._last.files)}:
            remove_unfinished(self._folder / folder)
        written = self._digests.keys() - self._domain.leaves.keys() | self.due_leaves
        complete = not self._disk.stop() and (not self._is_html or all(map(self._is_complete, written)))
        site = (self._site_files, self._site_inputs) if complete else ([], "")
        self._save(_Manifest(self._digests, self._pages, self._files, *site, finished=complete))

    def _is_complete(self, docname: str) -> bool:
        """Tell whether a page was written to its end. On a full disk Sphinx only warns, and leaves half."""
        try:
            with (self._folder / (self._output(docname) or "")).open("rb") as file:
                file.seek(max(file.seek(0, 2) - 2000, 0))
                return b"</html>" in file.read()
        except OSError:
            return False

    def _remove(self, name: str, sign: re.Pattern[bytes] | None = None) -> None:
        path = self._folder / name
        with suppress(OSError):
            if self._folder.resolve() in path.resolve().parents and (not sign or sign.search(path.read_bytes())):
                path.unlink()
                for folder in path.parents[: len(Path(name).parts) - 1]:
                    folder.rmdir()

    def _save(self, manifest: _Manifest) -> None:
        write_if_changed(self._path, msgspec.json.encode(manifest))


def _reading_flag(app: Sphinx) -> Path:
    return Path(app.doctreedir) / "atlas-reading"


def reading_was_cut_short(app: Sphinx) -> bool:
    """Tell whether the last build ended while it was reading, and note that this one now reads."""
    flag = _reading_flag(app)
    found = flag.exists()
    with suppress(OSError):
        flag.touch()
    return found


def begin_writing(app: Sphinx) -> tuple[Outputs | None, list[str]]:
    """Return the keeper of the outputs, or None if nothing of ours is shown, and the documents to write."""
    outputs = Outputs(app)
    if not outputs.is_needed:
        return None, []
    with fatal_errors(app):
        try:
            return outputs, outputs.begin()
        except OSError as error:
            cure = "Check the folder and the free space."
            raise AtlasError(f"Cannot write to {error.filename or app.outdir}: {error.strerror}. {cure}") from error


def end_writing(app: Sphinx, outputs: Outputs | None) -> None:
    _reading_flag(app).unlink(missing_ok=True)
    if outputs:
        # If this fails too, the manifest still says that the build did not finish.
        with suppress(OSError):
            outputs.finish()
