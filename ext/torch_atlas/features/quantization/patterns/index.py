"""Looks up what the backend configs and registries say about each pattern, and what features add to its page."""

from collections.abc import Iterable
from functools import cached_property

from torch_atlas.calls.patterns import Pattern
from torch_atlas.core.catalog import Catalog, Slot, per_catalog
from torch_atlas.core.facts import Facts
from torch_atlas.core.grouping import by_key
from torch_atlas.core.names import operator_of
from torch_atlas.core.spellings import rankless_spelling, spelling
from torch_atlas.document.elements import Block
from torch_atlas.document.phrases import Fact
from torch_atlas.features.quantization.patterns.parts import BACKENDS, REGISTRIES
from torch_atlas.features.quantization.patterns.records import PatternConfig, Registry, RegistryRow

#: Patterns that no registry lists, and that get a page all the same.
MORE_PATTERNS = Slot[None, Pattern]()
PATTERN_CARD = Slot[Pattern, Fact]()
#: A few words for its line in the lookup.
PATTERN_IN_SHORT = Slot[Pattern, str]()
#: Right after the card, ahead of the evidence for each backend.
PATTERN_SECTIONS = Slot[Pattern, Block]()


_OPERATOR_PREFIX = "torch.ops."
#: What today's models are made of, and no backend config lists.
_NEWER = (
    "torch.nn.GELU",
    "torch.nn.functional.gelu",
    "torch.nn.SiLU",
    "torch.nn.functional.silu",
    "torch.nn.RMSNorm",
    "torch.nn.functional.rms_norm",
    "torch.nn.MultiheadAttention",
    "torch.nn.functional.scaled_dot_product_attention",
)
_NEWER_FUSIONS = (("torch.nn.Linear", "torch.nn.GELU"), ("torch.nn.Conv2d", "torch.nn.SiLU"))


def is_module(item: str) -> bool:
    return item.rpartition(".")[2][:1].isupper()


def is_written(pattern: Pattern) -> bool:
    """Say whether people write it, as they do not write the fused and QAT modules that FX makes."""
    return not any(item.startswith("torch.ao.") for item in pattern.items)


def patterns_to_compare(listed: Iterable[Pattern]) -> list[Pattern]:
    """List the patterns that both stacks are tried on, given those that PyTorch's backend configs list."""
    newer = (*map(Pattern, _NEWER), *(Pattern(last, (Pattern(first),)) for first, last in _NEWER_FUSIONS))
    return sorted(filter(is_written, {*listed, *newer}), key=reading_order)


def most_used_first(pattern: Pattern) -> tuple[bool, bool, int, list[str], str]:
    """Return a key that sorts single operations, chains and then FX's own modules, each by how many models use them."""
    return not is_written(pattern), bool(pattern.inputs), -len(pattern.users), *reading_order(pattern)


def reading_order(pattern: Pattern) -> tuple[list[str], str]:
    """Return a key that sorts by operations in data-flow order, which puts the spellings of one together."""
    return [spelling(item) for item in pattern.items], pattern.name


def sorted_configs(configs: Iterable[PatternConfig]) -> list[PatternConfig]:
    return sorted(configs, key=lambda config: reading_order(config.pattern))


def operator_in(pattern: Pattern) -> str:
    """Return the operator that a registry's key is, if it is one and not a pattern of Python objects."""
    is_operator = not pattern.inputs and pattern.item.startswith(_OPERATOR_PREFIX)
    return pattern.item.removeprefix(_OPERATOR_PREFIX) if is_operator else ""


class PatternIndex:
    def __init__(self, facts: Facts, more: Iterable[Pattern] = ()) -> None:
        self._facts, self._more = facts, more

    @cached_property
    def configs(self) -> dict[str, dict[str, PatternConfig]]:
        """Give for each pattern that a backend lists, in reading order, its config on each such backend."""
        backends = ((name, self._facts.get(BACKENDS, name)) for name in self._facts.names(BACKENDS))
        found = by_key((config.pattern, (name, config)) for name, backend in backends for config in backend.patterns)
        return {pattern.name: dict(found[pattern]) for pattern in sorted(found, key=reading_order)}

    @cached_property
    def rows(self) -> dict[str, list[tuple[Registry, RegistryRow]]]:
        """Give the rows of every registry, by the name of their key."""
        return by_key(
            (row.key.name, (each, row)) for each in self._facts.get(REGISTRIES).registries for row in each.rows
        )

    @cached_property
    def all(self) -> dict[str, Pattern]:
        """Give every pattern that a backend lists, a registry has as a key or a feature adds, in reading order."""
        keys = (rows[0][1].key for rows in self.rows.values())
        listed = (config.pattern for each in self.configs.values() for config in each.values())
        patterns = [*listed, *(key for key in keys if not operator_in(key)), *self._more]
        return {pattern.name: pattern for pattern in sorted(patterns, key=reading_order)}

    @cached_property
    def containing(self) -> dict[str, list[Pattern]]:
        """Give for each operation the patterns of several operations that it is a part of."""
        return by_key((item, each) for each in self.all.values() if each.inputs for item in dict.fromkeys(each.items))

    def other_spellings(self, pattern: Pattern) -> list[Pattern]:
        return [other for other in self._by_spelling.get(_spellings(pattern), ()) if other != pattern]

    @cached_property
    def _by_spelling(self) -> dict[tuple[str, ...], list[Pattern]]:
        return by_key((_spellings(each), each) for each in self.all.values())

    def modules_of(self, name: str, field: str) -> list[str]:
        """List the values that the backends give to one field of a pattern's config."""
        configs = self.configs.get(name, {}).values()
        return list(dict.fromkeys(each.fields[field] for each in configs if field in each.fields))

    def made_from(self, name: str) -> list[Pattern]:
        """List the patterns that fusion or QAT turns into this module."""
        makers = [each for field in ("fused_module", "qat_module") for each in self._makers.get((field, name), [])]
        return list(dict.fromkeys(each for each in makers if each.name != name))

    @cached_property
    def _makers(self) -> dict[tuple[str, str], list[Pattern]]:
        configs = (config for each in self.configs.values() for config in each.values())
        fields = ((field, each.pattern) for each in configs for field in each.fields.items())
        # A fused module's own config names a fused module too, which it does not make.
        return by_key((field, pattern) for field, pattern in fields if field[0] == "qat_module" or pattern.inputs)

    def stages(self, name: str) -> list[str]:
        """List the pattern, and the fused and reference modules that stand in for it on the way to being lowered."""
        # A fused module's config names itself, or its QAT form's float origin; neither is a later stage.
        fused = self.modules_of(name, "fused_module") if self.all[name].inputs else []
        is_own_root = name in self.modules_of(name, "root_module")
        reference = self.modules_of(name, "reference_quantized_module") if is_own_root else []
        return list(dict.fromkeys([name, *fused, *reference]))

    def related_to(self, operator: str) -> list[Pattern]:
        """List the patterns that are lowered to an operator, or that go by its name."""
        base = operator.partition(".")[2]
        named = self._by_name.get(spelling(base), []) if operator.startswith(("aten.", "quantized.")) else []
        return sorted({*self._lowered_to.get(operator, []), *named}, key=reading_order)

    @cached_property
    def _by_name(self) -> dict[str, list[Pattern]]:
        """Give Conv2d followed by ReLU, for one, under ``conv2drelu`` and ``convrelu``, as operators spell it."""
        ways = spelling, rankless_spelling
        return by_key(("".join(map(way, each.items)), each) for each in self.all.values() for way in ways)

    @cached_property
    def _lowered_to(self) -> dict[str, list[Pattern]]:
        cells = (
            (each, cell) for name, each in self.all.items() for _, row in self.rows.get(name, []) for cell in row.cells
        )
        operators = [(term.text, each) for each, cell in cells for term in cell if term.kind == "op"]
        operators += ((operator_in(each), each) for each in self.all.values() if operator_in(each))
        return by_key((operator_of(operator), each) for operator, each in operators)


def _spellings(pattern: Pattern) -> tuple[str, ...]:
    return tuple(map(spelling, pattern.items))


def differences(configs: Iterable[PatternConfig]) -> list[str]:
    """List what the configs of one pattern on several backends disagree about."""
    configs = list(configs)
    aspects: dict[str, list[object]] = {
        "dtypes": [_dtypes(config) for config in configs],
        "constraints": [_constraints(config) for config in configs],
        "observation type": [config.observation_type for config in configs],
        "other fields": [config.fields for config in configs],
    }
    return [aspect for aspect, values in aspects.items() if any(value != values[0] for value in values)]


def _dtypes(config: PatternConfig) -> set[tuple[object, ...]]:
    return {(*(dtype and dtype.name for dtype in each.roles.values()), each.dynamic) for each in config.dtype_configs}


def _constraints(config: PatternConfig) -> set[tuple[str, str, str, float]]:
    return {
        (role, dtype.name, name, value)
        for each in config.dtype_configs
        for role, dtype in each.roles.items()
        if dtype
        for name, value in dtype.constraints.items()
    }


@per_catalog
def pattern_index(catalog: Catalog) -> PatternIndex:
    return PatternIndex(catalog.facts, catalog.additions(MORE_PATTERNS, None))
