"""Throw-away Sphinx projects, and ways to read what they built."""

import gzip
import json
import os
import shutil
import zlib
from collections import defaultdict
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit
from zipfile import ZipFile

import lxml.html
import msgspec

from support.commands import sphinx
from support.facts import SNAPSHOT
from torch_atlas.document.elements import Block
from torch_atlas.sphinxext.generated import _Contents

FEWER_COLLECTIONS = "import gc; gc.set_threshold(30_000)"
# The history of all releases would add 200 pages to each build.
WITHOUT_RELEASES = """
from unittest import mock
from torch_atlas.features.history import stored
mock.patch.object(stored, "FOLDER", stored.FOLDER / "none").start()
"""


def text_of(element):
    for line_break in element.iter("br"):
        line_break.text = " "
    return " ".join(element.text_content().split())


class Site:
    def __init__(self, folder, source=None):
        self.folder, self.source = Path(folder), source

    def page(self, path):
        """With its scripts made whole, as a browser makes them."""
        page = lxml.html.fromstring((file := self.folder / f"{path}.html").read_text(encoding="utf-8"))
        for link in page.xpath("//pre/a[@data-passage]"):
            link.text = (file.parent / link.get("href")).read_text(encoding="utf-8")
            link.drop_tag()
        return page

    def download(self, table, suffix):
        [file] = self.folder.glob(f"_atlas/tables/{table}.{suffix}*")
        return (gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()).decode()

    def text(self, path, anchor=None):
        page = self.page(path)
        return text_of(page.get_element_by_id(anchor) if anchor else page.xpath("//*[@role='main']")[0])

    def rows(self, path, table=0):
        """The cells of each row of one of our tables, as text."""
        found = self.page(path).xpath("//div[@class='atlas-table' or @class='atlas-grid']//tbody")[table]
        return [[text_of(cell) for cell in row] for row in found]

    def generated(self):
        """Each generated page, with its blocks, from the archive that the build keeps beside its doctrees."""
        with ZipFile(self.folder / ".doctrees/atlas-pages.zip") as archive:
            for entry in msgspec.json.decode(archive.read("contents"), type=_Contents).entries.values():
                blocks = msgspec.json.decode(archive.read(f"pages/{entry.page.path}"), type=tuple[Block, ...])
                yield msgspec.structs.replace(entry.page, blocks=blocks)

    def inventory(self):
        """The URL of each of our objects, by type and name."""
        lines = zlib.decompress((self.folder / "objects.inv").read_bytes().split(b"\n", 4)[4]).decode().splitlines()
        entries = [line.split(" ")[:4] for line in lines if " atlas:" in line]
        return {(kind.removeprefix("atlas:"), name): url.replace("$", name) for name, kind, _, url in entries}

    def contents(self):
        files = (path for path in self.folder.rglob("*") if path.is_file())
        return {str(path.relative_to(self.folder)): path.read_bytes() for path in files if path.suffix != ".bak"}

    def times(self):
        return {str(path.relative_to(self.folder)): path.stat().st_mtime_ns for path in self.folder.rglob("*.*html")}

    def broken_links(self, visit=lambda path, page: None):
        """Also reports an id that a page has twice. ``visit`` gets each page, which spares parsing it again."""
        ids, urls, broken = {}, defaultdict(set), []
        for path in self.folder.rglob("*.*html"):
            page = lxml.html.fromstring(path.read_bytes())
            visit(path, page)
            found = page.xpath("//@id", smart_strings=False)
            ids[str(path)] = set(found)
            ours = [each for each in found if "." in each or each.startswith(("backend-", "pattern-", "engine-"))]
            broken += [f"{path.name} repeats {each}" for each in set(ours) if ours.count(each) > 1]
            # The pages of a folder share most of their links. A union in XPath takes quadratic time.
            for url in {*page.xpath("//@href", smart_strings=False), *page.xpath("//@src", smart_strings=False)}:
                urls[path.parent].add(f"./{quote(path.name)}{url}" if url[:1] in "#?" else url)
        links = {
            (os.path.normpath(folder / unquote(parts.path)), unquote(parts.fragment))
            for folder, found in urls.items()
            for parts in map(urlsplit, found)
            if not parts.scheme
        }
        for target, anchor in links:
            file = str(Path(target) / "index.html") if target not in ids and Path(target).is_dir() else target
            if not (file in ids or Path(file).exists()) or (anchor and anchor not in ids.get(file, ())):
                broken.append(f"{target}#{anchor}")
        return sorted(broken)


class Project:
    def __init__(self, folder, snapshot=None):
        self.folder, self.source = folder, folder / "source"
        self.settings = {"extensions": ["torch_atlas", "myst_parser"], "version": "1", "copyright": "nobody"}
        #: The start of conf.py. A build in this process undoes a ``mock.patch(...).start()``, but no assignment.
        self.preamble = "import sys; sys.path.insert(0, '.')"
        self.write("index.rst", "Host\n====\n")
        if snapshot:
            self.use(snapshot)
            self.preamble = WITHOUT_RELEASES
            self.settings |= {"atlas_pages": "reference", "atlas_snapshot": "snapshot.json"}
            self.write("index.rst", "Host\n====\n\n.. toctree::\n\n   reference/index\n")

    @property
    def site(self):
        return Site(self.folder / "html")

    def write(self, name, text):
        (self.source / name).parent.mkdir(parents=True, exist_ok=True)
        (self.source / name).write_text(text, encoding="utf-8")

    def page(self, name, body):
        self.write(f"{name}.rst", f":orphan:\n\nPage\n====\n\n{body}\n")

    def use(self, snapshot):
        SNAPSHOT.write(self.source / "snapshot.json", snapshot)

    def configure(self):
        text = "\n".join(
            [FEWER_COLLECTIONS, self.preamble, *(f"{name} = {value!r}" for name, value in self.settings.items())]
        )
        if not (self.source / "conf.py").exists() or (self.source / "conf.py").read_text() != text:
            self.write("conf.py", text)

    def run(self, *arguments, out="html", **options):
        self.configure()
        return sphinx(self.source, self.folder / out, "-d", self.folder / f"{out}-doctrees", *arguments, **options)

    def build(self, *arguments, out="html", **options):
        self.log = self.run("-W", "--keep-going", *arguments, out=out, **options).stdout
        return Site(self.folder / out)

    def clean_build(self, folder, *arguments, **options):
        twin = Project(folder)
        ours = shutil.ignore_patterns("*.atlas", "*.tmp")
        shutil.copytree(self.source, twin.source, ignore=ours, dirs_exist_ok=True)
        twin.settings, twin.preamble = self.settings, self.preamble
        return twin.build(*arguments, **options)


def differences(one, other):
    first, second = one.contents(), other.contents()
    for files in (first, second):
        files["searchindex.js"] = _searchable(files["searchindex.js"])
    return sorted(name for name in first.keys() | second.keys() if first.get(name) != second.get(name))


def _searchable(script):
    """Sphinx keeps a word that no page has any more, with an empty list, and numbers types as it meets them."""
    index = json.loads(script.removeprefix(b"Search.setIndex(").removesuffix(b")"))
    words = [{word: pages for word, pages in index[key].items() if pages != []} for key in ("terms", "titleterms")]
    objects = {
        (prefix, name, index["objtypes"][str(kind)], page, anchor)
        for prefix, entries in index["objects"].items()
        for page, kind, _, anchor, name in entries
    }
    return index["docnames"], index["titles"], words, objects


def rewritten(before, after):
    return {name for name, time in after.items() if before.get(name) != time}
