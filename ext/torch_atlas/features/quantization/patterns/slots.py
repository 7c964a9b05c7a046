"""Where a feature may add to the page of a pattern."""

from torch_atlas.calls.patterns import Pattern
from torch_atlas.core.catalog import Slot
from torch_atlas.document.elements import Block
from torch_atlas.document.phrases import Fact

#: Patterns that no registry lists, and that get a page all the same.
MORE_PATTERNS = Slot[None, Pattern]()
PATTERN_CARD = Slot[Pattern, Fact]()
#: A few words for its line in the lookup.
PATTERN_IN_SHORT = Slot[Pattern, str]()
#: Right after the card, ahead of the evidence for each backend.
PATTERN_SECTIONS = Slot[Pattern, Block]()
