"""What became of a call in each dtype, and what is declared of it for other devices."""

import re
from collections.abc import Iterable
from typing import Literal

from msgspec.structs import replace

from torch_atlas.core.record import Record

#: The commonest first. The packed, quantized and sub-byte dtypes hold no plain numbers.
DTYPES = (
    *("float64", "float32", "float16", "bfloat16"),
    *("int64", "int32", "int16", "int8", "uint8", "bool"),
    *("complex128", "complex64", "complex32"),
    *("uint64", "uint32", "uint16"),
    *("float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e5m2fnuz", "float8_e8m0fnu"),
)
DEVICES = ("CUDA", "MPS", "XPU")
#: In a result's texts these stand for the dtype at hand, as Python and as C++ spell it, so that dtypes share a result.
OWN, OWN_IN_CPP = "<dtype>", "<Dtype>"

Outcome = Literal["runs", "some", "raises", "not-run"]


def kernel_in(message: str) -> str:
    """The kernel that says that it has no code for a dtype, if one does."""
    return found[1] if (found := re.search(r'"([^"]+)" not implemented for', message)) else ""


class Result(Record, frozen=True):
    dtypes: tuple[str, ...] = ()
    outcome: Outcome = "not-run"
    #: What the first call that failed raised, or why nothing was run.
    message: str = ""
    #: The kernels that other calls named, besides the one in the message.
    other_kernels: tuple[str, ...] = ()
    #: The dtypes of what the first call that ran returned or wrote to.
    outputs: tuple[str, ...] = ()
    #: For ``some``: how the first call with the other outcome differs from the ordinary one.
    other_call: str = ""
    ordinary_raises: bool = False
    #: What else a caller has to know, such as an argument that stays float32.
    note: str = ""
    #: Empty where no result takes a gradient.
    backward: Literal["", "runs", "raises"] = ""
    backward_message: str = ""
    #: Another CPU may give another outcome.
    depends_on_cpu: bool = False

    @property
    def other_arguments(self) -> str:
        """Give ``other_call`` as it reads after the word "with", which some differences bring themselves."""
        return ", ".join(each.removeprefix("with ") for each in self.other_call.split(", "))


class Declared(Record, frozen=True):
    """A dtype that is not listed is unknown."""

    #: The OpInfos that stand for the call.
    sources: tuple[str, ...] = ()
    #: By device.
    dtypes: dict[str, tuple[str, ...]] = {}
    #: The devices for which OpInfo only repeats CUDA's list.
    inherited: tuple[str, ...] = ()


class Support(Record, frozen=True):
    """Of one overload or Python call."""

    results: tuple[Result, ...] = ()
    #: Why there is none.
    reason: str = ""
    #: The ordinary call, the arguments that were given each dtype, and the number of calls.
    inputs: str = ""
    carriers: tuple[str, ...] = ()
    calls: int = 0
    guessed: bool = False
    #: By input dtype, the output dtypes or the error under CPU autocast, where it makes a difference. None if not run.
    autocast: dict[str, str] | None = None
    declared: Declared = Declared()

    def result(self, dtype: str) -> Result:
        return next((each for each in self.results if dtype in each.dtypes), Result((dtype,), message=self.reason))

    @property
    def outcomes(self) -> dict[str, Outcome]:
        found: dict[str, Outcome] = dict.fromkeys(DTYPES, "not-run")
        return found | {dtype: each.outcome for each in self.results for dtype in each.dtypes}


class Dtypes(Record, frozen=True):
    #: By overload, or by Python name.
    support: dict[str, Support] = {}
    #: As in PyTorch's messages: ``Half`` for ``float16``.
    cpp_names: dict[str, str] = {}

    def of(self, name: str) -> Support:
        return self.support.get(name, _NOT_OBSERVED)

    def merged(self, other: "Dtypes") -> "Dtypes":
        return Dtypes(self.support | other.support, self.cpp_names | other.cpp_names)

    def restricted(self, names: Iterable[str]) -> "Dtypes":
        return replace(self, support={name: self.support[name] for name in names if name in self.support})

    def spelled(self, text: str, dtype: str) -> str:
        return text.replace(OWN, dtype).replace(OWN_IN_CPP, self.cpp_names.get(dtype, dtype))


_NOT_OBSERVED = Support(reason="It was not observed.")
