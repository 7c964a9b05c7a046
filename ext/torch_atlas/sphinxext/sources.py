"""One build gets its facts here, from a snapshot or from the installed torch."""

import functools
import re
from collections.abc import Iterable
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

import msgspec

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.digests import digest, file_digest, files_digest
from torch_atlas.core.environment import Environment, recorded_notice
from torch_atlas.core.facts import Facts
from torch_atlas.core.feature import additions_of
from torch_atlas.core.files import PACKAGE
from torch_atlas.feature_list import FEATURES, PARTS, SETTINGS
from torch_atlas.sphinxext.config import Settings
from torch_atlas.sphinxext.reporting import inform
from torch_atlas.store.cache import Cache
from torch_atlas.store.installed import Installed
from torch_atlas.store.live import LiveFacts
from torch_atlas.store.progress_lines import ProgressLines
from torch_atlas.store.snapshot import StoredFacts, read_snapshot
from torch_atlas.store.store import Store

#: The last line of every generated page starts like this, which marks the page as ours in any format.
ORIGIN_SIGN = re.compile(rb"Read from (a snapshot of )?torch")


class FactSources:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.cache = Cache()

    @cached_property
    def facts(self) -> Facts:
        snapshot = self.settings.snapshot
        return read_snapshot(snapshot, PARTS, self.settings.project) if snapshot else self._live

    @cached_property
    def _live(self) -> LiveFacts:
        store = Store(self.cache, ProgressLines(inform), fresh=self.settings.fresh)
        return LiveFacts(PARTS, self.settings.project, store)

    @cached_property
    def catalog(self) -> Catalog:
        whole_site = self.settings.prefix is not None
        return Catalog(self.facts, additions_of(FEATURES), whole_site=whole_site, folder=self.settings.folder)

    @cached_property
    def inputs(self) -> str:
        """Return a digest of all that the facts follow from, without reading them, or "" if that cannot be done.

        What the user's code gives, and what is observed afresh, is known only by asking for it.
        """
        settings = self.settings
        if settings.snapshot:
            return self._with_the_rest(file_digest(settings.snapshot))
        is_volatile = any(each.is_volatile and settings.project.own(each.name) for each in SETTINGS)
        if settings.fresh or settings.project.modules or is_volatile or (installed := Installed()).plug_ins:
            return ""
        return self._with_the_rest(installed.digest({package for part in PARTS for package in part.packages}))

    def fingerprint(self) -> str:
        """Return a digest of all that the generated pages are made from. It may have to extract every part."""
        return self.inputs or self._with_the_rest(self._live.digest())

    def prepare_all(self) -> None:
        if not self.settings.snapshot:
            self._live.prepare_all()

    def _with_the_rest(self, facts: str) -> str:
        project = self.settings.project
        files = [file_digest(Path(name)) for each in SETTINGS for name in each.files(project)]
        # What a reader makes of a file may depend on others that it names.
        files.append(digest(msgspec.json.encode(self._live.read_files())))
        package = files_digest([*PACKAGE.rglob("*.py"), *PACKAGE.glob("recorded/*/*")])
        # Of a lone file only the content counts, so that the same project gives the same archive in any folder.
        entries = [project.own(each.name) for each in SETTINGS if not each.default_file]
        rest = files, entries, package, self.settings.prefix, bool(find_spec("matplotlib"))
        return digest(f"{facts} {rest}".encode())


def origin_of(facts: Facts, recordings: Iterable[Environment | None]) -> str:
    """Say which torch the facts came from, for the line below a page or a directive."""
    snapshot = "a snapshot of " if isinstance(facts, StoredFacts) else ""
    return f"Read from {snapshot}{facts.build.description}. {recorded_notice(recordings)}".strip()


@functools.cache
def renderer_digest() -> str:
    """Return a digest of the code that turns a page's data into output."""
    return files_digest(
        path for each in ("sphinxext/*.py", "sphinxext/static/*", "document/*.py") for path in PACKAGE.glob(each)
    )
