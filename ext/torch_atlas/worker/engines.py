"""The quantization engines of this build."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import torch

from torch_atlas.core.errors import AtlasError
from torch_atlas.core.names import unknown_name
from torch_atlas.worker import compat


def supported_engines() -> list[str]:
    """In the order of their ids. Some releases list "none", which runs nothing."""
    return [name for name in _known_engines() if name in torch.backends.quantized.supported_engines]


def _known_engines() -> list[str]:
    return [name for name in compat.engine_ids() if name != "none"]


def check_engine(name: str, or_else: Sequence[str] = ()) -> None:
    """``or_else`` are further choices for the message to offer."""
    supported = [*supported_engines(), *or_else]
    if name not in _known_engines():
        raise unknown_name("engine", name, supported)
    if name not in supported:
        cure = f"Choose from: {', '.join(supported)}." if supported else "Install a build that has it."
        raise AtlasError(f"This build of torch ({torch.__version__}) lacks the {name} engine. {cure}")


@contextmanager
def engine_restored() -> Iterator[None]:
    """The selected engine is global to the process."""
    before = torch.backends.quantized.engine
    try:
        yield
    finally:
        # A build may start with "none", which cannot be selected again.
        with suppress(RuntimeError):
            torch.backends.quantized.engine = before
