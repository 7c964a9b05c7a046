"""What one build reads its facts from."""

import functools
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.digests import digest, file_digest
from torch_atlas.core.facts import Facts
from torch_atlas.core.feature import additions_of
from torch_atlas.core.files import PACKAGE
from torch_atlas.core.provenance import Provenance, recorded_notice
from torch_atlas.feature_list import FEATURES, PARTS
from torch_atlas.sphinxext.config import Settings
from torch_atlas.sphinxext.reporting import inform
from torch_atlas.store.cache import Cache
from torch_atlas.store.live import LiveFacts
from torch_atlas.store.progress_lines import ProgressLines
from torch_atlas.store.snapshot import read_snapshot
from torch_atlas.store.store import Store


class Sources:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.cache = Cache()

    @cached_property
    def facts(self) -> Facts:
        settings = self.settings
        if settings.snapshot:
            return read_snapshot(settings.snapshot, PARTS, settings.project)
        return self._live

    @cached_property
    def _live(self) -> LiveFacts:
        return LiveFacts(
            PARTS, self.settings.project, Store(self.cache, ProgressLines(inform), fresh=self.settings.fresh)
        )

    @cached_property
    def catalog(self) -> Catalog:
        whole_site = self.settings.prefix is not None
        return Catalog(self.facts, additions_of(FEATURES), whole_site=whole_site, folder=self.settings.folder)

    def fingerprint(self) -> str:
        """Of all that the generated pages are made from. It extracts whatever is not ready."""
        settings = self.settings
        facts = file_digest(settings.snapshot) if settings.snapshot else self._live.digest()
        files = [file_digest(Path(name)) for name in settings.project.files]
        code = _digest_of([*PACKAGE.rglob("*.py"), *PACKAGE.glob("recorded/releases/*")])
        return digest(f"{facts} {list(settings.project.op_sets)} {files} {code} {settings.prefix}".encode())


def origin_of(facts: Facts, recordings: Iterable[Provenance | None]) -> str:
    """The line below a page or a directive."""
    return f"Read from {facts.build.description}. {recorded_notice(recordings)}".strip()


@functools.cache
def renderer_digest() -> str:
    """Of the code that turns a page's data into output."""
    return _digest_of(
        path for each in ("sphinxext/*.py", "sphinxext/static/*", "document/*.py") for path in PACKAGE.glob(each)
    )


def _digest_of(paths: Iterable[Path]) -> str:
    return digest(" ".join(map(file_digest, sorted(paths))).encode())
