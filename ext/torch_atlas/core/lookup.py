"""Finds objects by any spelling, or inside a pasted line. static/lookup.js does the same in the browser."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from torch_atlas.core.names import OPERATOR_PREFIX

EXACT, SHORT, ANY_CASE, LETTERS, LAST_PART, PREFIX, TYPO, INSIDE = range(8)

_LONGEST_QUERY = 2000
_ALIASES = {"noqengine": "none"}
_EXPANSIONS = (
    (r"::", "."),
    (OPERATOR_PREFIX, ""),
    (r"^executorch_exir_dialects_edge__ops_", ""),
    (r"^F\.", "torch.nn.functional."),
    (r"^(nn|Tensor)\.", r"torch.\1."),
)
_TOKEN = re.compile(r"[A-Za-z_]\w*(?:(?:::|\.)\w+)*", re.ASCII)


class Hit(NamedTuple):
    kind: str
    name: str
    #: One of the constants above; lower is closer.
    score: int


class _Keys(NamedTuple):
    kind: str
    name: str
    short: str
    letters: str
    short_letters: str
    rank: int


def _letters(text: str) -> str:
    return re.sub(r"[^a-z0-9]", "", text.lower())


def _keys(kind: str, name: str) -> _Keys:
    if kind == "op":
        short, rank = name.partition(".")[2], 0 if name.startswith("aten.") else 3
    elif kind == "pattern":
        short, rank = re.sub(r"[\w.]*\.", "", name, flags=re.ASCII), 2
    else:
        short, rank = name, 1 if kind == "engine" else 2
    return _Keys(kind, name, short, _letters(name), _letters(short), rank)


def expanded(query: str) -> str:
    for pattern, replacement in _EXPANSIONS:
        query = re.sub(pattern, replacement, query)
    return _ALIASES.get(query.lower(), query)


class Lookup:
    def __init__(self, objects: Iterable[tuple[str, str]]) -> None:
        """``objects`` are pairs of kind and name."""
        self._entries = [_keys(*each) for each in objects]

    def search(self, query: str) -> list[Hit]:
        query = query[:_LONGEST_QUERY].strip()
        tokens = _TOKEN.findall(query)
        if tokens != [query]:
            if whole := self._hits(query, ANY_CASE):
                return self._hits(query, INSIDE) or whole
            if found := self._named_in(tokens):
                return found
        return self._hits(query, INSIDE)

    def _named_in(self, tokens: Sequence[str]) -> list[Hit]:
        """In a line of prose or code, only a qualified name or an engine is surely meant as one."""
        found: dict[tuple[str, str], Hit] = {}
        for token in list(dict.fromkeys(tokens))[:100]:
            qualified = re.search(r"\.|::|^executorch_", token)
            if qualified:
                hits = [
                    hit
                    for hit in self._hits(token, LAST_PART)
                    if hit.score != LAST_PART or token.startswith(("torch.", "F."))
                ]
            else:
                hits = [
                    Hit(each.kind, each.name, EXACT)
                    for each in self._entries
                    if each.kind == "engine" and _is_engine(token, each.name)
                ]
            for hit in hits[:1]:
                found.setdefault(hit[:2], hit)
        return list(found.values())

    def _hits(self, query: str, worst: int) -> list[Hit]:
        text = expanded(query)
        letters = _letters(text)
        last = text.rpartition(".")[2] if text.startswith("torch.") else ""
        # A namespace that is spelled right is no part of a typo.
        stem = _letters(last or text.removeprefix("aten."))
        scored = ((_score(each, text, letters, last, stem, worst), each) for each in self._entries) if letters else ()
        ranked = sorted(
            (score, each.rank, len(each.name), each.name, each.kind) for score, each in scored if score <= worst
        )
        return [Hit(kind, name, score) for score, _, _, name, kind in ranked]


def _is_engine(token: str, engine: str) -> bool:
    return token.lower() != "none" and expanded(token).lower() == engine


def _score(entry: _Keys, text: str, letters: str, last: str, stem: str, worst: int) -> int:
    if letters in (entry.letters, entry.short_letters):
        if text in (entry.name, entry.short):
            return EXACT if text == entry.name else SHORT
        return ANY_CASE if text.lower() in (entry.name.lower(), entry.short.lower()) else LETTERS
    # torch.linalg.vector_norm is aten.linalg_vector_norm.
    if last and entry.short_letters in (stem, letters.removeprefix("torch")):
        return LAST_PART if entry.short.endswith("_") == last.endswith("_") else PREFIX
    if worst < PREFIX or not stem:
        return INSIDE + 1
    if entry.short_letters.startswith(stem) or entry.letters.startswith(letters):
        return PREFIX
    if is_typo(stem, entry.short_letters) or is_typo(letters, entry.letters, 1):
        return TYPO
    return INSIDE if stem in entry.short_letters else INSIDE + 1


def is_typo(typed: str, meant: str, allowed: int | None = None) -> bool:
    """Whether one edit, or two in a long name, turns one into the other. Swapping neighbours is one edit."""
    if allowed is None:
        allowed = 0 if len(typed) < 4 else 1 if len(typed) < 10 else 2
    if abs(len(typed) - len(meant)) > allowed:
        return False
    same = next((index for index, pair in enumerate(zip(typed, meant, strict=False)) if pair[0] != pair[1]), None)
    if same is None:
        return True
    typed, meant = typed[same:], meant[same:]
    rests = [(typed[1:], meant[1:]), (typed[1:], meant), (typed, meant[1:])]
    rests += [(typed[2:], meant[2:])] if typed[:2] == meant[1::-1] else []
    return allowed > 0 and any(is_typo(*rest, allowed - 1) for rest in rests)
