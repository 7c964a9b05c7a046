"""Observe the calls that the recordings lack, or with --again all of them, and store the results.

Observations are kept in .cache/record as they come, so a run that is stopped goes on where it was. The exit status is 1
if a stored result differed: look at `git diff` before you commit it.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import msgspec
from msgspec.structs import replace

import environments
from torch_atlas.core.environment import Environment, version_of
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.machine import WITHOUT_VNNI
from torch_atlas.core.part import Part
from torch_atlas.core.project import Project
from torch_atlas.document.elements import counted
from torch_atlas.feature_list import PARTS
from torch_atlas.features.coverage.exports import exported_bare
from torch_atlas.features.coverage.records import BARE_EXPORTS, TABLE_EXPORTS
from torch_atlas.features.export.parts import TRACES
from torch_atlas.features.history.release_facts import release_of
from torch_atlas.features.history.stored import store_release, stored_releases
from torch_atlas.features.quantization.patterns.surveys import PatternSurvey
from torch_atlas.features.quantization.pt2e.known import ENVIRONMENT as QUANTIZERS_ENVIRONMENT
from torch_atlas.features.quantization.pt2e.parts import QUANTIZERS
from torch_atlas.features.runtimes.records import RUNTIMES, Virtualenv
from torch_atlas.observe.report import AnySurvey, Report, Survey, merged
from torch_atlas.store.cache import Cache
from torch_atlas.store.formats import StoredPart, part_label
from torch_atlas.store.installed import Installed
from torch_atlas.store.live import LiveFacts
from torch_atlas.store.progress_lines import ProgressLines
from torch_atlas.store.recorded import recorded_files, recording_of, release_order, shipped_record, store_recording
from torch_atlas.store.store import Store, Wanted

_PROGRESS = ProgressLines(lambda line: print(line, file=sys.stderr), fewest_steps=11)
Patterns = PatternSurvey[Any, Any]
_ABSENT = "(absent)"
_RELEASE = version_of(Installed().torch.torch)
_PROGRESS_FOLDER = Path(__file__).resolve().parent.parent / ".cache" / "record" / _RELEASE


def differences(stored: Any, fresh: Any, place: str = "") -> Iterator[str]:
    if isinstance(stored, dict) and isinstance(fresh, dict):
        for key in stored | fresh:
            yield from differences(stored.get(key, _ABSENT), fresh.get(key, _ABSENT), f"{place}/{key}")
    elif isinstance(stored, list) and isinstance(fresh, list) and len(stored) == len(fresh):
        for index, pair in enumerate(zip(stored, fresh, strict=True)):
            yield from differences(*pair, place=f"{place}/{index}")
    elif stored != fresh:
        yield f"{place}: stored {json.dumps(stored)[:200]}, observed {json.dumps(fresh)[:200]}"


def report(file: str, stored: object, fresh: object) -> int:
    found = list(differences(*(json.loads(msgspec.json.encode(_results(each))) for each in (stored, fresh))))
    for line in found:
        print(f"{file} {line}")
    return len(found)


def _results(record: Any) -> Any:
    """Leave out the environments. Another machine with equal results is no reason to store them again."""
    if not isinstance(record, Survey):
        return record
    return msgspec.to_builtins(replace(record, reports=())) | {"observations": record.observations}


def with_new_results(stored: AnySurvey, fresh: AnySurvey) -> AnySurvey:
    """Return the fresh survey, but with each result that was stored already left in the report that it came from."""

    def is_unchanged(probe: str, key: str) -> bool:
        now, before = (each.observations.get(probe, {}).get(key) for each in (fresh, stored))
        return now is not None and now == before

    old = (each.only(is_unchanged) for each in stored.reports)
    new = (each.only(lambda probe, key: not is_unchanged(probe, key)) for each in fresh.reports)
    return replace(fresh, reports=merged([*old, *new]))


def stored_record(part: Part[Any], name: str) -> Any:
    held = recording_of(part, name, _RELEASE)
    return held and held.record


def store(held: StoredPart) -> None:
    store_recording(held, _RELEASE)
    print(f"Stored {part_label(held.part, held.name)} for torch {_RELEASE}.")


def _store(again: bool, fresh: bool | str) -> Store:
    def earlier(wanted: Wanted) -> AnySurvey | None:
        part = BARE_EXPORTS if wanted.part is TABLE_EXPORTS else wanted.part
        return None if again else stored_record(part, wanted.request.name)

    return Store(Cache(_PROGRESS_FOLDER / ("again" if again else "new")), _PROGRESS, fresh=fresh, earlier=earlier)


def observed(facts: LiveFacts, part: Part[Any], name: str) -> tuple[Any, Environment | None]:
    if part is BARE_EXPORTS:
        return exported_bare(facts), facts.provenance(TRACES)
    return facts.get(part, name), facts.provenance(part, name)


def environment_of(part: Part[Any], name: str) -> Virtualenv | None:
    if not part.requires(name):
        return None
    return QUANTIZERS_ENVIRONMENT if part is QUANTIZERS else RUNTIMES[name].environment


def is_current(environment: Virtualenv) -> bool:
    return all(Installed.version(name) == pin for name, pin in environment.pins_for(_RELEASE).items())


def is_due(part: Part[Any], name: str) -> bool:
    """Say whether to record it with this release. A runtime gains a record only with the newest that it supports."""
    if not part.requires(name) or _RELEASE in recorded_files(part, name):
        return True
    environment = environment_of(part, name)
    supported = [each for each in {*recorded_files(TRACES), _RELEASE} if not environment or environment.supports(each)]
    return max(supported, key=release_order, default="") == _RELEASE


def record_elsewhere(environment: Virtualenv, part: Part[Any], runtime: str, again: bool) -> int:
    done = subprocess.run(
        [environments.installed(environment), __file__, part.name, runtime, *["--again"] * again],
        stdout=subprocess.PIPE,
        text=True,
    )
    *lines, last = done.stdout.splitlines() or [""]
    if done.returncode not in (0, 1) or "differed" not in last:
        raise AtlasError(f"Recording {part.name} of {runtime} failed; see above.")
    print(*lines, sep="\n", end="\n" if lines else "")
    return int(last.split()[0].replace(",", ""))


def record_part(facts: LiveFacts, part: Part[Any], name: str, again: bool) -> int:
    """Return the number of differences."""
    if (environment := environment_of(part, name)) and not is_current(environment):
        return record_elsewhere(environment, part, name, again)
    fresh, provenance = observed(facts, part, name)
    assert provenance is not None
    provenance, stored = replace(provenance, recorded=True), stored_record(part, name)
    wants_vnni = provenance.cpu_features.get("vnni") or (saw_vnni(stored) if stored else differed_by_vnni(part, name))
    if isinstance(fresh, PatternSurvey) and fresh.depends_on_vnni and wants_vnni:
        return record_both_ways(part, stored or part.record(), fresh.observed_in(provenance), again)
    count = 0 if stored is None else report(part_label(part, name), stored, fresh)
    if stored is not None and not count:
        return 0
    if isinstance(fresh, Survey):
        fresh = with_new_results(stored or part.record(), fresh.observed_in(provenance))
        provenance = fresh.environment if fresh.reports else provenance
    store(StoredPart(part, name, fresh, provenance))
    return count


def saw_vnni(stored: object) -> bool:
    return isinstance(stored, Survey) and any(each.environment.cpu_features.get("vnni") for each in stored.reports)


def differed_by_vnni(part: Part[Any], name: str) -> bool:
    """Say whether a result of the nearest release is another without VNNI. It then says more than this CPU can."""
    nearest = shipped_record(part, name, _RELEASE)
    return isinstance(nearest, PatternSurvey) and nearest.without_vnni().observations != nearest.observations


def observed_without_vnni(part: Part[Any], name: str, known: AnySurvey) -> Patterns:
    with mock.patch.dict(os.environ, WITHOUT_VNNI):
        limited = Store(Cache(_PROGRESS_FOLDER / "without-vnni"), _PROGRESS, fresh=part.name, earlier=lambda _: known)
        fresh, provenance = observed(LiveFacts(PARTS, Project(), limited).exact, part, name)
    assert provenance is not None and isinstance(fresh, PatternSurvey)
    return fresh.observed_in(replace(provenance, recorded=True))


def record_both_ways(part: Part[Any], stored: Patterns, fresh: Patterns, again: bool) -> int:
    """Store a survey from this CPU, and with it each result that is another without VNNI. Count the differences."""
    label = part_label(part, fresh.name)
    if not fresh.environment.cpu_features.get("vnni"):
        print(f"Left {label} as it is. It is recorded with VNNI and without, and this CPU lacks VNNI.")
        return 0

    # Only a new result whose kernels may saturate has to be observed again.
    is_old = stored.has_both_ways and not again
    old = Report(observations=stored.without_vnni().observations if is_old else {})
    old = old.only(lambda probe, key: stored.observations[probe].get(key) == fresh.observations.get(probe, {}).get(key))
    alike = Report(observations=fresh.observations).only(
        lambda probe, key: not fresh.observations[probe][key].may_saturate
    )
    known = merged([alike, old])
    without = observed_without_vnni(part, fresh.name, replace(fresh, reports=known))
    others = (
        each.only(lambda probe, key: without.observations[probe][key] != fresh.observations.get(probe, {}).get(key))
        for each in without.reports
    )
    with_vnni = replace(fresh, reports=with_new_results(stored.with_vnni(), fresh).reports)
    whole = with_vnni.merged(replace(without, reports=tuple(others)))
    count = report(label, stored, whole) if stored.reports else 0
    count += report(f"{label} without VNNI", stored.without_vnni(), whole.without_vnni()) if stored.reports else 0
    if count or not stored.reports:
        store(StoredPart(part, fresh.name, whole, whole.environment))
    return count


def record_release(facts: LiveFacts) -> int:
    """Store this release in the history, in the place of any other patch of it. Count the differences."""
    fresh = release_of(facts)
    stored = next((each for each in stored_releases() if each.name == fresh.name), None)
    count = report(f"releases/{fresh.name}.json", stored, fresh) if stored else 0
    if count or not stored:
        store_release(fresh)
    return count


def record_one(part: Part[Any], name: str | None, again: bool) -> int:
    # Any other part that it needs is read from the recordings, with which it has to agree.
    source = _store(again, part.name)
    facts = LiveFacts(PARTS, Project(), source).exact
    with source.pool.keeping_children():
        names = [name] if name else [each for each in facts.names(part) if is_due(part, each)]
        return sum(record_part(facts, part, each, again) for each in names)


def _after_what_it_needs(part: Part[Any]) -> bool:
    return bool(part.needs) or part is BARE_EXPORTS


def main() -> int:
    recorded = {part.name: part for part in (*PARTS, BARE_EXPORTS) if part.recorded}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=recorded, help="only this part")
    parser.add_argument("name", nargs="?", help="only this record of it, such as x86")
    parser.add_argument("--again", action="store_true", help="observe the calls that are recorded too")
    parser.add_argument("--history", action="store_true", help="only what the pages on changes by release compare")
    options = parser.parse_args()
    try:
        parts = [recorded[options.part]] if options.part else sorted(recorded.values(), key=_after_what_it_needs)
        count = sum(record_one(part, options.name, options.again) for part in parts if not options.history)
        if not options.part:
            count += record_release(LiveFacts(PARTS, Project(), Store(Cache(_PROGRESS_FOLDER / "new"), _PROGRESS)))
    except Exception as error:
        # Python's own status would be 1, which says that a result differed.
        print(f"record: {error if isinstance(error, AtlasError) else traceback.format_exc()}", file=sys.stderr)
        return 2
    if not options.name:
        shutil.rmtree(_PROGRESS_FOLDER, ignore_errors=True)
    print(f"{counted(count, 'stored result')} differed from what was observed.")
    return 1 if count else 0


if __name__ == "__main__":
    raise SystemExit(main())
