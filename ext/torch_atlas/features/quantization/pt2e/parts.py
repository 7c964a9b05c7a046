"""Defines the part that holds each quantizer's results, chooses its patterns, and checks a snapshot's code."""

from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from torch_atlas.calls.patterns import Pattern
from torch_atlas.core.facts import Facts
from torch_atlas.core.foreign_code import NOT_OURS, Vocabulary, known_or_commented_out
from torch_atlas.core.names import unknown_name
from torch_atlas.core.part import Names, Only, OtherParts, Part
from torch_atlas.core.project import BUILTIN_BACKENDS, Project
from torch_atlas.features.quantization.patterns.index import patterns_to_compare
from torch_atlas.features.quantization.patterns.parts import BACKENDS
from torch_atlas.features.quantization.pt2e.known import BUILTIN_QUANTIZERS, KNOWN
from torch_atlas.features.quantization.pt2e.records import Converted, Quantizer
from torch_atlas.features.quantization.pt2e.scripts import LOWERINGS
from torch_atlas.observe.report import Report


def _to_probe(parts: OtherParts, only: Only) -> list[Pattern]:
    listed = (config.pattern for name in BUILTIN_BACKENDS for config in parts.get(BACKENDS, name).patterns)
    return [each for each in patterns_to_compare(listed) if only is None or each.name in only]


def pattern_names(facts: Facts, quantizer: str) -> list[str]:
    """List the quantizer's patterns without running it."""
    if facts.is_ready(QUANTIZERS, quantizer):
        return list(facts.get(QUANTIZERS, quantizer).patterns)
    if quantizer not in facts.names(QUANTIZERS):
        raise unknown_name(
            "quantizer", quantizer, facts.names(QUANTIZERS), "For one of your own, see atlas_quantizers."
        )
    return [each.name for each in _to_probe(facts, None)]


def _with_quantizer(project: Project, name: str) -> Project:
    own = project.own("quantizers")
    return project.narrowed(quantizers={name: own[name]}) if name in own else Project()


def _checked(quantizer: Quantizer, recordings: Sequence[Quantizer]) -> Quantizer:
    vocabulary = Vocabulary(model for each in recordings for model in each.models().values())
    recipes = {recipe for each in recordings for recipe in each.code.values()}

    def checked(cell: Converted) -> Converted:
        is_ours = all(vocabulary.has_expression(f"torch.nn.{each}") for each in cell.neighbours)
        return (
            cell
            if is_ours and (quantizer.lowering in LOWERINGS or not cell.lowered)
            else Converted("not-run", NOT_OURS)
        )

    def checked_report(report: Report[Converted]) -> Report[Converted]:
        probes = report.observations.items()
        return Report(report.environment, {probe: {key: checked(seen[key]) for key in seen} for probe, seen in probes})

    code = {name: known_or_commented_out(each, recipes) for name, each in quantizer.code.items()}
    reports = tuple(map(checked_report, quantizer.reports))
    return replace(quantizer, reports=reports, code=quantizer.foreign_models(vocabulary) | code)


QUANTIZERS = Part(
    "quantizers",
    Quantizer,
    "torch_atlas.features.quantization.pt2e.extract.probing:extract",
    Names("quantizer", "quantizers", BUILTIN_QUANTIZERS),
    _with_quantizer,
    packages=("torchao",),
    recorded=True,
    requires=lambda name: KNOWN[name].packages if name in KNOWN else (),
    needs=lambda parts, only: msgspec.json.encode(_to_probe(parts, only)).decode(),
    checked=_checked,
)
