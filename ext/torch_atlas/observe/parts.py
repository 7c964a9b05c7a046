"""Makes a part of a probe that takes one call at a time."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

import msgspec

from torch_atlas.calls.call import Call
from torch_atlas.core.grouping import by_key
from torch_atlas.core.part import Only, OtherParts, Part

R = TypeVar("R")


def probe_part(
    name: str,
    record: type[R],
    extractor: str,
    calls: Callable[[OtherParts, Only], Iterable[tuple[Hashable, Call]]],
    **options: Any,
) -> Part[R]:
    """Make a part whose extractor hands its request and its probe to ``observe_calls``.

    ``calls`` yields each call after a key. Calls with one key must be the same program, since only one of them is run.
    """

    def groups(parts: OtherParts, only: Only) -> str:
        found = by_key((key, call.plain) for key, call in calls(parts, only))
        return msgspec.json.encode(list(found.values())).decode()

    return Part(name, record, extractor, needs=groups, **options)
