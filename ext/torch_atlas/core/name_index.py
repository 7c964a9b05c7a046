"""The index finds the objects that one name spells, and those that it may be meant for."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from torch_atlas.core.spellings import RULES, KindRules, spelled

#: How near a name is to what was typed. From LETTERS on it is a guess.
EXACT, SHORT, ANY_CASE, FLAT, LETTERS, LAST_PART, PREFIX, TYPO, INSIDE, FAR = range(10)

_NOT_LETTERS = re.compile(RULES.not_letters)


class IndexedName(NamedTuple):
    kind: str
    name: str
    short: str
    letters: str
    short_letters: str
    rank: int


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text.lower())


def _entry(kind: str, name: str, rules: KindRules) -> IndexedName:
    short = re.sub(rules.qualifier, "", name, flags=re.ASCII)
    rank = 0 if name.startswith(rules.preferred) else rules.rank
    return IndexedName(kind, name, short, _letters(name), _letters(short), rank)


class NameIndex:
    def __init__(self, objects: Iterable[tuple[str, str]], kinds: Mapping[str, KindRules]) -> None:
        """Index these objects, each given as its kind and its name."""
        self.kinds = kinds
        entries = (_entry(kind, name, kinds[kind]) for kind, name in objects)
        self._entries = sorted(entries, key=lambda each: (each.rank, len(each.name), each.name, each.kind))
        self._by_letters: dict[str, list[IndexedName]] = defaultdict(list)
        for each in self._entries:
            for letters in {each.letters, each.short_letters}:
                self._by_letters[letters].append(each)
        self.namespaces = {each.name.partition(".")[0] for each in self._entries if "." in each.name}

    def named(self, name: str) -> list[IndexedName]:
        return [each for each in self._by_letters.get(_letters(name), ()) if each.name == name]

    def spelled_by(self, typed: str, worst: int = FLAT) -> list[tuple[int, IndexedName]]:
        """Return the objects that a name spells, with their scores and the nearest first. None is a guess."""
        text = typed if self.named(typed) else spelled(typed)
        found = [(self._spelling(each, text), each) for each in self._by_letters.get(_letters(text), ())]
        if text.startswith(RULES.python_root):
            found += ((SHORT, each) for each in self.named(RULES.higher_order + text.removeprefix(RULES.python_root)))
        return sorted((pair for pair in found if pair[0] <= worst), key=lambda pair: pair[0])

    def _spelling(self, entry: IndexedName, text: str) -> int:
        if text in (entry.name, entry.short):
            return EXACT if text == entry.name else SHORT
        if self.kinds[entry.kind].case_matters:
            return LETTERS
        names = entry.name.lower(), entry.short.lower()
        if text.lower() in names:
            return ANY_CASE
        # Generated code has an underscore for each dot.
        return FLAT if text.lower() in (name.replace(".", "_") for name in names) else LETTERS

    def parts_of(self, whole: IndexedName) -> list[IndexedName]:
        start = f"{whole.name}."
        parts = (each for each in self._entries if each.kind == whole.kind and each.name.startswith(start))
        return list(parts) if self.kinds[whole.kind].has_parts else []

    def has_letters_of(self, typed: str) -> bool:
        return _letters(typed) in self._by_letters

    def guesses(self, typed: str) -> list[tuple[int, IndexedName]]:
        text = spelled(typed)
        letters = _letters(text)
        last = text.rpartition(".")[2] if text.startswith(RULES.python_root) else ""
        # A namespace that is spelled right is no part of a typo.
        stem = _letters(last or text.removeprefix(RULES.default_namespace))
        below_root = letters.removeprefix(_letters(RULES.python_root))
        operator = text.rpartition(".")[0] if not last and text.count(".") > 1 else ""

        def score(entry: IndexedName) -> int:
            if letters in (entry.letters, entry.short_letters):
                return LETTERS
            # torch.linalg.vector_norm looks like aten.linalg_vector_norm.
            if last and entry.short_letters in (stem, below_root):
                return LAST_PART if entry.short.endswith("_") == last.endswith("_") else PREFIX
            if not stem:
                return FAR
            if entry.short_letters.startswith(stem) or entry.letters.startswith(letters):
                return PREFIX
            if is_typo(stem, entry.short_letters) or is_typo(letters, entry.letters, 1):
                return TYPO
            return INSIDE if stem in entry.short_letters or entry.name == operator else FAR

        scored = ((score(each), each) for each in self._entries) if letters else ()
        return sorted((pair for pair in scored if pair[0] < FAR), key=lambda pair: pair[0])


def is_typo(typed: str, meant: str, allowed: int | None = None) -> bool:
    """Tell whether one edit, or two in a long name, turns one into the other. Swapping neighbours is one edit."""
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
