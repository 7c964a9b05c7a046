"""This makes the full-text index that static/text_search.js reads, which lists the pages that hold each word.

It is made from the pages' data. Sphinx's own would need them as nodes, and could not be loaded in parts.
"""

import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, groupby

import msgspec

from torch_atlas.core.digests import digest
from torch_atlas.document.elements import Block, Fields, Grid, Inline, Listing, Picture, Section, inlines, walk
from torch_atlas.document.plain import plain

#: Below ``_atlas``.
FOLDER = "text"
#: Neither indexed nor looked for, so that a question finds what its other words do.
_STOP_WORDS = (
    "a an and are as at be by can do does for from how i in is it its my of on or that the this to what "
    "when where which why with"
)
STOP_WORDS = _STOP_WORDS.split()
#: A word counts as being on a page once, 2 or 3 times, 4 to 7 times, or more often.
LEVELS = 4
#: A number is written in this base, in the characters from "#" on. Its last digit is from the lower half of them.
BASE = 46

_WORD = re.compile(r"\w+")


class Volume(msgspec.Struct, frozen=True):
    """A volume indexes a set of pages. Generated pages have their own, which an edit to another page leaves alone."""

    name: str = ""
    #: Scripts by name: the list of pages, and a part for each first letter.
    parts: dict[str, str] = {}
    #: Goes into their URLs, so that a browser never mixes the parts of two builds.
    version: str = ""

    @property
    def files(self) -> dict[str, str]:
        return {f"{FOLDER}/{self.name}-{part}.js": script for part, script in self.parts.items()}


class VolumeMaker:
    def __init__(self, name: str) -> None:
        self._name = name
        self._pages: list[Sequence[object]] = []
        self._places: dict[str, list[int]] = defaultdict(list)
        # Pages share nearly all their phrases, so each is cut into words once.
        self._words_of = cache(lambda phrase: tuple(map(sys.intern, _WORD.findall(plain((phrase,)).lower()))))

    def add(self, about: Sequence[object], phrases: Iterable[Inline]) -> None:
        """Index a page, which the script lists by ``about``. A phrase that the page repeats counts once."""
        counts = Counter(chain.from_iterable(map(self._words_of, set(phrases))))
        first = len(self._pages) * LEVELS
        self._pages.append([counts.total(), *about])
        for word, count in counts.items():
            self._places[word].append(first if count == 1 else first + min(count.bit_length(), LEVELS) - 1)

    def volume(self) -> Volume:
        written = [_digits(number) for number in range(len(self._pages) * LEVELS)]
        values: dict[str, object] = {"pages": self._pages}
        words = sorted(self._places.keys() - STOP_WORDS, key=lambda word: (_part_of(word), word))
        for part, run in groupby(words, key=_part_of):
            values[part] = [[word, "".join(map(written.__getitem__, _steps(self._places[word])))] for word in run]
        parts = {
            part: f'atlasText["{self._name}-{part}"] = {json.dumps(value, separators=(",", ":"))};\n'
            for part, value in values.items()
        }
        return Volume(self._name, parts, digest("".join(parts.values()).encode())[:8])


def phrases_of(blocks: Sequence[Block]) -> Iterator[Inline]:
    """Yield all the text that these blocks show, in no order."""
    return chain(inlines(blocks), _outside_inlines(blocks))


def _outside_inlines(blocks: Iterable[Block]) -> Iterator[str]:
    for block in walk(blocks):
        match block:
            case Section():
                yield block.title
            case Listing():
                yield from block.code.splitlines()
            case Fields():
                yield from (label for label, _ in block.pairs)
            case Grid():
                yield from (block.title, *block.columns)
            case Picture():
                yield block.description


def _part_of(word: str) -> str:
    return word[0] if "a" <= word[0] <= "z" else "0"


def _steps(places: list[int]) -> list[int]:
    """Count each place from the page before it, which mostly takes one digit."""
    return [place - before + before % LEVELS for before, place in zip([0, *places], places, strict=False)]


def _digits(number: int) -> str:
    text = chr(ord("#") + number % BASE)
    while number := number // BASE:
        text = chr(ord("#") + BASE + number % BASE) + text
    return text
