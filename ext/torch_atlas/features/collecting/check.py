"""Finds the calls that worked in an earlier report, and no longer do."""

from collections.abc import Iterator, Mapping

from torch_atlas.calls.call import Call
from torch_atlas.calls.scripts import self_contained
from torch_atlas.core.grouping import by_key
from torch_atlas.features.devices.sections import spelled
from torch_atlas.features.dtypes.device_records import DeviceRun
from torch_atlas.features.reports.records import Collected
from torch_atlas.features.runtimes.marks import is_taken
from torch_atlas.observe.observation import Observation

_MODES = ("autocast", "deterministic mode", "without waiting", "a CUDA graph")


def cells_of(result: Observation) -> dict[str, Observation]:
    """Return each outcome within a call's result, under words that say where it is. A runner has only one."""
    if not isinstance(result, DeviceRun):
        return {"": result}
    forward = result.by_dtype
    backward = {f"{dtype} backward": each.backward for dtype, each in forward.items() if each.backward}
    return {**forward, **backward, **{name: each for name, each in zip(_MODES, result.modes, strict=True) if each}}


def _is_worse(before: Observation, now: Observation) -> bool:
    return is_taken(before) and (not is_taken(now) or (now.outcome == "converts" and before.outcome != "converts"))


def regressions(earlier: Collected, later: Collected, calls: Mapping[str, Call]) -> Iterator[str]:
    before = earlier.results
    for key, result in sorted(later.results.items(), key=lambda pair: calls[pair[0]].target):
        cells = cells_of(result)
        missing = Observation("not-run", result.message)
        worse = by_key(
            (Observation(now.outcome, now.message), place)
            for place, was in (cells_of(before[key]) if key in before else {}).items()
            if _is_worse(was, now := cells.get(place, missing))
        )
        # What follows a cell that fails is not run, and needs no line of its own.
        if len(worse) > 1:
            worse.pop(missing, None)
        for now, places in worse.items():
            where = f" in {', '.join(places)}" if places[0] else ""
            message = spelled(now.message, places[0].partition(" ")[0]).removeprefix(f"It {now.outcome}: ")
            said = (" " if now.outcome == "differs" else ": ").join(filter(None, [now.outcome, message]))
            yield f"{calls[key].target}{where} worked, and now: {said}\n    {self_contained(calls[key])}"
