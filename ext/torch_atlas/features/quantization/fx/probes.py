"""Holds what happened when each declared pattern and dtype config of one backend was quantized and run."""

from __future__ import annotations

from typing import NamedTuple

from torch_atlas.calls.call import Change, Choice
from torch_atlas.features.quantization.patterns.records import MODES, DTypeConfig, Mode, PatternConfig
from torch_atlas.features.quantization.patterns.surveys import NOT_STORED, Measured, PatternSurvey

#: In the place of an engine: the model is converted to its reference form, which no engine's kernels run.
REFERENCE = "reference"


class FxObservation(Measured, frozen=True):
    #: Overloads that worked on quantized data or packed weights, and those that worked in float, in running order.
    kernels: tuple[str, ...] = ()
    float_kernels: tuple[str, ...] = ()
    #: It ran, but its output is far from float's.
    wrong: bool = False
    #: The name of each piece of its script in the survey's code. The call's id stands for the model.
    script: tuple[str, ...] = ()
    #: Why the error is large: a limit of the method, such as a range that clips, or else a fault. Both may be empty.
    limit: str = ""
    fault: str = ""
    #: All in the script that is neither required nor a default: first what its call has, and then its setup.
    differs: tuple[Change, ...] = ()
    #: The classes of quantized modules in the converted model.
    modules: tuple[str, ...] = ()
    #: It is about a reference model, so no quantized kernel ran.
    simulated: bool = False
    #: Where this call fails, the other forms that were tried, up to the first that works.
    retries: tuple[FxObservation, ...] = ()

    @property
    def was_run(self) -> bool:
        return self.plain_outcome != "not-run"

    @property
    def runs_quantized(self) -> bool:
        return self.is_quantized and not self.wrong

    @property
    def works(self) -> bool:
        return self.runs_quantized and not self.limit

    @property
    def forms(self) -> tuple[FxObservation, ...]:
        return self, *self.retries


_UNKNOWN = FxObservation("not-run", NOT_STORED)


def dtypes_probe(dtypes: DTypeConfig) -> str:
    """Name the probe that has a qconfig made for a dtype config. One with PyTorch's own qconfig goes by its mode."""
    return f"dtypes {dtypes.line}"


class FxCalls(Choice, frozen=True):
    """Holds the models that ran. A probe that could run none is filed under a last call that has only its target."""

    #: The probe whose dtypes are those of the engine's default qconfig mapping, if there is one.
    default_dtypes: str = ""


class PatternProbes(NamedTuple):
    """Pairs what one backend declares for one pattern with what was observed."""

    config: PatternConfig
    cells: list[tuple[DTypeConfig, FxObservation]]
    #: What came of it as people write it: with default arguments, and with PyTorch's own qconfig for each mode.
    ordinary: dict[Mode, FxObservation]
    default_dtypes: str

    @property
    def observations(self) -> list[FxObservation]:
        """List the ordinary calls and then the cells, which is the order of the scripts on the pattern's page."""
        return [*self.ordinary.values(), *(seen for _, seen in self.cells)]

    @property
    def usual_mode(self) -> Mode:
        """Give the mode of the default qconfig mapping, which is QAT for a module that only QAT makes."""
        return "qat" if "qat" in self.ordinary and "static" not in self.ordinary else "static"

    @property
    def declared(self) -> dict[Mode, FxObservation]:
        """Give the ordinary calls, without the static one of a pattern such as LSTM, which nobody claims to work."""
        modes = {dtypes.mode for dtypes, _ in self.cells} or {"static"}
        return {mode: seen for mode, seen in self.ordinary.items() if mode != "static" or mode in modes}

    @property
    def first_answer(self) -> tuple[Mode, FxObservation]:
        """Give the ordinary call in the first mode that is declared, or else the first dtype config of that mode."""
        answers = list(self.declared.items()) or [(dtypes.mode, seen) for dtypes, seen in self.cells]
        return min(answers, key=lambda each: MODES.index(each[0]), default=(MODES[0], _UNKNOWN))


class Probes(PatternSurvey[FxCalls, FxObservation], frozen=True):
    #: The engine that ran the probes. Empty if none could, and then each cell says why.
    engine: str = ""
    #: The backend has no engine of its own, so the build's default stood in.
    on_default_engine: bool = False

    def of(self, config: PatternConfig) -> PatternProbes:
        found = self.results.get(config.name, {})
        cells = [(each, found.get(dtypes_probe(each), _UNKNOWN)) for each in config.dtype_configs]
        ordinary = {mode: found[mode] for mode in MODES if mode in found}
        return PatternProbes(config, cells, ordinary, self.targets.get(config.name, FxCalls()).default_dtypes)

    def script(self, seen: FxObservation, start: int = 0) -> str:
        """Return Python that reproduces an observation, from this piece on. It is empty if nothing ran."""
        is_whole = all(name in self.pieces for name in seen.script)
        return "\n\n".join(self.pieces[name] for name in seen.script[start:]) if is_whole else ""
