"""Sums up the readings of all architectures as the record that comes with the package."""

import json
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence

import msgspec
import torch

from architectures.arguments import with_an_input, without_defaults
from architectures.choosing import best_calls
from architectures.decomposing import decomposed, kind_of
from architectures.grouping import form_of
from architectures.real_calls import Reading, RealCall, tensors_of
from architectures.shrinking import shrunk
from torch_atlas.calls.architectures import Architecture, Architectures, RealForm, Usage

#: Each distinct call, by its text, with the places of the architectures that make it.
Made = dict[str, tuple[RealCall, set[int]]]
_MOST_TRIES = 9


def summed(readings: Mapping[str, Reading], versions: dict[str, str]) -> tuple[Architectures, list[str]]:
    """Return the record, and a line for each call that could not be decomposed or form that could not be shrunk."""
    direct: Made = {}
    for place, reading in enumerate(readings.values()):
        for call in reading.calls:
            _add(direct, call, {place})
    faults: list[str] = []
    after = _after_table(direct, faults)
    forms: dict[str, list[RealForm]] = defaultdict(list)
    for calls, users in _forms([*direct.values(), *after.values()]):
        if form := next(filter(None, map(shrunk, calls[:_MOST_TRIES])), None):
            forms[calls[0].target].append(msgspec.structs.replace(form, users=tuple(sorted(users))))
        else:
            faults.append(f"not shrunk, of {len(users)}: {calls[0]}")
    before, left = _users(direct), _users(after)
    usage = {
        target: Usage(tuple(sorted(before[target])), tuple(sorted(left[target])), tuple(forms[target]))
        for target in sorted({*before, *left})
    }
    listed = tuple(Architecture(name, reading.field) for name, reading in readings.items())
    return Architectures(versions, listed, usage), faults


def _add(made: Made, call: RealCall, users: set[int]) -> None:
    made.setdefault(repr(call), (call, set()))[1].update(users)


def _users(made: Made) -> dict[str, set[int]]:
    found: dict[str, set[int]] = defaultdict(set)
    for call, users in made.values():
        found[call.target] |= users
    return found


def _after_table(direct: Made, faults: list[str]) -> Made:
    after: Made = {}
    kinds: dict[Hashable, list[tuple[RealCall, set[int]]]] = defaultdict(list)
    for call, users in direct.values():
        if call.needed and call.target.startswith("aten."):
            kinds[kind_of(call)].append((call, users))
        elif call.needed and not call.target.startswith(("torch.", "higher_order.wrap_with_")):
            _add(after, call, users)
    chosen = [best_calls(each)[0] for each in kinds.values()]
    for call, made, parts in zip(chosen, kinds.values(), decomposed(chosen), strict=True):
        faults.extend([f"not decomposed: {call}"] * (parts is None))
        for part in parts or ():
            _add(after, part, {place for _, users in made for place in users})
    return after


def _forms(made: Sequence[tuple[RealCall, set[int]]]) -> list[tuple[list[RealCall], set[int]]]:
    """List each form's best calls and its users, from the commonest form on."""
    groups: dict[Hashable, list[tuple[RealCall, set[int]]]] = defaultdict(list)
    for call, users in made:
        # Only these can be written with no other package, and no other module.
        if call.target.startswith(("aten.", "prims.", "torch.")) and call.target != "torch.nn.Sequential":
            call = with_an_input(without_defaults(call))
            groups[form_of(call)].append((call, users))
    found = [(best_calls(each), {place for _, users in each for place in users}) for each in groups.values()]
    return sorted(found, key=lambda each: (-len(each[1]), not _is_float32(each[0][0])))


def _is_float32(call: RealCall) -> bool:
    return any(each.dtype == torch.float32 for each in (tensors_of((call.args, call.kwargs)) or call.results)[:1])


def text_of(record: Architectures) -> str:
    """Write the record with a line for each architecture, target and form, so that a diff can be read."""

    def compact(value: object) -> str:
        return msgspec.json.encode(value).decode()

    def lines(items: Sequence[object]) -> str:
        return "[" + ",".join(f"\n{compact(each)}" for each in items) + "]"

    usage = ",\n".join(
        f'{json.dumps(target)}:{{"direct":{compact(each.direct)},"decomposed":{compact(each.decomposed)},'
        f'"forms":{lines(each.forms)}}}'
        for target, each in record.usage.items()
    )
    head = f'"versions":{compact(record.versions)},\n"architectures":{lines(record.architectures)}'
    return f'{{{head},\n"usage":{{\n{usage}}}}}\n'
