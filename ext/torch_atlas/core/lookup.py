"""Finds objects by any spelling, or inside a pasted line. lookup.js applies the same rules in the browser."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from torch_atlas.core.spellings import RULES, KindRules, rewritten

EXACT, SHORT, ANY_CASE, LETTERS, LAST_PART, PREFIX, TYPO, INSIDE = range(8)

_TOKEN = re.compile(RULES.token, re.ASCII)
_NOT_LETTERS = re.compile(RULES.not_letters)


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
    return _NOT_LETTERS.sub("", text.lower())


def _keys(kind: str, name: str, rules: KindRules) -> _Keys:
    short = re.sub(rules.qualifier, "", name, flags=re.ASCII)
    rank = 0 if rules.preferred and name.startswith(rules.preferred) else rules.rank
    return _Keys(kind, name, short, _letters(name), _letters(short), rank)


class Lookup:
    def __init__(self, objects: Iterable[tuple[str, str]], kinds: Mapping[str, KindRules]) -> None:
        """``objects`` are pairs of kind and name."""
        self._entries = [_keys(kind, name, kinds[kind]) for kind, name in objects]
        self._bare = [each for each in self._entries if kinds[each.kind].found_bare]

    def search(self, query: str) -> list[Hit]:
        query = query[: RULES.longest_query].strip()
        tokens = _TOKEN.findall(query)
        if tokens != [query]:
            if whole := self._hits(query, ANY_CASE):
                return self._hits(query, INSIDE) or whole
            if found := self._named_in(tokens):
                return found
        return self._hits(query, INSIDE)

    def _named_in(self, tokens: Sequence[str]) -> list[Hit]:
        """In a line of prose or code, few words are surely meant as names."""
        found: dict[tuple[str, str], Hit] = {}
        for token in list(dict.fromkeys(tokens))[: RULES.most_tokens]:
            if re.search(RULES.qualified, token):
                hits = [
                    hit
                    for hit in self._hits(token, LAST_PART)
                    if hit.score != LAST_PART or re.search(RULES.python_name, token)
                ]
            else:
                word = "" if token.lower() in RULES.common_words else rewritten(token).lower()
                hits = [Hit(each.kind, each.name, EXACT) for each in self._bare if each.name == word]
            for hit in hits[:1]:
                found.setdefault(hit[:2], hit)
        return list(found.values())

    def _hits(self, query: str, worst: int) -> list[Hit]:
        text = rewritten(query)
        letters = _letters(text)
        last = text.rpartition(".")[2] if text.startswith(RULES.python_root) else ""
        # A namespace that is spelled right is no part of a typo.
        stem = _letters(last or text.removeprefix(RULES.default_namespace))
        scored = ((_score(each, text, letters, last, stem, worst), each) for each in self._entries) if letters else ()
        ranked = sorted(
            (score, each.rank, len(each.name), each.name, each.kind) for score, each in scored if score <= worst
        )
        return [Hit(kind, name, score) for score, _, _, name, kind in ranked]


def _score(entry: _Keys, text: str, letters: str, last: str, stem: str, worst: int) -> int:
    if letters in (entry.letters, entry.short_letters):
        if text in (entry.name, entry.short):
            return EXACT if text == entry.name else SHORT
        return ANY_CASE if text.lower() in (entry.name.lower(), entry.short.lower()) else LETTERS
    # torch.linalg.vector_norm is aten.linalg_vector_norm.
    if last and entry.short_letters in (stem, letters.removeprefix(_letters(RULES.python_root))):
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
        allowed = sum(len(typed) >= length for length in RULES.typo_lengths)
    if abs(len(typed) - len(meant)) > allowed:
        return False
    same = next((index for index, pair in enumerate(zip(typed, meant, strict=False)) if pair[0] != pair[1]), None)
    if same is None:
        return True
    typed, meant = typed[same:], meant[same:]
    rests = [(typed[1:], meant[1:]), (typed[1:], meant), (typed, meant[1:])]
    rests += [(typed[2:], meant[2:])] if typed[:2] == meant[1::-1] else []
    return allowed > 0 and any(is_typo(*rest, allowed - 1) for rest in rests)
