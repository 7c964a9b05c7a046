"""Puts the outcome of an FX probe into a mark and into words."""

from collections.abc import Iterable, Iterator

from torch_atlas.core.grouping import by_key
from torch_atlas.document.elements import Code, Mark, Paragraph, Piece, Ref, Text, joined, paragraph, text
from torch_atlas.document.marks import Style, new_mark
from torch_atlas.document.phrases import refs
from torch_atlas.document.urls import slug
from torch_atlas.features.quantization.fx.probes import REFERENCE, FxObservation, PatternProbes, Probes, dtypes_probe
from torch_atlas.features.quantization.patterns.outcomes import (
    LOSSY,
    PARTLY,
    called_with,
    changes_text,
    distance_text,
    saturates,
    saturating,
    sentences,
    severity,
    vnni_note,
)
from torch_atlas.features.quantization.patterns.records import MODE_LABELS, Mode

_NO_KERNEL = "FX quantized it in a reference model. No quantized kernel ran."
SIMULATED = new_mark("simulated", Style("◉", "in reference", "observed", "neutral", _NO_KERNEL, "works"))


def outcome_mark(seen: FxObservation) -> Mark:
    return saturating(_mark(seen)) if _saturated(seen) else _mark(seen)


def _saturated(seen: FxObservation) -> FxObservation | None:
    """Return the result without VNNI, if that is much worse."""
    return (
        seen.without_vnni if seen.without_vnni and seen.runs_quantized and saturates(seen, seen.without_vnni) else None
    )


def _mark(seen: FxObservation) -> Mark:
    if seen.limit:
        return LOSSY
    if seen.wrong:
        return Mark("wrong")
    if seen.simulated and seen.runs_quantized:
        return Mark(SIMULATED.kind, f"{seen.outcome} in reference")
    if seen.is_quantized and seen.float_kernels:
        return PARTLY
    return Mark(seen.plain_outcome if seen.is_quantized or seen.plain_outcome in ("float", "raises") else "unknown")


def outcome_text(seen: FxObservation) -> Text:
    return text(outcome_mark(seen), " ", detail_text(seen))


def detail_text(seen: FxObservation) -> Text:
    """Say what happened, what the call had beyond its defaults, and which form of it works."""
    floats = text("in float: ", refs("op", seen.float_kernels)) if seen.float_kernels else None
    ran = joined([refs("op", seen.kernels), floats, distance_text(seen)], "; ")
    return sentences([ran, *_remarks(seen), called_with(seen.differs), *_retries(seen), _without_vnni(seen)])


def trouble_text(seen: FxObservation) -> Text:
    """Say what went wrong and which form of the call works, without naming the kernels."""
    return sentences([distance_text(seen), *_remarks(seen), *_retries(seen), _without_vnni(seen)])


def _without_vnni(seen: FxObservation) -> Text:
    other = _saturated(seen)
    return text("Without VNNI: ", sentences([distance_text(other), *_retries(other)])) if other else ()


def working_forms(seen: FxObservation) -> list[FxObservation]:
    """List the other forms of a call that work where it does not, with VNNI or without."""
    other = _saturated(seen)
    return [each for each in (*seen.retries, *(other.retries if other else ())) if each.works]


def claims(probed: PatternProbes) -> list[tuple[str, FxObservation]]:
    """List all that was run of what a backend config claims: each mode as people write it, and each dtype config."""
    ordinary = probed.declared if probed.is_listed else probed.ordinary
    found = [(MODE_LABELS[mode], seen) for mode, seen in ordinary.items() if probed.is_listed or mode != "dynamic"]
    return [each for each in (*found, *((dtypes.label, seen) for dtypes, seen in probed.cells)) if each[1].was_run]


def falls_short(probed: PatternProbes) -> bool:
    """Say whether anything that is claimed did not run wholly quantized and close to float, on every CPU."""
    return any(severity(outcome_mark(seen)) for _, seen in claims(probed))


def worse_than_first(probed: PatternProbes) -> dict[Mark, list[str]]:
    """Return each mark that is worse than that of the first answer, with the modes and dtypes that have it."""
    first = severity(outcome_mark(probed.first_answer[1]))
    marks = dict.fromkeys((outcome_mark(seen), label) for label, seen in claims(probed))
    return by_key(each for each in marks if severity(each[0]) > first)


def summary_text(probed: PatternProbes) -> Text:
    """Give the first answer's mark with its mode, and then every mark that is worse."""
    mode, seen = probed.first_answer
    worse = (text(mark, f" ({', '.join(labels)})") for mark, labels in worse_than_first(probed).items())
    label = MODE_LABELS[mode] if probed.is_listed else f"{MODE_LABELS[mode]}, though not listed"
    return joined([text(outcome_mark(seen), f" ({label})"), joined(worse, " and ")], " but ")


def is_news(seen: FxObservation) -> bool:
    """Say whether a call that the backend config does not claim did anything but stay float."""
    return seen.was_run and outcome_mark(seen) != Mark("float")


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
        is_other = mode != probed.usual_mode and mode in probed.declared
        if is_other and severity(outcome_mark(seen)) and _stands_out(seen, (cell for _, cell in probed.cells)):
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
    return paragraph(
        "Observed on the ", engine_text(probes), " engine", stand_in, machine, method, vnni_note([probes]), advice
    )


def probed_cpus(probes: Iterable[Probes]) -> str:
    """Name the CPUs on which anything ran. They need not be the reader's, as probes may be recorded."""
    reports = (report for each in probes if each.engine for report in each.reports)
    return " and ".join(dict.fromkeys(each.environment.cpu for each in reports))
