"""Keeps the observations of a part in the cache as they come, so that no later run makes them again."""

import time

import msgspec

from torch_atlas.calls.call import Choice
from torch_atlas.core.environment import Environment
from torch_atlas.core.events import Noted
from torch_atlas.core.part import Part
from torch_atlas.observe.report import AnySurvey, Report, Survey
from torch_atlas.store.cache import Cache
from torch_atlas.store.formats import StoredPart

_SECONDS_BETWEEN_SAVES = 20


class _Unread(Survey[Choice, msgspec.Raw], frozen=True):
    """Holds reports whose observations stay JSON, since only the worker looks into them."""


_JOURNAL = Part("journal", _Unread, "")


class Journal:
    """Collects what the worker notes. ``earlier`` holds further observations that need not be made again."""

    def __init__(self, cache: Cache, key: str, environment: Environment, earlier: AnySurvey | None = None) -> None:
        self._cache, self._key, self._saved = cache, key, time.monotonic()
        self._new: Report[msgspec.Raw] = Report(environment, {})
        #: All that is known at the start, as JSON for the worker.
        self.known = msgspec.json.encode({"reports": (*(earlier.reports if earlier else ()), *self._stored().reports)})

    def add(self, noted: Noted) -> None:
        self._new.observations.setdefault(noted.probe, {})[noted.call] = noted.observation
        if time.monotonic() - self._saved > _SECONDS_BETWEEN_SAVES:
            self.save()

    def save(self) -> None:
        if self._new.observations:
            # It is read again, since another build may have added to it.
            whole = self._stored().merged(_Unread(reports=(self._new,)))
            self._cache.store(self._key, StoredPart(_JOURNAL, "", whole, None))
            self._new = Report(self._new.environment, {})
        self._saved = time.monotonic()

    def _stored(self) -> _Unread:
        held = self._cache.load(self._key, _JOURNAL, "")
        return held.record if held else _Unread()
