"""Builds the JSON of a survey, and reads the texts in which format 1 described calls and failures."""

import re
from collections.abc import Iterable
from typing import Any

from torch_atlas.calls.call import EVAL_MODE, Call, Change

Json = dict[str, Any]

_ARGUMENT = re.compile(r"(?:^|, )(\w+)=")
_WHOLE_LABELS = {each.label: each for each in (EVAL_MODE, Change("copy"), Change("added"))}
_LABELS: dict[Any, str] = {
    "value": r"(?P<name>\w+)=(?P<value>.*)",
    "added": r"with (?P<name>\w+)",
    "removed": r"no (?P<name>\w+)",
    "tensor": r"a tensor as (?P<name>\w+)",
    "dtype": r"(?P<value>bool|(?:b?float|u?int|complex)\d\w*)(?: (?P<name>\w+))?",
    "rank": r"(?P<value>\d+)-D (?P<name>\w+)",
    "shapes": r"shapes (?P<value>.*)",
    "strides": r"(?P<name>\w+) not contiguous",
    "words": r"(?P<value>[a-z]+(?: [a-z]+)+)",
}
_LOSS = re.compile(r"(?:^|: )(the process was ended by [\w ]+|stopped after \S+ seconds)\.?$|^It was (stopped .*)\.$")


class SurveyJson:
    """Builds a survey with one report, whose environment is the snapshot's provenance under ``label``."""

    def __init__(self, old: Json, label: str, **environment: Any) -> None:
        self.targets: Json = {}
        self._observations: Json = {}
        known = old.get("provenance", {}).get(label) or {"torch": old.get("build", {}).get("version", "")}
        self._environment = known | environment

    def note(self, probe: str, call: Call | str, observation: Json) -> None:
        self._observations.setdefault(probe, {})[call if isinstance(call, str) else call.id] = observation

    def json(self, **fields: Any) -> Json:
        observations = {probe: dict(sorted(seen.items())) for probe, seen in sorted(self._observations.items())}
        reports = [{"environment": self._environment, "observations": observations}] if observations else []
        return {"targets": self.targets, "reports": reports, **fields}


def observation(outcome: str, message: str = "", **fields: Any) -> Json:
    """Return an observation in today's vocabulary. Format 1 said only in the message that a call crashed or hung."""
    outcome = {"traced": "runs", "unknown": "not-run"}.get(outcome, outcome)
    if (lost := _LOSS.search(message)) and not message.startswith(("Preparing", "Our own")):
        detail = lost[1] or lost[2]
        outcome = "hangs" if detail.startswith("stopped") else "crashes"
        message = f"It {outcome}: {detail}."
    return {"outcome": outcome, "message": message, **fields}


def picked(old: Json, *keys: str) -> Json:
    return {key: old[key] for key in keys if old.get(key) is not None}


def sample(overload: str, text: str, **fields: Any) -> Call:
    """Return the call of an overload whose arguments were one text, as in ``self=f32[2, 3], dim=1``."""
    _, *pieces = _ARGUMENT.split(text)
    return Call(overload, dict(zip(pieces[::2], pieces[1::2], strict=True)), **fields)


def changes(labels: Iterable[str]) -> tuple[Change, ...]:
    def change(label: str) -> Change:
        found = ((kind, re.fullmatch(pattern, label, re.DOTALL)) for kind, pattern in _LABELS.items())
        known = (Change(kind, **match.groupdict("")) for kind, match in found if match)
        return _WHOLE_LABELS.get(label) or next(known, Change("code", value=label))

    return tuple(map(change, labels))


def changes_in(text: str) -> tuple[Change, ...]:
    """Read labels that were joined by commas. A comma inside brackets, or between two shapes, joins nothing."""
    labels: list[str] = []
    for piece in filter(None, text.split(", ")):
        is_open = bool(labels) and sum(map(labels[-1].count, "([")) > sum(map(labels[-1].count, ")]"))
        labels.append(f"{labels.pop()}, {piece}" if is_open or (labels and piece.startswith("[")) else piece)
    return changes(labels)
