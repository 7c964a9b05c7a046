"""A quantization pattern: the operations that are quantized together, and how they feed one another."""

from __future__ import annotations

from torch_atlas.core.record import Record

WILDCARD = "*"


class Pattern(Record, frozen=True):
    """The last operation of a pattern, with the patterns that feed it."""

    item: str
    inputs: tuple[Pattern, ...] = ()

    @property
    def name(self) -> str:
        """``A+B`` when A feeds B, and ``(A,B)+C`` when both feed C."""
        if not self.inputs:
            return self.item
        feeds = ",".join(each.name for each in self.inputs)
        return f"{feeds}+{self.item}" if len(self.inputs) == 1 else f"({feeds})+{self.item}"

    @property
    def items(self) -> tuple[str, ...]:
        """The operations in data-flow order, without wildcards."""
        earlier = tuple(item for each in self.inputs for item in each.items)
        return earlier if self.item == WILDCARD else (*earlier, self.item)

    @property
    def branches(self) -> bool:
        return len(self.inputs) > 1 or any(each.branches for each in self.inputs)
