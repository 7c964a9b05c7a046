"""What one build knows. It stays off the environment, which Sphinx pickles for every parallel chunk."""

import functools
import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.facts import Facts
from torch_atlas.core.machine import digest, file_digest
from torch_atlas.core.request import is_import_string
from torch_atlas.features.benchmarks.records import BENCHMARK_FILE, Benchmarks
from torch_atlas.features.coverage.parts import load_op_set
from torch_atlas.features.coverage.records import OpSet
from torch_atlas.sphinxext.config import read_settings
from torch_atlas.sphinxext.reporting import conf_location, fatal_errors, inform, warn
from torch_atlas.store.cache import Cache
from torch_atlas.store.live import LiveFacts
from torch_atlas.store.parts import Parts
from torch_atlas.store.progress_lines import ProgressLines
from torch_atlas.store.snapshot import SNAPSHOT, StoredFacts

if TYPE_CHECKING:
    from torch_atlas.sphinxext.links import Links
    from torch_atlas.sphinxext.outputs import Outputs
    from torch_atlas.sphinxext.stubs import Site

PACKAGE = Path(__file__).parent.parent
_sessions: dict[str, "Session"] = {}


class Session:
    def __init__(self, app: Sphinx) -> None:
        self.app = app
        self.settings = read_settings(app)
        self.parts = Parts(Cache(), ProgressLines(inform))
        self.process = os.getpid()
        self.has_extra_writer = False
        #: Set as the build goes on: once the pages are generated, and once all documents are read.
        self.site: Site | None = None
        self.links: Links | None = None
        self.outputs: Outputs | None = None
        self.navigation: dict[object, str] = {}

    @cached_property
    def facts(self) -> Facts:
        if self.settings.snapshot is None:
            return LiveFacts(self.settings.project, self.parts)
        snapshot = SNAPSHOT.read(self.settings.snapshot)
        return StoredFacts(replace(snapshot, op_sets=snapshot.op_sets | self._op_set_files()))

    def _op_set_files(self) -> dict[str, OpSet]:
        project = self.settings.project
        files = (name for name, target in project.op_sets.items() if not is_import_string(target))
        return {name: load_op_set(name, project, self.parts) for name in files}

    @cached_property
    def benchmarks(self) -> Benchmarks | None:
        path = self.settings.benchmarks
        return BENCHMARK_FILE.read(path) if path and path.exists() else None

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.facts, self.benchmarks, whole_site=self.settings.prefix is not None)

    def fingerprint(self) -> str:
        """Of all that the generated pages are made from. It extracts whatever the cache lacks."""
        if self.settings.snapshot is None:
            assert isinstance(self.facts, LiveFacts)
            facts = self.facts.prepare_all()
        else:
            facts = file_digest(self.settings.snapshot) + repr(self._op_set_files())
        benchmarks = file_digest(self.settings.benchmarks) if self.settings.benchmarks else ""
        code = _digest_of([*PACKAGE.rglob("*.py"), *PACKAGE.glob("releases/*.jsonl")])
        return digest(f"{facts} {benchmarks} {code} {self.settings.prefix}".encode())


def start(app: Sphinx) -> None:
    with fatal_errors(app):
        _sessions[str(app.doctreedir)] = session = Session(app)
    project = session.settings.project
    imported = project.backends or project.tables or project.imports or project.examples
    if session.settings.snapshot and (imported or any(map(is_import_string, project.op_sets.values()))):
        warn(
            "atlas_snapshot is set, so the settings that import Python are not used. "
            "Give them to `torch-atlas snapshot` instead.",
            "config",
            conf_location(app),
        )


def session_of(env: BuildEnvironment) -> Session:
    return _sessions[str(env.doctreedir)]


@functools.cache
def renderer_digest() -> str:
    """Of the code that turns a page's data into output."""
    return _digest_of(
        [*PACKAGE.glob("sphinxext/*.py"), *PACKAGE.glob("sphinxext/static/*"), *PACKAGE.glob("document/*.py")]
    )


def _digest_of(paths: Iterable[Path]) -> str:
    return digest(" ".join(map(file_digest, sorted(paths))).encode())
