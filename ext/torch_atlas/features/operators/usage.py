"""Says how many real architectures use an operator, an overload or a Python name, and which."""

import functools
from collections.abc import Sequence

from torch_atlas.calls.architectures import Usage, real_architectures
from torch_atlas.calls.call import Call
from torch_atlas.core.grouping import by_key
from torch_atlas.core.names import operator_of
from torch_atlas.document.elements import Ref, Text, column, counted, joined, text
from torch_atlas.document.phrases import Fact

USED_BY_COLUMN = column("used-by", "Used by (architectures)")
_MOST_NAMED = 3
_UNUSED = Usage()


@functools.cache
def _usages() -> dict[str, Usage]:
    """Return the usage of each overload and Python name, and that of each operator's overloads together."""
    usages = real_architectures().usage
    overloads = by_key((operator_of(name), each) for name, each in usages.items() if not name.startswith("torch."))
    operators = {
        name: Usage(
            tuple(sorted({place for each in listed for place in each.direct})),
            tuple(sorted({place for each in listed for place in each.decomposed})),
        )
        for name, listed in overloads.items()
    }
    return operators | usages


@functools.cache
def _counts() -> dict[str, int]:
    return {name: len(each.users) for name, each in _usages().items()}


def used_by(name: str) -> int:
    """Count the architectures that use an operator, an overload or a Python name."""
    return _counts().get(name, 0)


def users_of(name: str) -> tuple[int, ...]:
    return _usages().get(name, _UNUSED).users


@functools.cache
def architecture_ref(place: int) -> Ref:
    name = real_architectures().architectures[place].name
    return Ref("model", name, name.partition(":")[2])


def users_text(users: Sequence[int]) -> Text:
    """Say how many of all architectures are at these places, and name the best known."""
    every = counted(len(real_architectures().architectures), "architecture")
    if not users:
        return (f"none of {every}",)
    names = joined(map(architecture_ref, users[:_MOST_NAMED]))
    return text(f"{len(users)} of {every}{', such as' if users[_MOST_NAMED:] else ':'} ", names)


def usage_text(name: str) -> Text:
    """Say how many architectures use it, name the best known, and tell export's share from that of decomposition."""
    usage = _usages().get(name, _UNUSED)
    said = users_text(usage.users)
    if name.startswith("torch.") or not usage.users:
        return said
    return text(said, f" (as exported: {len(usage.direct)}; after decomposition: {len(usage.decomposed)})")


def usage_fact(name: str) -> Fact:
    return Fact("architecture", "Used by", usage_text(name))


def real_call_note(call: Call) -> str:
    """Say that a call is a real one, in words that can follow it. The text is empty for any other."""
    if call.origin != "model":
        return ""
    return f" (a real call, in {counted(call.used_by, 'architecture')})" if call.used_by else " (real arguments)"
