"""Declares what the PT2E quantizers add to the site."""

from torch_atlas.core.directive import Directive
from torch_atlas.core.feature import Feature, ObjectType
from torch_atlas.core.project import Setting
from torch_atlas.core.spellings import KindRules
from torch_atlas.features.python_api.index import API_CARD
from torch_atlas.features.quantization.patterns.index import (
    MORE_PATTERNS,
    PATTERN_CARD,
    PATTERN_IN_SHORT,
    PATTERN_SECTIONS,
)
from torch_atlas.features.quantization.pt2e import command, index, moving, pattern_sections, quantizer_pages
from torch_atlas.features.quantization.pt2e.known import BUILTIN_QUANTIZERS
from torch_atlas.features.quantization.pt2e.parts import QUANTIZERS

FEATURE = Feature(
    parts=(QUANTIZERS,),
    settings=(Setting("quantizers", "--quantizer", reserved=BUILTIN_QUANTIZERS),),
    pages=(quantizer_pages.matrix_pages, moving.pages, quantizer_pages.pages),
    additions=(
        MORE_PATTERNS.filled_by(index.probed_patterns),
        PATTERN_CARD.filled_by(pattern_sections.of_pattern),
        PATTERN_IN_SHORT.filled_by(pattern_sections.in_short),
        PATTERN_SECTIONS.filled_by(pattern_sections.sections),
        API_CARD.filled_by(pattern_sections.of_name),
    ),
    directives=(
        Directive(
            "quantizer",
            quantizer_pages.embedded,
            arguments=1,
            recordings=lambda facts, call: [facts.recording(QUANTIZERS, *call.arguments)],
        ),
    ),
    object_types=(ObjectType("quantizer", "PT2E quantizer", KindRules(tag="PT2E quantizer")),),
    lookup=quantizer_pages.lookup_lines,
    commands=(command.COMMAND,),
)
