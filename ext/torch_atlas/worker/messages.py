"""PyTorch's error messages, cut down to the part that is the same on every run and every machine."""

import re

from torch_atlas.core.privacy import without_folders
from torch_atlas.document.visible import cut, visible

_LONGEST = 300
_ADDRESS = re.compile(r"( at)? 0x[0-9a-fA-F]{6,}")
_NUMBERED = re.compile(r"\b(z?uf?|s)\d+\b")
# After these comes advice that is the same for every operator.
_BOILERPLATE = re.compile(r" This could be because|,? please report a bug to PyTorch\.| Declaration: ")


def error_text(error: BaseException) -> str:
    paragraph = " ".join(str(error).strip().split("\n\n")[0].split())
    text = without_folders(_ADDRESS.sub("", _BOILERPLATE.split(paragraph)[0]))
    text = cut(visible(text), _LONGEST)
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def unnumbered(message: str) -> str:
    """Take out the numbers of export's symbols, which count through a whole batch."""
    return _NUMBERED.sub(r"\1N", message)


def export_error_text(error: BaseException) -> str:
    return unnumbered(error_text(error))


def root_cause(error: BaseException) -> BaseException:
    """Return the innermost error. Exporters and pass managers wrap it in others that only name their stage."""
    while error.__cause__ is not None and str(error.__cause__):
        error = error.__cause__
    return error


def root_error_text(error: BaseException) -> str:
    return export_error_text(root_cause(error))
