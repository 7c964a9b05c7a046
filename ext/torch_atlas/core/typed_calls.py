"""This reads the arguments of a call that someone typed, and picks the observed call that is nearest to it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from torch_atlas.core.answers import CallForm
from torch_atlas.core.spellings import RULES

_PIECE = re.compile(RULES.call_piece)
_KEYWORD = re.compile(RULES.keyword, re.ASCII)
_CHOICE = re.compile(RULES.choice, re.ASCII)
_NUMBER = re.compile(RULES.number, re.ASCII)
_VARIABLE = "variable"
#: A call that does not name its mode has the default one, however well its other arguments fit a call in the other.
_OTHER_MODE = 100


class TypedCall(NamedTuple):
    positional: tuple[str, ...] = ()
    keywords: dict[str, str] = {}
    #: How many characters it takes.
    length: int = 0


def _plain(value: str) -> str:
    return value.replace(" ", "").replace('"', "'")


def _in_brackets(text: str) -> tuple[list[str], int]:
    """Return the arguments in the brackets that open the text, and where they end, even if they are cut short."""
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
    """Read the arguments that follow a name. A module has two pairs of brackets, perhaps with ``.eval()`` between."""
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


def _sort_of(value: str) -> str:
    """Group values that tend to take one path. Each choice is a sort of its own, and so is each length of a list."""
    if _CHOICE.match(value):
        return value
    if value.startswith(("(", "[")):
        return f"list of {len(_in_brackets(value)[0])}"
    return "number" if _NUMBER.match(value) else _VARIABLE


def _nearness(own: dict[str, str], typed: dict[str, str]) -> int:
    total = 0
    for name, value in own.items():
        is_choice = bool(_CHOICE.match(value))
        if name not in typed:
            total -= _OTHER_MODE if name == "training" else 3 if is_choice else 1
        elif _sort_of(typed[name]) == _sort_of(value):
            total += 8 if is_choice else 4 + (typed[name] == value and _sort_of(value) != _VARIABLE)
        elif is_choice:
            total -= 3
        else:
            total += 1 if _sort_of(typed[name]) == _VARIABLE else -2
    return total


def _untried(form: CallForm, own: dict[str, str], typed: dict[str, str], varied: dict[str, bool]) -> list[str]:
    """List the typed arguments that a form lacks. ``varied`` says of each name in any form whether it is a choice."""
    tried = [*own.items(), *(_plain(each).partition("=")[::2] for each in form.alike)]

    def is_covered(name: str, value: str) -> bool:
        sorts = [_sort_of(other) for each, other in tried if each == name]
        if _sort_of(value) == _VARIABLE and sorts:
            return not varied.get(name) or (name, value) in tried
        return value == "None" or _sort_of(value) in sorts or not (name in varied or _CHOICE.match(value))

    return [name for name, value in typed.items() if not is_covered(name, value)]


def nearest_form(forms: Sequence[CallForm], call: TypedCall) -> tuple[CallForm, tuple[str, ...]]:
    """Return the form nearest to a call, and the typed arguments that it lacks and that may change the path."""
    if not call.length:
        return forms[0], ()
    listed = [{name: _plain(value) for name, value in form.arguments.items()} for form in forms]
    pairs = [pair for each in listed for pair in each.items()]
    varied = {name: False for name, _ in pairs} | {name: True for name, value in pairs if _CHOICE.match(value)}
    candidates = []
    for form, own in zip(forms, listed, strict=True):
        typed = dict(zip(form.parameters, call.positional, strict=False)) | call.keywords
        untried = _untried(form, own, typed, varied)
        nearness = _nearness(own, typed) - 3 * sum(name not in own for name in untried)
        candidates.append((nearness, form, tuple(f"{name}={typed[name]}" for name in untried)))
    return max(candidates, key=lambda each: each[0])[1:]
