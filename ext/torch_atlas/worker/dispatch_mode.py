"""The base of the dispatch modes through which we watch operators run."""

from collections.abc import Iterator
from typing import Any

from torch.utils._python_dispatch import TorchDispatchMode


class Mode(TorchDispatchMode):
    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Nothing is compiled here, and the guard against it imports the compiler and slows every call."""
        return False


def leaves(value: Any) -> Iterator[Any]:
    """The items of an operator's arguments or results, at any depth."""
    if isinstance(value, list | tuple):
        for item in value:
            yield from leaves(item)
    else:
        yield value
