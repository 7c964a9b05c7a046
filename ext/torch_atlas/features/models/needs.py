"""What a backend lacks for a number of models, and which operator would complete the most of them."""

from collections.abc import Mapping
from dataclasses import dataclass

from torch_atlas.features.models.records import ExportedModel
from torch_atlas.features.op_sets.resolving import Resolved


@dataclass(frozen=True)
class Need:
    """One missing overload."""

    name: str
    #: The number of calls in each model that has some.
    calls: dict[str, int]
    #: The models that lack nothing else.
    completes: list[str]
    #: Those that would lack nothing else once their ways out are taken.
    completes_with_ways_out: list[str]


def missing(model: ExportedModel, op_set: Resolved) -> list[str]:
    return [name for name in model.uses if name not in op_set.overloads]


def lacking_dtypes(model: ExportedModel, op_set: Resolved) -> dict[str, list[str]]:
    """For each overload of the op set, the dtypes in which the model uses it and the op set does not list it."""
    found = {}
    for name, use in model.uses.items():
        if (listed := op_set.dtypes_of(name)) and (others := sorted(use.dtypes.keys() - listed)):
            found[name] = others
    return found


def ranked_needs(models: Mapping[str, ExportedModel], op_set: Resolved) -> list[Need]:
    lacks = {target: set(missing(model, op_set)) for target, model in models.items()}
    completable = [target for target, model in models.items() if not lacking_dtypes(model, op_set)]
    needs = []
    for name in sorted(set[str]().union(*lacks.values())):
        alone = [target for target in completable if lacks[target] == {name}]
        nearly = [
            target
            for target in completable
            if lacks[target] - models[target].ways_out.keys() == {name} and target not in alone
        ]
        calls = {target: model.uses[name].count for target, model in models.items() if name in lacks[target]}
        needs.append(Need(name, calls, alone, nearly))
    return sorted(needs, key=_priority, reverse=True)


def _priority(need: Need) -> tuple[int, ...]:
    return len(need.completes), len(need.completes_with_ways_out), len(need.calls), sum(need.calls.values())
