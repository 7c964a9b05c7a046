"""The outcome of a probe, as a mark and in words."""

from collections.abc import Iterable, Iterator

from torch_atlas.document.elements import Code, Mark, Paragraph, Piece, Ref, Text, joined, paragraph, text
from torch_atlas.document.marks import Style, new_mark
from torch_atlas.document.phrases import refs
from torch_atlas.features.quantization.fx.probes import REFERENCE, Observation, PatternProbes, Probes
from torch_atlas.features.quantization.patterns.records import Mode

LOSSY = new_mark(
    "lossy",
    Style(
        "↘",
        "lossy",
        "observed",
        "caution",
        "It ran quantized, but far from float: a limit of the method, no fault.",
        "works",
    ),
)
SIMULATED = new_mark(
    "simulated",
    Style(
        "◉",
        "in reference",
        "observed",
        "neutral",
        "FX quantized it in a reference model. No quantized kernel ran.",
        "works",
    ),
)
MODE_LABELS: dict[Mode, str] = {"static": "static", "dynamic": "dynamic", "qat": "QAT", "weight-only": "weight-only"}
_OLD_PROBES = " These probes are from an older snapshot: their scripts show arguments that are not the defaults."


def outcome_mark(observation: Observation) -> Mark:
    if observation.limit:
        return LOSSY
    if observation.wrong:
        return Mark("wrong")
    if observation.simulated and observation.runs_quantized:
        return Mark(SIMULATED.kind, f"{observation.outcome} in reference")
    return Mark("unknown" if observation.outcome == "not-run" else observation.outcome)


def outcome_text(observation: Observation) -> Text:
    return text(outcome_mark(observation), " ", detail_text(observation))


def detail_text(observation: Observation) -> Text:
    """What happened, what the call had beyond its defaults, and the form that works."""
    called = text("Called with ", departures_text(observation.departures)) if observation.departures else None
    return sentences([*_what_happened(observation), called, *retries_text(observation)])


def _what_happened(observation: Observation) -> list[Piece]:
    if observation.outcome == "raises":
        return [f"at {observation.step}: {observation.detail}"]
    floats = text("in float: ", refs("op", observation.float_kernels)) if observation.float_kernels else None
    ran = joined([refs("op", observation.kernels), floats, _error(observation)], "; ")
    return [
        ran,
        observation.detail,
        observation.fault,
        observation.limit and f"A limit of the method. {observation.limit}",
    ]


def _error(observation: Observation) -> str:
    if observation.error_db is not None:
        return f"{observation.error_db:g} dB from float"
    return "equal to float" if observation.exact else ""


def trouble_text(observation: Observation) -> Text:
    """As the detail, without the kernels."""
    first, *rest = _what_happened(observation)
    opening = first if observation.outcome == "raises" else _error(observation)
    return sentences([opening, *rest, *retries_text(observation)])


def retries_text(observation: Observation) -> Iterator[Text]:
    for each in observation.retries:
        change = departures_text(what_differs(each, observation))
        if not each.works:
            yield text("Also raises with ", change)
        else:
            opening = "Fuses with " if observation.works else "Works with "
            yield text(opening, change, f" ({error})" if (error := _error(each)) else None)


def what_differs(retry: Observation, first: Observation) -> list[str]:
    return [each for each in retry.departures if each not in first.departures]


def departures_text(departures: Iterable[str]) -> Text:
    return joined(Code(each) if "=" in each or "(" in each else each for each in departures)


def sentences(pieces: Iterable[Piece]) -> Text:
    found: Text = ()
    for piece in filter(None, pieces):
        has_stop = bool(found) and isinstance(found[-1], str) and found[-1].endswith((".", "!", "?"))
        found = text(found, " " if has_stop else ". " if found else None, piece)
    return found


def default_mapping_if_different(probes: PatternProbes | None) -> Observation | None:
    """The result of the default mapping, where it is not that of the declared config."""
    usual = probes.usual if probes else None
    if probes is None or usual is None:
        return None
    peers = probes.cells if probes.usual_peer is None else probes.cells[probes.usual_peer :][:1]
    return usual if _stands_out(usual, peers) else None


def notable_calls(probes: PatternProbes | None) -> dict[Mode, Observation]:
    """The ordinary calls of which the cells of the dtype configs give a wrong idea."""
    if probes is None:
        return {}
    usual = default_mapping_if_different(probes)
    others = {mode: each for mode, each in probes.other_modes.items() if not each.works}
    others = {mode: each for mode, each in others.items() if _stands_out(each, probes.cells)}
    return {probes.usual_mode: usual, **others} if usual else others


def _stands_out(seen: Observation, peers: Iterable[Observation]) -> bool:
    return seen.outcome != "not-run" and outcome_mark(seen) not in map(outcome_mark, peers)


def default_mapping_text(mode: Mode, seen: Observation) -> Text:
    return text(f"With the default qconfig mapping, {MODE_LABELS[mode]}: ", outcome_text(seen))


def engine_text(probes: Probes) -> Text:
    return text("reference mode" if probes.engine == REFERENCE else Ref("engine", probes.engine))


def where_probed(probes: Probes) -> Paragraph:
    """Where a backend's probes ran."""
    hint = text(" If it is for other hardware, give it the engine ", Code(REFERENCE), ", which needs no kernels.")
    if not probes.engine:
        reasons = [cell.detail for each in probes.patterns.values() for cell in each.cells]
        return paragraph(Mark("unknown"), " ", text(reasons[0], hint) if reasons else "It has no patterns.")
    machine = f", with torch {probes.torch} on {probes.cpu}. "
    method = "Each dtype config is probed with a qconfig made for it, and with this backend config passed."
    if probes.engine == REFERENCE:
        meaning = " That shows what FX quantizes and the error of a simulation in float, and nothing about kernels."
        return paragraph("Observed in reference mode", machine, method, meaning)
    return paragraph(
        "Observed on the ",
        Ref("engine", probes.engine),
        " engine",
        ", this build's default, as the backend has no engine of its own" if probes.on_default_engine else None,
        machine,
        method,
        hint if probes.on_default_engine and probes.backend != "native" else None,
        caveat_for([probes]),
    )


def caveat_for(probes: Iterable[Probes]) -> str:
    return "" if all(each.lists_departures for each in probes if each.engine) else _OLD_PROBES


def probed_cpus(probes: Iterable[Probes]) -> str:
    """Not always the reader's, as probes may be recorded. Empty if nothing ran."""
    return " and ".join(dict.fromkeys(each.cpu for each in probes if each.engine))
