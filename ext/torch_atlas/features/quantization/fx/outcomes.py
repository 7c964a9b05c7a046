"""Puts the outcome of an FX probe into a mark and into words."""

from collections.abc import Iterable, Iterator

from torch_atlas.document.elements import Code, Mark, Paragraph, Piece, Ref, Text, joined, paragraph, text
from torch_atlas.document.marks import Style, new_mark
from torch_atlas.document.phrases import refs
from torch_atlas.document.urls import slug
from torch_atlas.features.quantization.fx.probes import REFERENCE, FxObservation, PatternProbes, Probes, dtypes_probe
from torch_atlas.features.quantization.patterns.outcomes import (
    LOSSY,
    called_with,
    changes_text,
    distance_text,
    sentences,
)
from torch_atlas.features.quantization.patterns.records import MODE_LABELS, Mode

_NO_KERNEL = "FX quantized it in a reference model. No quantized kernel ran."
SIMULATED = new_mark("simulated", Style("◉", "in reference", "observed", "neutral", _NO_KERNEL, "works"))


def outcome_mark(seen: FxObservation) -> Mark:
    if seen.limit:
        return LOSSY
    if seen.wrong:
        return Mark("wrong")
    if seen.simulated and seen.runs_quantized:
        return Mark(SIMULATED.kind, f"{seen.outcome} in reference")
    return Mark(seen.plain_outcome if seen.is_quantized or seen.plain_outcome in ("float", "raises") else "unknown")


def outcome_text(seen: FxObservation) -> Text:
    return text(outcome_mark(seen), " ", detail_text(seen))


def detail_text(seen: FxObservation) -> Text:
    """Say what happened, what the call had beyond its defaults, and which form of it works."""
    floats = text("in float: ", refs("op", seen.float_kernels)) if seen.float_kernels else None
    ran = joined([refs("op", seen.kernels), floats, distance_text(seen)], "; ")
    return sentences([ran, *_remarks(seen), called_with(seen.differs), *_retries(seen)])


def trouble_text(seen: FxObservation) -> Text:
    """Say what went wrong and which form of the call works, without naming the kernels."""
    return sentences([distance_text(seen), *_remarks(seen), *_retries(seen)])


def _remarks(seen: FxObservation) -> list[Piece]:
    if seen.stage:
        return [f"at {seen.stage}: {seen.message}"]
    return [seen.message, seen.fault, seen.limit and f"A limit of the method. {seen.limit}"]


def _retries(seen: FxObservation) -> Iterator[Text]:
    for each in seen.retries:
        opening = "Also raises with " if not each.works else "Fuses with " if seen.works else "Works with "
        yield text(opening, what_differs(each, seen), f" ({error})" if (error := distance_text(each)) else None)


def what_differs(retry: FxObservation, first: FxObservation) -> Text:
    return changes_text(each for each in retry.differs if each not in first.differs)


def usual_if_different(probed: PatternProbes) -> FxObservation | None:
    """Return the result of the default qconfig mapping, unless the dtype config that is like it has the same mark."""
    usual = probed.ordinary.get(probed.usual_mode)
    peers = [seen for dtypes, seen in probed.cells if probed.default_dtypes in ("", dtypes_probe(dtypes))]
    return usual if usual and _stands_out(usual, peers) else None


def notable_calls(probed: PatternProbes) -> Iterator[Text]:
    """Describe the ordinary calls of which the cells of the dtype configs give a wrong idea."""
    notable: dict[Mode, FxObservation] = {probed.usual_mode: usual} if (usual := usual_if_different(probed)) else {}
    for mode, seen in probed.ordinary.items():
        if mode != probed.usual_mode and not seen.works and _stands_out(seen, (cell for _, cell in probed.cells)):
            notable[mode] = seen
    for mode, seen in notable.items():
        yield text(f"With the default qconfig mapping, {MODE_LABELS[mode]}: ", outcome_text(seen))


def _stands_out(seen: FxObservation, peers: Iterable[FxObservation]) -> bool:
    return seen.was_run and outcome_mark(seen) not in map(outcome_mark, peers)


def script_id(backend: str, place: int) -> str:
    """Return the id that a pattern's page gives to the script of one of a backend's ``observations``."""
    return f"script-{slug(backend)}-{place}"


def engine_text(probes: Probes) -> Text:
    return text("reference mode" if probes.engine == REFERENCE else Ref("engine", probes.engine))


def where_probed(probes: Probes) -> Paragraph:
    """Say on which engine and machine a backend's probes ran, or why they did not."""
    hint = text(" If it is for other hardware, give it the engine ", Code(REFERENCE), ", which needs no kernels.")
    if not probes.engine:
        reasons = [seen.message for each in probes.results.values() for seen in each.values()]
        return paragraph(Mark("unknown"), " ", text(reasons[0], hint) if reasons else "It has no patterns.")
    machine = f", with torch {probes.environment.torch} on {probed_cpus([probes])}. "
    method = "Each dtype config is probed with a qconfig made for it, and with this backend config passed."
    if probes.engine == REFERENCE:
        meaning = " That shows what FX quantizes and the error of a simulation in float, and nothing about kernels."
        return paragraph("Observed in reference mode", machine, method, meaning)
    stand_in = ", this build's default, as the backend has no engine of its own" if probes.on_default_engine else None
    advice = hint if probes.on_default_engine and probes.name != "native" else None
    return paragraph("Observed on the ", engine_text(probes), " engine", stand_in, machine, method, advice)


def probed_cpus(probes: Iterable[Probes]) -> str:
    """Name the CPUs on which anything ran. They need not be the reader's, as probes may be recorded."""
    reports = (report for each in probes if each.engine for report in each.reports)
    return " and ".join(dict.fromkeys(each.environment.cpu for each in reports))
