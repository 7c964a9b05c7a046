"""The known errors, call forms and aliases of all features together. Each is asked for only when a query needs it."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from torch_atlas.core.answers import Answer, CallForm, KnownError
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.feature import Feature


class Leads:
    def __init__(self, features: Sequence[Feature], catalog: Catalog) -> None:
        self._features, self._catalog = features, catalog
        self.errors = [each for feature in features for each in feature.known_errors]

    @cached_property
    def forms(self) -> Mapping[str, Sequence[CallForm]]:
        # Not copied: a feature may observe a name only when it is looked up.
        each: list[Any] = [feature.call_forms(self._catalog) for feature in self._features]
        return ChainMap(*each)

    @cached_property
    def aliases(self) -> Mapping[str, Answer]:
        return {name: each for feature in self._features for name, each in feature.aliases(self._catalog).items()}

    def answers(self, error: KnownError, words: tuple[str, ...]) -> list[Answer]:
        """For these words, or else for fewer of them."""
        for count in range(len(words), 0, -1):
            if found := list(error.answers(self._catalog, words[:count])):
                return found
        return [error.otherwise] if error.otherwise else []
