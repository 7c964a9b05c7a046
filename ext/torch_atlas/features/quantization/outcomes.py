"""The outcome of a probe, as a mark and in words."""

from collections.abc import Iterable

from torch_atlas.document.elements import Mark, Paragraph, Ref, Text, joined, paragraph, text
from torch_atlas.document.phrases import refs
from torch_atlas.features.quantization.probes import Observation, PatternProbes, Probes


def outcome_mark(observation: Observation) -> Mark:
    if observation.wrong:
        return Mark("wrong")
    return Mark("unknown" if observation.outcome == "not-run" else observation.outcome)


def outcome_text(observation: Observation) -> Text:
    return text(outcome_mark(observation), " ", detail_text(observation))


def detail_text(observation: Observation) -> Text:
    if observation.outcome == "raises":
        return (f"at {observation.step}: {observation.detail}",)
    error = "equal to float" if observation.exact else None
    if observation.error_db is not None:
        error = f"{observation.error_db:g} dB from float"
    floats = text("in float: ", refs("op", observation.float_kernels)) if observation.float_kernels else None
    ran = joined([refs("op", observation.kernels), floats, error], "; ")
    return joined([ran, observation.detail], ". ")


def default_mapping_if_different(probes: PatternProbes | None) -> Observation | None:
    """The result of the default mapping with no backend config, where it is not that of the declared config."""
    usual = probes.usual if probes else None
    if probes is None or usual is None or usual.outcome == "not-run":
        return None
    peers = probes.cells if probes.usual_peer is None else probes.cells[probes.usual_peer :][:1]
    return None if any(each.outcome == usual.outcome for each in peers) else usual


def default_mapping_text(usual: Observation) -> Text:
    return text("With the default qconfig mapping and no backend config passed: ", outcome_text(usual))


def where_probed(probes: Probes) -> Paragraph:
    """Where a backend's probes ran."""
    if not probes.engine:
        reasons = (cell.detail for each in probes.patterns.values() for cell in each.cells)
        return paragraph(Mark("unknown"), " ", next(reasons, "It has no patterns."))
    stand_in = ", this build's default, as the backend has no engine of its own" if probes.on_default_engine else None
    return paragraph(
        "Observed on the ",
        Ref("engine", probes.engine),
        " engine",
        stand_in,
        f", with torch {probes.torch} on {probes.cpu}. Each probe passes this backend config explicitly.",
    )


def probed_cpus(probes: Iterable[Probes]) -> str:
    """Not always the reader's, as probes may be recorded."""
    return " and ".join(dict.fromkeys(each.cpu for each in probes))
