"""Reads the arguments of a call that someone typed, and picks the observed call that is nearest to it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from torch_atlas.core.answers import CallForm
from torch_atlas.core.spellings import RULES

_PIECE = re.compile(RULES.call_piece)
_KEYWORD = re.compile(RULES.keyword, re.ASCII)
_CHOICE = re.compile(RULES.choice, re.ASCII)


class TypedCall(NamedTuple):
    positional: tuple[str, ...] = ()
    keywords: dict[str, str] = {}
    #: How many characters it takes.
    length: int = 0


def _plain(value: str) -> str:
    return value.replace(" ", "").replace('"', "'")


def _in_brackets(text: str) -> tuple[list[str], int]:
    """The arguments in the brackets that open the text, and where they end. A call that is cut short still counts."""
    values, depth, end = [""], 0, 0
    for piece in _PIECE.findall(text):
        end += len(piece)
        depth += (piece in ("(", "[", "{")) - (piece in (")", "]", "}"))
        if not depth:
            break
        if piece == "," and depth == 1:
            values.append("")
        elif end > 1:
            values[-1] += piece
    return [plain for value in values if (plain := _plain(value))], end


def read_call(after_name: str) -> TypedCall:
    """A module has two pairs of brackets, and may have ``.eval()`` between them."""
    text = after_name[: RULES.longest_call]
    positional: list[str] = []
    keywords, at = {}, 0
    while True:
        if mode := next((each for each in RULES.modes if text.startswith(each[0], at)), None):
            keywords["training"] = mode[1]
            at += len(mode[0])
        elif text.startswith("(", at):
            values, length = _in_brackets(text[at:])
            for value in values:
                if name := _KEYWORD.match(value):
                    keywords[name[1]] = value[name.end() :]
                elif not at:
                    positional.append(value)
            at += length
        else:
            return TypedCall(tuple(positional), keywords, at)


def nearest_form(forms: Sequence[CallForm], call: TypedCall) -> tuple[CallForm, tuple[str, ...]]:
    """Also gives the arguments typed that may change the path, and that this form was not observed with."""
    listed = [{name: _plain(value) for name, value in form.arguments.items()} for form in forms]
    ordinary = listed[0]
    # Where the parameters are not known, a string still tells which one it is for.
    by_value = {value: name for each in listed for name, value in each.items() if value.startswith("'")}
    typed = {by_value[value]: value for value in call.positional if value in by_value}
    typed |= dict(zip(forms[0].parameters, call.positional, strict=False)) | call.keywords

    def nearness(own: dict[str, str]) -> int:
        total = 0
        for name, value in (ordinary | own).items():
            is_change, is_choice = value != ordinary.get(name), bool(_CHOICE.match(value))
            if typed.get(name) == value:
                total += 8 if is_choice else 2
            elif name in typed and not is_choice and not _CHOICE.match(typed[name]):
                total += 1
            elif is_change:
                total -= 3 if is_choice else 1
        return total

    best = max(range(len(forms)), key=lambda place: nearness(listed[place]))
    observed = ordinary | listed[best]
    deciding = {
        name
        for each in listed[1:]
        for name, value in each.items()
        if value != ordinary.get(name) and _CHOICE.match(value)
    }
    unseen = (
        f"{name}={value}"
        for name, value in typed.items()
        if name in deciding and value != observed.get(name) and f"{name}={value}" not in map(_plain, forms[best].alike)
    )
    return forms[best], tuple(unseen)
