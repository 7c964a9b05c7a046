"""Observe all that is recorded again, report each result that differs, and store the new ones.

The exit status is 1 if a stored result differed: look at `git diff` before you commit it.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

import environments
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.files import write_atomically
from torch_atlas.core.part import Part
from torch_atlas.core.project import Project
from torch_atlas.core.provenance import Provenance
from torch_atlas.document.elements import counted
from torch_atlas.feature_list import PARTS
from torch_atlas.features.coverage.exports import exported_bare
from torch_atlas.features.coverage.parts import BARE_EXPORTS
from torch_atlas.features.decompositions.parts import TRACES
from torch_atlas.features.history.release_facts import release_of
from torch_atlas.features.history.stored import store_release, stored_releases
from torch_atlas.features.quantizers.known import ENVIRONMENT as QUANTIZERS_ENVIRONMENT
from torch_atlas.features.quantizers.parts import QUANTIZERS
from torch_atlas.features.runtimes.known import RUNTIMES, Environment
from torch_atlas.store.cache import Cache
from torch_atlas.store.envelope import Held, encoded_in_lines
from torch_atlas.store.installed import Installed
from torch_atlas.store.live import LiveFacts
from torch_atlas.store.progress_lines import ProgressLines
from torch_atlas.store.recorded import read_recorded, recorded_path
from torch_atlas.store.store import Store

_PROGRESS = ProgressLines(lambda line: print(line, file=sys.stderr), fewest_steps=11)
_ABSENT = "(absent)"
#: Fields that repeat the provenance. Another machine with equal results is no reason to store them again.
_NO_RESULTS = {"cpu", "torch"}


def differences(stored: Any, fresh: Any, place: str = "") -> Iterator[str]:
    if isinstance(stored, dict) and isinstance(fresh, dict):
        for key in stored | fresh:
            if place or key not in _NO_RESULTS:
                yield from differences(stored.get(key, _ABSENT), fresh.get(key, _ABSENT), f"{place}/{key}")
    elif isinstance(stored, list) and isinstance(fresh, list) and len(stored) == len(fresh):
        for index, pair in enumerate(zip(stored, fresh, strict=True)):
            yield from differences(*pair, place=f"{place}/{index}")
    elif stored != fresh:
        yield f"{place}: stored {json.dumps(stored)[:200]}, observed {json.dumps(fresh)[:200]}"


def report(file: str, stored: object, fresh: object) -> int:
    found = list(differences(*(json.loads(msgspec.json.encode(each)) for each in (stored, fresh))))
    for line in found:
        print(f"{file} {line}")
    return len(found)


def observed(facts: LiveFacts, part: Part[Any], name: str) -> tuple[Any, Provenance | None]:
    if part is BARE_EXPORTS:
        return exported_bare(facts), facts.provenance(TRACES)
    return facts.get(part, name), facts.provenance(part, name)


def environment_of(part: Part[Any], name: str) -> Environment:
    environment = QUANTIZERS_ENVIRONMENT if part is QUANTIZERS else RUNTIMES[name].environment
    assert environment is not None
    return environment


def is_current(environment: Environment) -> bool:
    return all(Installed.version(name) == pin for name, pin in environment.pins.items())


def record_elsewhere(part: Part[Any], runtime: str) -> int:
    environment = environment_of(part, runtime)
    done = subprocess.run(
        [environments.installed(environment), __file__, part.name, runtime], stdout=subprocess.PIPE, text=True
    )
    *lines, last = done.stdout.splitlines() or [""]
    if done.returncode not in (0, 1) or "differed" not in last:
        raise AtlasError(f"Recording {part.name} of {runtime} failed; see above.")
    print(*lines, sep="\n", end="\n" if lines else "")
    return int(last.split()[0].replace(",", ""))


def record_part(facts: LiveFacts, part: Part[Any], name: str) -> int:
    """Returns the number of differences."""
    if part.requires(name) and not is_current(environment_of(part, name)):
        return record_elsewhere(part, name)
    fresh, provenance = observed(facts, part, name)
    assert provenance is not None
    path, count = recorded_path(part, name, provenance.torch), 0
    if path.exists():
        try:
            count = report(path.name, read_recorded(path, part, name).record, fresh)
        except AtlasError:
            print(f"{path.name} is damaged")
            count = 1
        if not count:
            return 0
    write_atomically(path, encoded_in_lines(Held(part, name, fresh, replace(provenance, recorded=True))))
    print(f"Wrote {path.parent.name}/{path.name}.")
    return count


def record_release(facts: LiveFacts) -> int:
    """The history holds this release's export results too, unless it was read from another patch."""
    fresh = release_of(facts)
    stored = next((each for each in stored_releases() if each.version == fresh.version), fresh)
    if count := report(f"releases/{fresh.name}.json", stored, fresh):
        store_release(fresh)
    return count


def record_one(cache: Cache, part: Part[Any], name: str | None = None) -> int:
    # It has to agree with the stored parts that it needs.
    facts = LiveFacts(PARTS, Project(), Store(cache, _PROGRESS, fresh=part.name if part.needs else True))
    return sum(record_part(facts, part, each) for each in ([name] if name else facts.names(part)))


def record_all(cache: Cache, parts: list[Part[Any]]) -> int:
    facts = LiveFacts([part for part in PARTS if not part.needs], Project(), Store(cache, _PROGRESS, fresh=True))
    facts.prepare_all()
    count = sum(record_part(facts, part, name) for part in parts if not part.needs for name in facts.names(part))
    return count + record_release(facts) + sum(record_one(cache, part) for part in parts if part.needs)


def main() -> int:
    recorded = {part.name: part for part in (*PARTS, BARE_EXPORTS) if part.recorded}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=recorded, help="only this part")
    parser.add_argument("name", nargs="?", help="only this record of it, such as x86")
    options = parser.parse_args()
    # A cache of its own, so that everything is observed.
    with tempfile.TemporaryDirectory(prefix="torch-atlas-") as folder:
        try:
            if options.part:
                count = record_one(Cache(Path(folder)), recorded[options.part], options.name)
            else:
                count = record_all(Cache(Path(folder)), list(recorded.values()))
        except AtlasError as error:
            print(f"record: {error}", file=sys.stderr)
            return 2
    print(f"{counted(count, 'stored result')} differed from what was observed.")
    return 1 if count else 0


if __name__ == "__main__":
    raise SystemExit(main())
