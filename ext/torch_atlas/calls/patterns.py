"""Describes a quantization pattern, which is a few operations quantized together, and writes its model as Python."""

from __future__ import annotations

from torch_atlas.calls.architectures import Usage, real_architectures
from torch_atlas.calls.call import Call
from torch_atlas.calls.scripts import input_lines, model_class
from torch_atlas.core.record import Record

WILDCARD = "*"


class Pattern(Record, frozen=True):
    """A pattern is its last operation, with the patterns that feed that one."""

    item: str
    inputs: tuple[Pattern, ...] = ()

    @property
    def name(self) -> str:
        """Give ``A+B`` when A feeds B, and ``(A,B)+C`` when both feed C."""
        if not self.inputs:
            return self.item
        feeds = ",".join(each.name for each in self.inputs)
        return f"{feeds}+{self.item}" if len(self.inputs) == 1 else f"({feeds})+{self.item}"

    @property
    def items(self) -> tuple[str, ...]:
        """List the operations in data-flow order, without wildcards."""
        earlier = tuple(item for each in self.inputs for item in each.items)
        return earlier if self.item == WILDCARD else (*earlier, self.item)

    @property
    def branches(self) -> bool:
        return len(self.inputs) > 1 or any(each.branches for each in self.inputs)

    @property
    def users(self) -> list[int]:
        """List the places of the architectures that call every one of its operations, in a row or not."""
        each = [set(usage_of(item).direct) for item in self.items]
        return sorted(set.intersection(*each)) if each else []


def python_name_of(item: str) -> str:
    """Return the public name of an operation. What FX calls ``operator.add``, people write as ``x + y``."""
    module, _, last = item.rpartition(".")
    return f"torch.Tensor.__{last}__" if module == "operator" else item


def usage_of(item: str) -> Usage:
    return real_architectures().of(python_name_of(item))


def seeded_model(call: Call) -> str:
    """Return Python that defines ``model`` and its inputs, with the same random numbers on every run."""
    return "\n".join([f"{model_class(call)}\n\n", "torch.manual_seed(0)", "model = Model().eval()", *input_lines(call)])


def passed_inputs(call: Call, pattern: Pattern) -> list[str]:
    """List the arguments with which a script runs the model. A pattern that works in place is given copies."""
    in_place = any(item.endswith("_") for item in pattern.items) or "inplace=True" in call.text
    return [f"{name}.clone()" if in_place else name for name in call.inputs]
