"""What happened when each declared pattern and dtype config of one backend was quantized and run."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from msgspec.structs import replace

from torch_atlas.core.record import Record
from torch_atlas.features.quantization.patterns.records import MODES, Mode

ProbeOutcome = Literal["quantized", "fused", "float", "raises", "not-run"]
ProbeStage = Literal["prepare", "calibrate", "convert", "run"]
#: In the place of an engine: the model is converted to its reference form, which no engine's kernels run.
REFERENCE = "reference"
#: The departure of an ordinary call that is given the BackendConfig.
WITH_CONFIG = "backend_config passed"
#: An output is lossy below the first, and mostly noise at the second. Eight bits usually give 30 to 40 dB.
LOSSY_DB, NOISE_DB = 20, 6


class Observation(Record, frozen=True):
    outcome: ProbeOutcome
    #: PyTorch's message for "raises", the reason for "not-run", and otherwise a remark or nothing.
    detail: str = ""
    #: Where it raised.
    step: ProbeStage | None = None
    #: Overloads that worked on quantized data or packed weights, and those that worked in float, in running order.
    kernels: tuple[str, ...] = ()
    float_kernels: tuple[str, ...] = ()
    #: Signal to noise ratio against the float model. None if there was no output, or if it was ``exact``.
    error_db: float | None = None
    exact: bool = False
    #: It ran, but its output is far from float's.
    wrong: bool = False
    #: Places in ``Probes.snippets`` of the parts of the script.
    script: tuple[int, ...] = ()
    #: Why the error is large: a limit of the method, such as a range that clips, or else a fault. Both may be empty.
    limit: str = ""
    fault: str = ""
    #: All in the script that is neither required nor a default, apart from a dtype config's qconfig.
    departures: tuple[str, ...] = ()
    #: The classes of quantized modules in the converted model.
    modules: tuple[str, ...] = ()
    #: It is about a reference model, so no quantized kernel ran.
    simulated: bool = False
    #: Where this call fails, the other forms that were tried, up to the first that works.
    retries: tuple[Observation, ...] = ()

    @property
    def runs_quantized(self) -> bool:
        return self.outcome in ("quantized", "fused") and not self.wrong

    @property
    def works(self) -> bool:
        return self.runs_quantized and not self.limit


class PatternProbes(Record, frozen=True):
    #: One for each of the pattern's dtype configs, in the same order.
    cells: tuple[Observation, ...] = ()
    #: With the engine's default qconfig mapping. For a module that only QAT makes, with the one for QAT.
    usual: Observation | None = None
    #: The cell whose dtypes are those of that mapping, if there is one.
    usual_peer: int | None = None
    usual_mode: Mode = "static"
    #: With PyTorch's own qconfig for each other mode.
    other_modes: dict[Mode, Observation] = {}

    @property
    def ordinary(self) -> dict[Mode, Observation]:
        found = {self.usual_mode: self.usual, **self.other_modes}
        return {mode: seen for mode in MODES if (seen := found.get(mode))}

    @property
    def observations(self) -> list[Observation]:
        return [seen for each in (*self.cells, *self.ordinary.values()) for seen in (each, *each.retries)]


class Probes(Record, frozen=True):
    backend: str
    #: The engine that ran the probes. Empty if none could, and then each cell says why.
    engine: str = ""
    #: The backend has no engine of its own, so the build's default stood in.
    on_default_engine: bool = False
    torch: str = ""
    cpu: str = ""
    patterns: dict[str, PatternProbes] = {}
    #: Parts of scripts. Many scripts share each, so it is stored once.
    snippets: tuple[str, ...] = ()
    #: False in older snapshots, whose probes have other arguments than the defaults and do not list them.
    lists_departures: bool = False

    def __post_init__(self) -> None:
        seen = (cell for each in self.patterns.values() for cell in each.observations)
        if any(not 0 <= index < len(self.snippets) for cell in seen for index in cell.script):
            raise ValueError("a script points to a snippet that is not there")

    def cell(self, pattern: str, index: int) -> Observation:
        cells = self.patterns.get(pattern, PatternProbes()).cells
        return cells[index] if index < len(cells) else Observation("not-run", "It is not among the stored probes.")

    def script(self, observation: Observation) -> str:
        """Python that reproduces an observation; empty if nothing ran."""
        return "\n\n".join(self.snippets[index] for index in observation.script)

    def ending(self, observation: Observation) -> str:
        """Return the end of its script, which quantizes, runs and reports, and is much the same for every pattern."""
        return "\n\n".join(self.snippets[index] for index in observation.script[-2:])

    def restricted(self, pattern_names: Iterable[str]) -> Probes:
        wanted = set(pattern_names)
        kept = {name: probes for name, probes in self.patterns.items() if name in wanted}
        return self.with_patterns(kept, self.snippets)

    def with_patterns(self, patterns: Mapping[str, PatternProbes], snippets: Sequence[str]) -> Probes:
        """A copy that holds these patterns, and just the snippets that they use, once each in order of first use."""
        places: dict[str, int] = {}

        def moved(observation: Observation) -> Observation:
            script = tuple(places.setdefault(snippets[index], len(places)) for index in observation.script)
            return replace(observation, script=script, retries=tuple(map(moved, observation.retries)))

        renumbered = {
            name: replace(
                each,
                cells=tuple(map(moved, each.cells)),
                usual=each.usual and moved(each.usual),
                other_modes={mode: moved(seen) for mode, seen in each.other_modes.items()},
            )
            for name, each in patterns.items()
        }
        return replace(self, patterns=renumbered, snippets=tuple(places))
