"""A command gets its facts here: from a snapshot, or from the installed torch and the user's modules."""

import argparse
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.environment import recorded_notice
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.facts import Facts
from torch_atlas.core.feature import Feature, additions_of, parts_of
from torch_atlas.core.project import Project, listed_files
from torch_atlas.store.cache import Cache
from torch_atlas.store.live import LiveFacts
from torch_atlas.store.snapshot import StoredFacts, read_snapshot
from torch_atlas.store.store import Store
from torch_atlas.terminal.output import note, progress_bars

NAME_OR_TARGET = "a name or package.module:attribute"
#: These run the user's own code here, wherever their facts come from.
_IMPORT_BESIDE_SNAPSHOT = ("model",)


def source_flags(options: argparse.Namespace) -> list[str]:
    """List the flags given that say where the facts come from."""
    values = options.snapshot, options.fresh, options.imports, options.examples
    flags = "--snapshot", "--fresh", "--import", "--examples"
    return [flag for flag, value in zip(flags, values, strict=True) if value]


class Reader:
    def __init__(self, options: argparse.Namespace, features: Sequence[Feature], store: Store) -> None:
        used = ("--snapshot", "--import") if options.command in _IMPORT_BESIDE_SNAPSHOT else ("--snapshot",)
        if options.snapshot and (flags := [flag for flag in source_flags(options) if flag not in used]):
            raise AtlasError(f"A snapshot holds what it was made with. Drop --snapshot or {' and '.join(flags)}.")
        self._snapshot, self._features, self._store = options.snapshot, features, store
        self._stored: StoredFacts | None = None
        # The worker starts in this folder too, and its full name may not be UTF-8.
        self.project = Project(imports=tuple(options.imports), examples=options.examples, path=(os.curdir,))
        # With its folder, no file's name reads as an import string.
        reports = listed_files(os.path.join(os.curdir, each) for each in options.reports)  # noqa: PTH118
        self._files = Project().with_settings(reports=reports)
        self.reads_snapshot = options.snapshot is not None
        #: Once it is set, no other release stands in for this torch in the facts that are asked for.
        self.is_exact = False

    def also_import(self, module: str) -> None:
        self.project = replace(self.project, imports=(*self.project.imports, module))

    def live(self, **settings: dict[str, str]) -> LiveFacts:
        project = self.project.with_settings(**self._files.settings, **settings)
        facts = LiveFacts(parts_of(self._features), project, self._store)
        return facts.exact if self.is_exact else facts

    def facts(self, **settings: dict[str, str]) -> Facts:
        if not self.reads_snapshot:
            return self.live(**settings)
        if any(settings.values()):
            raise AtlasError("A snapshot holds what it was made with. Drop --snapshot, or name only what is in it.")
        self._stored = read_snapshot(self._snapshot, parts_of(self._features), self._files)
        return self._stored

    def notice(self) -> str:
        """Say which recorded observations the command used, if any."""
        if self._stored:
            return recorded_notice(held.provenance for held in self._stored.held)
        notice = recorded_notice(held.provenance for held in self._store.held)
        return notice and f"{notice} --fresh observes them here."

    def catalog(self, **settings: dict[str, str]) -> Catalog:
        return Catalog(self.facts(**settings), additions_of(self._features))


@contextmanager
def reading(options: argparse.Namespace, features: Sequence[Feature]) -> Iterator[Reader]:
    cache = Cache()
    try:
        with progress_bars() as bars, (store := Store(cache, bars, fresh=options.fresh)).pool.keeping_children():
            yield (reader := Reader(options, features, store))
    finally:
        if cache.trouble:
            note(f"{cache.trouble}. Set TORCH_ATLAS_CACHE to a writable folder.")
    if notice := reader.notice():
        note(notice)


def own(*names: str) -> dict[str, str]:
    """Turn the names that are import strings into a setting's entries, each under its own name."""
    return {name: name for name in names if ":" in name}
