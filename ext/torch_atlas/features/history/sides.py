"""The two sides of a comparison, as users name them."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.facts import Facts
from torch_atlas.features.history.records import Release
from torch_atlas.features.history.release_facts import release_of
from torch_atlas.features.history.stored import stored_release
from torch_atlas.store.snapshot import read_snapshot

#: All that ``torch.__version__`` may print, such as ``2.14.0a0+git1234567`` or ``2.14.0.dev20260101+cu128``.
_VERSION = re.compile(
    r"v?(?P<minor>\d+\.\d+)(?P<patch>(\.\d+)*((a|b|rc)\d+)?(\.post\d+)?(\.dev\d+)?)(?P<build>\+[\w.-]+(?<!\.json))?"
)
_ONE_RECORD = "We hold one record for each minor release"


class Side(NamedTuple):
    release: Release
    #: A stored release has none.
    facts: Facts | None = None


def side_named(side: str, catalog: Catalog) -> Side:
    """Find ``installed``, a release such as ``2.9`` or ``2.9.1+cpu``, or a snapshot file."""
    if version := _version_in(side, catalog):
        return Side(stored_release(version["minor"]))
    facts = catalog.facts if side == "installed" else read_snapshot(catalog.folder / side, catalog.facts.parts)
    return Side(release_of(facts), facts)


def _version_in(side: str, catalog: Catalog) -> re.Match[str] | None:
    version = _VERSION.fullmatch(side)
    # A snapshot may well be named after its build.
    return None if version and version["build"] and os.path.isfile(catalog.folder / side) else version  # noqa: PTH113


def patch_notes(sides: Sequence[str], releases: Sequence[Release], catalog: Catalog) -> list[str]:
    """Note each side that another patch stands for. Refuse two patches of one release, which would seem equal."""
    stored = [
        (version["minor"] + version["patch"] if version["patch"] else release.version, release)
        for side, release in zip(sides, releases, strict=True)
        if (version := _version_in(side, catalog))
    ]
    asked = dict(stored)
    if len(asked) > len({release.name for release in asked.values()}):
        raise AtlasError(
            f"{_ONE_RECORD}, here that of {releases[0].version}, so we cannot compare {' with '.join(asked)}. "
            "Run `torch-atlas snapshot -o FILE` with each of them, and compare the two files."
        )
    return [
        f"{_ONE_RECORD}: {release.version} stands for {version}."
        for version, release in asked.items()
        if version != release.version
    ]


def refuse_idle_flags(sides: Sequence[str], flags: Sequence[str]) -> None:
    """Refuse these flags, which say how to read the installed torch, if neither side is that torch."""
    if flags and "installed" not in sides:
        raise AtlasError(
            f"{' and '.join(flags)} would change nothing, as neither side is `installed`. "
            f"Compare with `installed`, or drop {' and '.join(flags)}."
        )
