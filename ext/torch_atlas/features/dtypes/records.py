"""Holds what became of a call in each dtype and what is declared of it for other devices, and defines both parts."""

import re
from functools import partial
from typing import NamedTuple

import msgspec

from torch_atlas.calls.call import Call, Change, Choice
from torch_atlas.core.part import Only, OtherParts, Part
from torch_atlas.core.record import Record
from torch_atlas.features.export.parts import TRACES, with_the_projects
from torch_atlas.features.python_api.index import CALLS
from torch_atlas.features.python_api.records import PythonChoice
from torch_atlas.observe.observation import Observation, Outcome
from torch_atlas.observe.report import Survey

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
_EXTRACT = "torch_atlas.features.dtypes.extract"
#: The name of the probe.
IN_EACH_DTYPE = "dtypes"


def kernel_in(message: str) -> str:
    """Return the kernel that a message of PyTorch's names as having no code for a dtype, if it names one."""
    return found[1] if (found := re.search(r'"([^"]+)" not implemented for', message)) else ""


class DtypeResult(Observation, frozen=True):
    """This is what came of some calls in these dtypes. The message is that of the first call that failed."""

    dtypes: tuple[str, ...] = ()
    #: The kernels that other calls named, besides the one in the message.
    other_kernels: tuple[str, ...] = ()
    #: The dtypes of what the first call that ran returned or wrote to.
    outputs: tuple[str, ...] = ()
    #: For ``some``: how the first call with the other outcome differs from the ordinary one.
    other_call: tuple[Change, ...] = ()
    ordinary_raises: bool = False
    #: What else a caller has to know, such as an argument that stays float32.
    note: str = ""
    #: It is None where no result takes a gradient.
    backward: Observation | None = None
    #: Another CPU may give another outcome.
    depends_on_cpu: bool = False

    @property
    def other_arguments(self) -> str:
        """Give ``other_call`` as it reads after the word "with"."""
        return ", ".join(each.label_after_with for each in self.other_call)


class DeclaredDtypes(Record, frozen=True):
    """These are the dtypes that PyTorch's tests list for other devices. One that is not listed is unknown."""

    #: The OpInfos that stand for the call.
    sources: tuple[str, ...] = ()
    #: By device.
    dtypes: dict[str, tuple[str, ...]] = {}
    #: The devices for which OpInfo only repeats CUDA's list.
    inherited: tuple[str, ...] = ()
    #: By device, those of ``dtypes`` in which its own tests expect a sample to raise or to differ from the CPU.
    failing: dict[str, tuple[str, ...]] = {}


class DtypeRun(Observation, frozen=True):
    """This is what came of a typical call and its variants in every dtype. If none was run, the message says why."""

    results: tuple[DtypeResult, ...] = ()
    #: The arguments that were given each dtype, and the number of calls.
    cast_arguments: tuple[str, ...] = msgspec.field(default=(), name="carriers")
    calls: int = 0
    #: What came of each input dtype for which CPU autocast makes a difference. It is None if that was not run.
    autocast: dict[str, DtypeResult] | None = None


class DtypeChoice(Choice, frozen=True):
    declared: DeclaredDtypes = DeclaredDtypes()


class DtypeSupport(NamedTuple):
    """This is all that is known of the dtypes of one overload or Python name."""

    run: DtypeRun
    call: Call | None = None
    declared: DeclaredDtypes = DeclaredDtypes()

    @property
    def results(self) -> tuple[DtypeResult, ...]:
        return self.run.results

    def result(self, dtype: str) -> DtypeResult:
        unknown = DtypeResult("not-run", self.run.message, dtypes=(dtype,))
        return next((each for each in self.results if dtype in each.dtypes), unknown)

    @property
    def outcomes(self) -> dict[str, Outcome]:
        found: dict[str, Outcome] = dict.fromkeys(DTYPES, "not-run")
        return found | {dtype: each.plain_outcome for each in self.results for dtype in each.dtypes}


class Dtypes(Survey[DtypeChoice, DtypeRun], frozen=True):
    #: As in PyTorch's messages: ``Half`` for ``float16``.
    cpp_names: dict[str, str] = {}

    def of(self, name: str) -> DtypeSupport:
        choice = self.targets.get(name) or DtypeChoice(reason="It was not observed.")
        for call, run in self.seen(IN_EACH_DTYPE, name, DtypeRun)[:1]:
            return DtypeSupport(run, call, choice.declared)
        return DtypeSupport(DtypeRun("not-run", choice.reason), None, choice.declared)

    def spelled(self, text: str, dtype: str) -> str:
        return text.replace(OWN, dtype).replace(OWN_IN_CPP, self.cpp_names.get(dtype, dtype))


OPERATOR_DTYPES = Part(
    "dtypes",
    Dtypes,
    f"{_EXTRACT}.overloads:extract",
    packages=TRACES.packages,
    loader=TRACES.loader,
    recorded=True,
    assemble=partial(with_the_projects, record=Dtypes),
)


def _calls_on_the_pages(parts: OtherParts, only: Only) -> str:
    chosen = parts.get(CALLS, only=only).targets
    names = (name for name, each in chosen.items() if each.calls and (only is None or name in only))
    return msgspec.json.encode({name: _working_first(chosen[name]) for name in names}).decode()


def _working_first(choice: PythonChoice) -> list[Call]:
    """Order a name's calls for the dtypes. Our words and flags show more than further real calls do."""
    typical, *others = choice.calls
    others.sort(key=lambda each: (each.id != choice.working, each.origin == "model"))
    # The deployed call stays first, and training follows it.
    stands_in = bool(choice.working) and not any(each.starts_training for each in others[0].differs)
    # A real factory may be given a number that only float32 can hold.
    is_factory = typical.origin == "model" and not typical.inputs and any(each.origin != "model" for each in others)
    return others if stands_in or (is_factory and not others[0].inputs) else [typical, *others]


PYTHON_DTYPES = Part(
    "python_dtypes",
    Dtypes,
    f"{_EXTRACT}.python_names:extract",
    packages=TRACES.packages,
    recorded=True,
    needs=_calls_on_the_pages,
)
