"""Reads what the docstrings of the installed torch say about each public name and each operator."""

import inspect
import re
from typing import Any

import torch

from torch_atlas.calls.extract.python.names import Public, docstring, plain_overloads, public_names
from torch_atlas.calls.extract.python.signatures import parameter_names
from torch_atlas.core.events import Request
from torch_atlas.core.names import operator_of
from torch_atlas.document.visible import cut, visible
from torch_atlas.features.python_api.extract.markup import plain_text
from torch_atlas.features.python_api.records import PublicName, PublicNames
from torch_atlas.worker.loading import dispatcher_overloads, load_operators
from torch_atlas.worker.public_names import importable_name
from torch_atlas.worker.sources import custom_op_doc

_LONGEST = 240
_SIGNATURE = re.compile(r"(?:\.\. function:: )?[\w.]+(\(.*?\))(?:\s*->\s*.*)?", re.DOTALL)
#: It also matches what is quoted, so that a full stop in there ends nothing.
_SENTENCE_END = re.compile(r"``.+?``|`[^`]+`|(?<!\be\.g)(?<!\bi\.e)(?<!\bal)(?<!\bvs)(?<!\.\.)\.(?=\s+[A-Z`:]|$)")
_STOPS = (".", "!", "?", "。")
_NO_PROSE = re.compile(r"\.\. |(Args|Arguments|Examples?|Returns|Shape|Keyword args):|>>>")
_REFERS = re.compile(r"([Ss]ee|Alias for|Alias of) ([\w.]+?)(?:\(\))?\.?")


def extract(request: Request) -> PublicNames:
    load_operators(request.project)
    names = {name: _described(public) for name, public in public_names().items()}
    docs = {operator_of(name): doc for name, op in dispatcher_overloads().items() if (doc := _operator_doc(name, op))}
    return PublicNames(names, {name: summary for name, doc in docs.items() if (summary := first_sentence(doc))})


def _operator_doc(name: str, op: Any) -> str:
    """Return an operator's docstring, or that of a private function which only calls it, as ``torch._foreach_abs``."""
    namespace, base = name.split(".")[:2]
    private = getattr(torch._C._VariableFunctions, base, None) if namespace == "aten" and base.startswith("_") else None
    own = vars(op.overloadpacket).get("__doc__") or vars(op).get("__doc__") or custom_op_doc(op)
    return own or (private.__doc__ if inspect.isbuiltin(private) and not base.startswith("__") else "") or ""


def _described(public: Public) -> PublicName:
    doc = docstring(public)
    # torch.conv2d is the very object that is documented as torch.nn.functional.conv2d.
    own = importable_name(public.value) if public.kind == "function" else ""
    documented_as = own if own in public_names() and own.endswith(f".{public.last}") else public.name
    binds = not inspect.isfunction(public.value) and bool(plain_overloads(public))
    return PublicName(public.kind, parameter_names(public), binds, _summary(public), documented_as if doc else "")


def _summary(public: Public, depth: int = 0) -> str:
    """Return the first sentence of a name's docstring. If that only points to another name, follow it."""
    sentence = first_sentence(docstring(public))
    if depth < 3 and (found := _REFERS.fullmatch(sentence)):
        namespace = public.name.rpartition(".")[0]
        names = found[2], f"torch.{found[2]}" if "." in found[2] else f"{namespace}.{found[2]}", f"torch.{found[2]}"
        meant = next((public_names()[each] for each in names if each in public_names() and each != public.name), None)
        if meant and (said := _summary(meant, depth + 1)):
            return f"{sentence} {said}" if sentence.startswith("Alias") and not depth else said
    return sentence


def first_sentence(doc: str) -> str:
    for paragraph in re.split(r"\n\s*\n", inspect.cleandoc(doc)):
        lines = paragraph.splitlines()
        while lines and _SIGNATURE.fullmatch(lines[0].strip()):
            lines.pop(0)
        prose = " ".join(" ".join(lines).split())
        if prose and not (paragraph.startswith(" ") or _NO_PROSE.match(prose) or _SIGNATURE.fullmatch(prose)):
            end = next((found.start() for found in _SENTENCE_END.finditer(prose) if found[0] == "."), None)
            sentence = plain_text(prose[:end]).rstrip(":, ")
            return visible(cut(sentence if sentence.endswith(_STOPS) else f"{sentence}.", _LONGEST))
    return ""
