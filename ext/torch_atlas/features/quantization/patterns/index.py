"""What the backend configs and registries say about each quantization pattern."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from torch_atlas.calls.patterns import Pattern
from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.core.facts import Facts
from torch_atlas.core.names import operator_of
from torch_atlas.core.spellings import rankless_spelling, spelling
from torch_atlas.features.quantization.patterns.parts import BACKENDS, REGISTRIES
from torch_atlas.features.quantization.patterns.records import PatternConfig, Registry, RegistryRow
from torch_atlas.features.quantization.patterns.slots import MORE_PATTERNS

_OPERATOR_PREFIX = "torch.ops."


def reading_order(pattern: Pattern) -> tuple[list[str], str]:
    """Sorts by operations in data-flow order, which puts the spellings of one operation together."""
    return [spelling(item) for item in pattern.items], pattern.name


def sorted_configs(configs: Iterable[PatternConfig]) -> list[PatternConfig]:
    return sorted(configs, key=lambda config: reading_order(config.pattern))


def operator_in(pattern: Pattern) -> str:
    """The operator that a registry's key is, if it is one and not a pattern of Python objects."""
    is_operator = not pattern.inputs and pattern.item.startswith(_OPERATOR_PREFIX)
    return pattern.item.removeprefix(_OPERATOR_PREFIX) if is_operator else ""


class PatternIndex:
    def __init__(self, facts: Facts, more: Iterable[Pattern] = ()) -> None:
        self._facts, self._more = facts, more

    @cached_property
    def configs(self) -> dict[str, dict[str, PatternConfig]]:
        """For each pattern that a backend lists, in reading order, its config on each such backend."""
        found: dict[str, dict[str, PatternConfig]] = defaultdict(dict)
        for backend in self._facts.names(BACKENDS):
            for config in self._facts.get(BACKENDS, backend).patterns:
                found[config.name][backend] = config
        return {name: found[name] for name in sorted(found, key=lambda name: reading_order(_pattern(found[name])))}

    @cached_property
    def rows(self) -> dict[str, list[tuple[Registry, RegistryRow]]]:
        """The rows of every registry, by the name of their key."""
        found = defaultdict(list)
        for registry in self._facts.get(REGISTRIES).registries:
            for row in registry.rows:
                found[row.key.name].append((registry, row))
        return dict(found)

    @cached_property
    def all(self) -> dict[str, Pattern]:
        """Every pattern that a backend lists, a registry has as a key or a feature adds, in reading order."""
        keys = (rows[0][1].key for rows in self.rows.values())
        patterns = [*map(_pattern, self.configs.values()), *(key for key in keys if not operator_in(key)), *self._more]
        return {pattern.name: pattern for pattern in sorted(patterns, key=reading_order)}

    def containing(self, item: str) -> list[Pattern]:
        """The patterns of several operations of which this is one."""
        return self._by_item.get(item, [])

    @cached_property
    def _by_item(self) -> dict[str, list[Pattern]]:
        found = defaultdict(list)
        for pattern in self.all.values():
            for item in dict.fromkeys(pattern.items) if pattern.inputs else ():
                found[item].append(pattern)
        return found

    def other_spellings(self, pattern: Pattern) -> list[Pattern]:
        return [other for other in self._by_spelling[_spellings(pattern)] if other != pattern]

    @cached_property
    def _by_spelling(self) -> dict[tuple[str, ...], list[Pattern]]:
        groups = defaultdict(list)
        for pattern in self.all.values():
            groups[_spellings(pattern)].append(pattern)
        return groups

    def modules_of(self, name: str, field: str) -> dict[str, list[str]]:
        """The backends that give each value to one field of a pattern's config."""
        values = defaultdict(list)
        for backend, config in self.configs.get(name, {}).items():
            if field in config.fields:
                values[config.fields[field]].append(backend)
        return dict(values)

    def made_from(self, name: str) -> list[Pattern]:
        """The patterns that fusion or QAT turns into this module."""
        makers = [each for field in ("fused_module", "qat_module") for each in self._makers.get((field, name), [])]
        return list(dict.fromkeys(each for each in makers if each.name != name))

    @cached_property
    def _makers(self) -> dict[tuple[str, str], list[Pattern]]:
        found = defaultdict(list)
        for config in (config for each in self.configs.values() for config in each.values()):
            for field, value in config.fields.items():
                # A fused module's own config names a fused module too, which it does not make.
                if field == "qat_module" or config.pattern.inputs:
                    found[field, value].append(config.pattern)
        return dict(found)

    def stages(self, name: str) -> list[str]:
        """The pattern, and the fused and reference modules that stand in for it on the way to being lowered."""
        fused = list(self.modules_of(name, "fused_module"))
        if not self.all[name].inputs:
            # A fused module's config names itself, or its QAT form's float origin; neither is a later stage.
            fused = []
        is_own_root = name in self.modules_of(name, "root_module")
        reference = list(self.modules_of(name, "reference_quantized_module")) if is_own_root else []
        return list(dict.fromkeys([name, *fused, *reference]))

    def related_to(self, operator: str) -> list[Pattern]:
        """The patterns that are lowered to an operator, or that go by its name."""
        base = operator.partition(".")[2]
        named = self._by_name.get(spelling(base), []) if operator.startswith(("aten.", "quantized.")) else []
        return sorted({*self._lowered_to.get(operator, []), *named}, key=reading_order)

    @cached_property
    def _by_name(self) -> dict[str, list[Pattern]]:
        groups = defaultdict(list)
        for pattern in self.all.values():
            for name in set(_names(pattern)):
                groups[name].append(pattern)
        return dict(groups)

    @cached_property
    def _lowered_to(self) -> dict[str, list[Pattern]]:
        groups = defaultdict(list)
        for name, pattern in self.all.items():
            terms = (term for _, row in self.rows.get(name, []) for cell in row.cells for term in cell)
            for operator in {operator_of(term.text) for term in terms if term.kind == "op"}:
                groups[operator].append(pattern)
            if operator := operator_in(pattern):
                groups[operator_of(operator)].append(pattern)
        return dict(groups)


def _pattern(configs: dict[str, PatternConfig]) -> Pattern:
    return next(iter(configs.values())).pattern


def _spellings(pattern: Pattern) -> tuple[str, ...]:
    return tuple(map(spelling, pattern.items))


def _names(pattern: Pattern) -> Iterator[str]:
    """``conv2drelu`` and ``convrelu`` for Conv2d followed by ReLU, as in ``quantized.conv2d_relu``."""
    yield "".join(map(spelling, pattern.items))
    yield "".join(map(rankless_spelling, pattern.items))


def differences(configs: Iterable[PatternConfig]) -> list[str]:
    """What the configs of one pattern on several backends disagree about."""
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
