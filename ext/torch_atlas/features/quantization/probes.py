"""What happened when each declared pattern and dtype config of one backend was quantized and run."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from msgspec.structs import replace

from torch_atlas.core.record import Record

ProbeOutcome = Literal["quantized", "fused", "float", "raises", "not-run"]
ProbeStage = Literal["prepare", "calibrate", "convert", "run"]
Mode = Literal["static", "dynamic", "qat", "weight-only"]
MODES: tuple[Mode, ...] = ("static", "dynamic", "qat", "weight-only")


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
    #: It ran, but its output is mostly noise.
    wrong: bool = False
    #: Places in ``Probes.snippets`` of the parts of the script.
    script: tuple[int, ...] = ()

    @property
    def runs_quantized(self) -> bool:
        return self.outcome in ("quantized", "fused") and not self.wrong


class PatternProbes(Record, frozen=True):
    #: One for each of the pattern's dtype configs, in the same order.
    cells: tuple[Observation, ...] = ()
    #: With the engine's default qconfig mapping and no backend config.
    usual: Observation | None = None
    #: The cell whose dtypes are those of that mapping, if there is one.
    usual_peer: int | None = None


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

    def __post_init__(self) -> None:
        seen = (cell for each in self.patterns.values() for cell in (*each.cells, each.usual) if cell)
        if any(not 0 <= index < len(self.snippets) for cell in seen for index in cell.script):
            raise ValueError("a script points to a snippet that is not there")

    def cell(self, pattern: str, index: int) -> Observation:
        cells = self.patterns.get(pattern, PatternProbes()).cells
        return cells[index] if index < len(cells) else Observation("not-run", "It is not among the stored probes.")

    def script(self, observation: Observation) -> str:
        """Python that reproduces an observation; empty if nothing ran."""
        return "\n\n".join(self.snippets[index] for index in observation.script)

    def restricted(self, pattern_names: Iterable[str]) -> Probes:
        wanted = set(pattern_names)
        kept = {name: probes for name, probes in self.patterns.items() if name in wanted}
        return self.with_patterns(kept, self.snippets)

    def with_patterns(self, patterns: Mapping[str, PatternProbes], snippets: Sequence[str]) -> Probes:
        """A copy that holds these patterns, and just the snippets that they use, once each in order of first use."""
        places: dict[str, int] = {}

        def moved(observation: Observation) -> Observation:
            script = tuple(places.setdefault(snippets[index], len(places)) for index in observation.script)
            return replace(observation, script=script)

        renumbered = {
            name: replace(each, cells=tuple(map(moved, each.cells)), usual=each.usual and moved(each.usual))
            for name, each in patterns.items()
        }
        return replace(self, patterns=renumbered, snippets=tuple(places))
