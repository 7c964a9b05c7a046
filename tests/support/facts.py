"""Facts and snapshots with every feature's parts."""

from msgspec.structs import replace

from torch_atlas.core.project import Project
from torch_atlas.feature_list import PARTS
from torch_atlas.store.cache import Cache
from torch_atlas.store.child import run_once
from torch_atlas.store.formats import envelope_format
from torch_atlas.store.live import LiveFacts
from torch_atlas.store.snapshot import StoredFacts
from torch_atlas.store.store import Store

SNAPSHOT = envelope_format(*PARTS)
Snapshot = SNAPSHOT.record


def live_facts(project=None, cache=None, progress=None, **options):
    return LiveFacts(PARTS, project or Project(), Store(Cache(cache), progress, **options)).exact


def stored_facts(snapshot):
    return StoredFacts(PARTS, snapshot)


def observed_now(part, name="", only=()):
    """With no cache and no recorded data."""
    return run_once(part, replace(part.request(name, Project()), only=tuple(sorted(only))))
