"""Where in the user's model a node of a graph comes from."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

_FRAME = re.compile(r'File "(?P<file>[^"<][^"]*)", line (?P<number>\d+), in .*(?:\n {4}(?P<code>.*))?')
_IN_A_TORCH = re.compile(r"(^|-packages/)torch/")
_TORCH = Path(torch.__file__).parent


def submodule_in(meta: Mapping[str, Any]) -> str:
    stack = list((meta.get("nn_module_stack") or {}).values())
    # Export gives the nodes that its own passes add a made-up module.
    return stack[-1][0] if stack and not stack[-1][0].startswith("_empty_nn_module_stack") else ""


def users_line_in(meta: Mapping[str, Any]) -> str:
    for frame in reversed(list(_FRAME.finditer(meta.get("stack_trace") or ""))):
        # A saved program may come from a machine on which torch is somewhere else.
        if not (path := Path(frame["file"])).is_relative_to(_TORCH) and not _IN_A_TORCH.search(path.as_posix()):
            return line_text(frame["file"], int(frame["number"]), frame["code"] or "")
    return ""


def line_text(file: str, number: int, code: str) -> str:
    path = Path(file)
    shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    return f"{shown}:{number}: {code.strip()}".removesuffix(": ")
