"""The part that holds each quantizer's results, and the patterns that it is given."""

import msgspec

from torch_atlas.calls.patterns import Pattern
from torch_atlas.core.facts import Facts
from torch_atlas.core.names import unknown_name
from torch_atlas.core.part import Names, Only, OtherParts, Part
from torch_atlas.core.project import BUILTIN_BACKENDS, Project
from torch_atlas.features.quantization.patterns.index import reading_order
from torch_atlas.features.quantization.patterns.parts import BACKENDS
from torch_atlas.features.quantization.pt2e.foreign import checked_quantizer
from torch_atlas.features.quantization.pt2e.known import BUILTIN_QUANTIZERS, KNOWN
from torch_atlas.features.quantization.pt2e.records import Quantizer

#: What today's models are made of, and no backend config lists.
NEWER = (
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


def is_made_by_fx(pattern: Pattern) -> bool:
    """The fused and QAT modules of the old stack. No model that is exported for PT2E holds one."""
    return any(item.startswith("torch.ao.") for item in pattern.items)


def _to_probe(parts: OtherParts, only: Only) -> list[Pattern]:
    listed = (config.pattern for name in BUILTIN_BACKENDS for config in parts.get(BACKENDS, name).patterns)
    newer = (*map(Pattern, NEWER), *(Pattern(last, (Pattern(first),)) for first, last in _NEWER_FUSIONS))
    wanted = {each for each in (*listed, *newer) if not is_made_by_fx(each) and (only is None or each.name in only)}
    return sorted(wanted, key=reading_order)


def pattern_names(facts: Facts, quantizer: str) -> list[str]:
    """It probes nothing."""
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
    checked=checked_quantizer,
)
