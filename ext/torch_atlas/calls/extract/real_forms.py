"""Makes the values of a real form again from its text."""

from typing import Any

import torch

from torch_atlas.calls.architectures import Arguments
from torch_atlas.calls.extract.overloads.example import reseed


def values_of(arguments: Arguments) -> tuple[list[Any], dict[str, Any]]:
    """Return the arguments by position and by keyword, with the same random numbers each time."""
    reseed()
    args = [eval(source, {"torch": torch}) for source in arguments.args]
    return args, {name: eval(source, {"torch": torch}) for name, source in arguments.kwargs.items()}
