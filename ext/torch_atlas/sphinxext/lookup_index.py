"""The index that search.js reads. Texts repeat, so each is written once and then given by its number."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import msgspec

from torch_atlas.core.answers import Answer, CallForm
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.leads import Leads
from torch_atlas.core.spellings import RULES
from torch_atlas.feature_list import FEATURES, OBJECT_TYPES
from torch_atlas.sphinxext.links import Place


class ErrorData(msgspec.Struct, frozen=True):
    label: str
    pattern: str
    answers: list[tuple[tuple[str, ...], list[Answer]]]
    otherwise: Answer | None


class LookupData(msgspec.Struct, frozen=True):
    """What the features give. Where each object is, Sphinx knows only later."""

    lines: dict[str, str] = {}
    forms: dict[str, list[CallForm]] = {}
    aliases: dict[str, Answer] = {}
    errors: list[ErrorData] = []


def lookup_data(catalog: Catalog) -> LookupData:
    leads = Leads(FEATURES, catalog)
    errors = [
        ErrorData(
            each.label,
            each.pattern,
            [(words, list(each.answers(catalog, words))) for words in sorted(set(each.words(catalog)))],
            each.otherwise,
        )
        for each in leads.errors
    ]
    lines = {key: line for feature in FEATURES for key, line in feature.lookup(catalog).items()}
    return LookupData(lines, {key: list(forms) for key, forms in leads.forms.items()}, dict(leads.aliases), errors)


def index_script(data: LookupData, places: Mapping[str, Place], url_of: Callable[[str], str]) -> str:
    rules = msgspec.to_builtins(RULES) | {"kinds": {kind: each.matching for kind, each in OBJECT_TYPES.items()}}
    values = {"atlasRules": msgspec.to_builtins(rules), "atlasIndex": _Packer(data, places).packed(url_of)}
    return "".join(as_script(name, value) for name, value in values.items())


def as_script(name: str, value: object) -> str:
    """A script and not JSON, since a page opened from a disk may not fetch."""
    return f"window.{name} = {json.dumps(value, separators=(',', ':'))};\n"


class _Packer:
    def __init__(self, data: LookupData, places: Mapping[str, Place]) -> None:
        self._data, self._places = data, places
        self._numbers = {key: number for number, key in enumerate(sorted(places))}
        self._texts = {"": 0}

    def packed(self, url_of: Callable[[str], str]) -> dict[str, Any]:
        entries = []
        for key in self._numbers:
            kind, _, name = key.partition(" ")
            place = self._places[key]
            # Most anchors are the name itself.
            anchor = 0 if place.is_page else -1 if place.anchor == name else self._text(place.anchor)
            line = self._data.lines.get(key, "")
            entries.append(
                [self._text(kind), name, self._text(_template(url_of(place.docname), name)), anchor, self._text(line)]
            )
        forms = {
            self._numbers[key]: [self._form(each) for each in listed]
            for key, listed in sorted(self._data.forms.items())
            if listed and key in self._numbers
        }
        aliases = {
            name: found[0] for name, each in sorted(self._data.aliases.items()) if (found := self._answers([each]))
        }
        errors = [self._error(each) for each in self._data.errors]
        return {"entries": entries, "forms": forms, "aliases": aliases, "errors": errors, "texts": list(self._texts)}

    def _text(self, text: str) -> int:
        return self._texts.setdefault(text, len(self._texts))

    def _form(self, form: CallForm) -> list[Any]:
        arguments = [f"{name}={value}" for name, value in form.arguments.items()]
        lists = (self._text("\n".join(each)) for each in (arguments, form.overloads, form.parameters, form.alike))
        return [form.label, self._text(form.anchor), self._text(form.line), *lists]

    def _answers(self, answers: Sequence[Answer]) -> list[tuple[int, int, int]]:
        numbered = ((self._numbers.get(f"{each.kind} {each.name}"), each) for each in answers)
        return [
            (number, self._text(each.line), self._text(each.anchor)) for number, each in numbered if number is not None
        ]

    def _error(self, error: ErrorData) -> dict[str, Any]:
        """Most words are an overload's name, and lead to it with a line that many share. Those are only listed."""
        shared: dict[tuple[str, int], set[int]] = defaultdict(set)
        others = {}
        for words, answers in error.answers:
            packed = self._answers(answers)
            if (
                len(answers) == len(packed) == 1
                and not answers[0].anchor
                and answers[0].name in (words[0], f"{words[0]}.default")
            ):
                shared[" ".join(words[1:]), packed[0][1]].add(packed[0][0])
            elif packed:
                others[" ".join(words)] = packed
        return {
            "label": error.label,
            "pattern": error.pattern,
            "shared": [[*key, _steps(sorted(numbers))] for key, numbers in shared.items()],
            "others": others,
            "otherwise": self._answers([error.otherwise] if error.otherwise else []),
        }


def _template(url: str, name: str) -> str:
    """With ``<`` for the name, or ``>`` for the name without its last part. Neither sign is ever in a URL."""
    for sign, part in ("<", name), (">", name.rpartition(".")[0]):
        if part and part in url:
            return url.replace(part, sign, 1)
    return url


def _steps(numbers: list[int]) -> list[int]:
    """From each number to the next, which takes a digit or two."""
    return [number - before for before, number in zip([0, *numbers], numbers, strict=False)]
