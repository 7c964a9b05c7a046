"""The calls that runtimes are tried on, and what each runtime did with them."""

from typing import Literal

from torch_atlas.core.digests import digest
from torch_atlas.core.record import Record
from torch_atlas.features.api.records import Call

#: ``runs``: its results are random, so they were not compared. ``falls-back``: a delegate left some of it to others.
Outcome = Literal["matches", "differs", "runs", "converts", "raises", "falls-back", "not-run"]
FAILURES = ("differs", "raises")


def key_of(call: Call) -> str:
    """Equal for calls that give a runtime the same graph and the same values."""
    return digest(f"{call.graph or call.text} {list(call.inputs.values())}".encode())[:12]


class Case(Record, frozen=True):
    #: Its text alone.
    call: Call
    #: The calls that export records, with their words and flags.
    steps: tuple[str, ...] = ()
    #: The places of the inputs that a model would hold, such as a weight. Some runtimes take those only as constants.
    held: tuple[int, ...] = ()
    #: The places of the inputs that it changes.
    changed: tuple[int, ...] = ()
    returns: Literal["tensor", "several", "nothing"] = "tensor"
    #: Its results are random, or not specified.
    random: bool = False


class Cases(Record, frozen=True):
    cases: dict[str, Case] = {}
    #: The key of each overload's own ordinary call.
    overloads: dict[str, str] = {}
    #: For a Core ATen overload that is pointwise or a reduction, the key of that call in each other dtype.
    other_dtypes: dict[str, dict[str, str]] = {}
    #: Why there is no case, by key or by overload.
    reasons: dict[str, str] = {}


class CaseOrder(Record, frozen=True):
    calls: dict[str, Call] = {}
    overloads: tuple[str, ...] = ()


class Result(Record, frozen=True, array_like=True):
    outcome: Outcome
    detail: str = ""


class Runs(Record, frozen=True):
    #: Python that defines ``run(model, inputs)``.
    runner: str = ""
    results: dict[str, Result] = {}
