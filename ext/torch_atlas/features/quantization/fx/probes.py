"""Holds what happened when each declared pattern and dtype config of one backend was quantized and run."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

from torch_atlas.calls.call import Change, Choice
from torch_atlas.calls.patterns import Pattern
from torch_atlas.features.quantization.patterns.records import MODES, DTypeConfig, Mode, PatternConfig
from torch_atlas.features.quantization.patterns.surveys import NOT_STORED, Measured, PatternSurvey

#: In the place of an engine: the model is converted to its reference form, which no engine's kernels run.
REFERENCE = "reference"
_ENGINES_OF_X86 = ("x86", "fbgemm", "onednn")
#: The probe of a pattern's call with its required arguments alone, where real models give more.
BARE = "bare"


class FxObservation(Measured, frozen=True):
    #: Overloads that worked on quantized data or packed weights, and those that worked in float, in running order.
    kernels: tuple[str, ...] = ()
    float_kernels: tuple[str, ...] = ()
    #: It needs no kernel, or only such as give the same memory another shape.
    computes_nothing: bool = False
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
    #: What a CPU without VNNI gave, if that differs. Like ``lacked_vnni``, it is filled in by the survey.
    without_vnni: FxObservation | None = None

    @property
    def may_saturate(self) -> bool:
        return any(each.kernels for each in self.forms)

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
    #: What came of it as people write it: with their arguments, and with PyTorch's own qconfig for each mode.
    ordinary: dict[Mode, FxObservation]
    default_dtypes: str
    #: If not, its config is an empty one. People pass no backend config, so FX may quantize it all the same.
    is_listed: bool = True
    #: What came of it with the required arguments alone, where real models give more.
    bare: FxObservation | None = None

    @property
    def observations(self) -> list[FxObservation]:
        """List the ordinary calls, the cells and the bare call, in the order of the scripts on the pattern's page."""
        return [*self.ordinary.values(), *(seen for _, seen in self.cells), *filter(None, [self.bare])]

    @property
    def usual_mode(self) -> Mode:
        """Give the mode of the default qconfig mapping, which is QAT for a module that only QAT makes."""
        return "qat" if "qat" in self.ordinary and "static" not in self.ordinary else "static"

    @property
    def declared(self) -> dict[Mode, FxObservation]:
        """Give the ordinary calls of the modes in which the backend config claims that the pattern works."""
        modes: set[Mode] = {dtypes.mode for dtypes, _ in self.cells} or {"static"}
        trains = "static" in modes or self.usual_mode == "qat" or "qat_module" in self.config.fields
        modes |= {"qat"} if trains else set()
        return {mode: seen for mode, seen in self.ordinary.items() if mode in modes and self.is_listed}

    @property
    def first_answer(self) -> tuple[Mode, FxObservation]:
        """Give the ordinary call in the first declared mode, with QAT last, or else that mode's first dtype config."""
        ordinary = self.declared if self.is_listed else self.ordinary
        answers = list(ordinary.items()) or [(dtypes.mode, seen) for dtypes, seen in self.cells]
        return min(answers, key=lambda each: (each[0] == "qat", MODES.index(each[0])), default=(MODES[0], _UNKNOWN))


class Probes(PatternSurvey[FxCalls, FxObservation], frozen=True):
    #: The engine that ran the probes. Empty if none could, and then each cell says why.
    engine: str = ""
    #: The backend has no engine of its own, so the build's default stood in.
    on_default_engine: bool = False

    @property
    def depends_on_vnni(self) -> bool:
        return self.engine in _ENGINES_OF_X86

    @cached_property
    def results(self) -> dict[str, dict[str, FxObservation]]:
        """Give the observations by pattern and then by probe, since a probe is put to one call of a pattern."""
        return {
            name: {probe: seen for call in each.calls for probe, seen in self.shown.get(call.id, {}).items()}
            for name, each in self.targets.items()
        }

    def of(self, config: PatternConfig, *, is_listed: bool = True) -> PatternProbes:
        found = self.results.get(config.name, {})
        cells = [(each, found.get(dtypes_probe(each), _UNKNOWN)) for each in config.dtype_configs]
        ordinary = {mode: found[mode] for mode in MODES if mode in found}
        default_dtypes = self.targets.get(config.name, FxCalls()).default_dtypes
        return PatternProbes(config, cells, ordinary, default_dtypes, is_listed, found.get(BARE))

    def of_unlisted(self, pattern: Pattern) -> PatternProbes:
        return self.of(PatternConfig(pattern), is_listed=False)

    def script(self, seen: FxObservation, start: int = 0) -> str:
        """Return Python that reproduces an observation, from this piece on. It is empty if nothing ran."""
        is_whole = all(name in self.pieces for name in seen.script)
        return "\n\n".join(self.pieces[name] for name in seen.script[start:]) if is_whole else ""
