"""Makes the values of a real form again from its text."""

from typing import Any

import torch

from torch_atlas.calls.architectures import Arguments


def values_of(arguments: Arguments) -> tuple[list[Any], dict[str, Any]]:
    """Return the arguments by position and by keyword, with the same random numbers each time."""
    torch.default_generator.manual_seed(0)
    args = [eval(source, {"torch": torch}) for source in arguments.args]
    return args, {name: eval(source, {"torch": torch}) for name, source in arguments.kwargs.items()}
