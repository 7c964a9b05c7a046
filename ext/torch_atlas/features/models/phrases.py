"""Words the verdict on a model, its fault and its cures. The command and the pages share these."""

from collections.abc import Iterable, Iterator, Sequence

from torch_atlas.document.elements import (
    Block,
    Code,
    Folded,
    Listing,
    Mark,
    Piece,
    Ref,
    Text,
    bullets,
    counted,
    fields,
    joined,
    paragraph,
    text,
)
from torch_atlas.document.marks import Style, new_mark
from torch_atlas.document.phrases import codes, first_few
from torch_atlas.document.visible import cut
from torch_atlas.features.models.outlooks import UNTRIED, Outlook
from torch_atlas.features.models.precedents import StepFinding
from torch_atlas.features.models.records import (
    Culprit,
    Delegation,
    ExportFailure,
    Making,
    ModelCure,
    ModelRun,
)
from torch_atlas.features.operators.phrases import op_ref
from torch_atlas.features.runtimes import marks
from torch_atlas.features.runtimes.front_ends import WAYS, way_of
from torch_atlas.features.runtimes.records import CAPTURE, runtime_of
from torch_atlas.observe.exports import GraphStep
from torch_atlas.observe.observation import Observation

_LONGEST_HIGHLIGHTED = 1000
_MOST_NAMED, _MOST_ALARMS, _LONGEST_DETAIL = 4, 2, 110
_RAN = "We gave the runtime the whole model"
_FORESEEN = "The model was not run. "
#: The marks go by the character that stands for each in a grid.
MARKS = {
    "w": new_mark("model-works", Style("✓", "works", "observed", "good", f"{_RAN}, and it matched eager mode.")),
    "c": marks.MARKS["c"],
    "u": marks.MARKS["u"],
    "k": new_mark(
        "model-cured", Style("!", "fails, but has a cure", "observed", "caution", f"{_RAN}. It passed after a change.")
    ),
    "d": new_mark("model-wrong", Style("≠", "wrong", "observed", "bad", f"{_RAN}, and its results differed.")),
    "x": new_mark("model-fails", Style("✗", "cannot run", "observed", "bad", f"{_RAN}, and it ended with an error.")),
    "o": new_mark(
        "foreseen-works",
        Style("○", "foreseen to work", "declared", "good", f"{_FORESEEN}Calls like each of its own have passed."),
    ),
    "f": new_mark(
        "foreseen-fails",
        Style("⊘", "foreseen to fail", "declared", "bad", f"{_FORESEEN}A call like one of its own has failed."),
    ),
    "?": new_mark(
        "model-unknown", Style("?", "unknown", "unknown", "neutral", f"{_FORESEEN}The calls that we tried do not tell.")
    ),
}
_OF_OUTCOME = {"matches": "w", "falls-back": "w", "converts": "c", "runs": "u", "differs": "d", "raises": "x"}
_OF_VERDICT = {"works": "o", "fails": "f", "unknown": "?"}
_SHOWN = {"alone": "First fails at", "fed": "First fails, with the calls that feed it, at", "names": "Raised at"}


def key_of(outlook: Outlook) -> str:
    if not (run := outlook.run):
        return _OF_VERDICT[outlook.verdict]
    return "k" if run.fails and any(each.checked for each in run.cures) else _OF_OUTCOME[run.plain_outcome]


def mark_of(outlook: Outlook) -> Mark:
    return MARKS[key_of(outlook)]


def _overloads(names: Iterable[str], most: int = _MOST_NAMED) -> Text:
    return first_few((Ref("op", name) for name in names), most)


def _step(step: GraphStep) -> Ref:
    return Ref("op", step.overload, step.text)


def verdict_text(outlook: Outlook) -> Text:
    """Say in a line whether the model works there, whether it really ran, and the main reason."""
    if run := outlook.run:
        mark = MARKS[_OF_OUTCOME[run.plain_outcome]]
        return text(mark, _of_failure(run) if run.fails else _of_pass(run, outlook))
    return text(mark_of(outlook), _of_forecast(outlook), ".")


def _of_pass(run: ModelRun, outlook: Outlook) -> Text:
    model = outlook.model
    way = f" when {way_of(run.front_end, can_trace=outlook.can_trace)}" if run.front_end else ""
    if run.outcome == "runs":
        return text(f", but could not be compared: {run.message}.", _cure_text(run.cures))
    said = text(f"{way}. It was not run, so its results are unchecked")
    if run.outcome != "converts":
        said = text(f". It ran{way} and matches eager mode", _delegation_text(run.delegation))
    eager = text("; eager kernels serve ", _overloads(run.eager)) if run.eager else None
    warning = ". Export fails on it, so this may hold only for inputs like these" if model.refusal and way else None
    return text(said, eager, warning, ".")


def _delegation_text(found: Delegation | None) -> str:
    if not found:
        return ""
    if not found.partitions:
        return "; nothing is delegated"
    cut_into = counted(found.partitions, "partition")
    if not found.portable:
        return f"; all is delegated, in {cut_into}"
    left = counted(len(found.portable), "overload")
    return f"; {cut_into}{_share(found)}, and the portable kernels run {left}"


def _share(found: Delegation) -> str:
    if found.share is None:
        return ""
    percent = "over 99.9%" if 0.999 < found.share <= 1 and found.portable else f"{found.share:.1%}"
    return f" with {percent} of the arithmetic"


def _of_failure(run: ModelRun) -> Text:
    where = text(" at ", _step(run.culprit.step)) if run.culprit else " at export" if run.stage == CAPTURE else None
    if run.outcome == "differs":
        return text(
            f". It ran, and differs from eager mode {run.message}",
            where and text(", first", where),
            ".",
            _cure_text(run.cures),
        )
    said = where or _reason(run)
    return text(". We tried it, and it stops", said, ".", _cure_text(run.cures))


def _cure_text(cures: Sequence[ModelCure]) -> Piece:
    return next((f" It passes if you {each.text}." for each in cures if each.checked), None)


def _of_forecast(outlook: Outlook) -> Text:
    forecast = outlook.forecast
    if outlook.model.steps is None:
        return (", since it was not exported" if outlook.verdict == "unknown" else ", since export fails",)
    if alarms := forecast.found("fails"):
        return text(": ", _alarms(alarms))
    if outlook.verdict == "works":
        kernels = "the portable kernels" if outlook.is_delegate else "eager kernels"
        return text(f"; {kernels} would run ", _overloads(forecast.left, 2)) if forecast.left else ()
    return text(": ", joined(_doubts(outlook), "; "))


def _doubts(outlook: Outlook) -> Iterator[Piece]:
    forecast = outlook.forecast
    if outlook.model.error:
        yield "it could not be decomposed"
    if forecast.twin:
        name, run = forecast.twin
        yield text(Ref("model", name), " makes these calls, and failed when we ran it", _reason(run))
    if not runtime_of(outlook.runtime).tried:
        yield "we have only its list of operators" + ", which covers the model" * (not outlook.missing)
        if outlook.is_delegate and outlook.portable:
            yield text("the portable kernels would run ", _overloads(outlook.portable, 2))
    if outlook.lacking:
        yield text("it has no kernel for ", _overloads(outlook.lacking))
    if doubts := forecast.found("may-fail"):
        yield text("a call partly like this fails: ", _alarms(doubts))
    if untried := {each.step.text: each.step for each in forecast.found(*UNTRIED)}:
        yield text("we tried no call like ", first_few(map(_step, untried.values()), _MOST_ALARMS))


def _reason(result: Observation) -> str:
    return f" ({'differs ' * (result.outcome == 'differs')}{cut(result.message, _LONGEST_DETAIL)})"


def _message(result: Observation) -> Piece:
    return f"differs {result.message}" if result.outcome == "differs" else Code(result.message)


def _alarms(judgements: Sequence[StepFinding]) -> Text:
    distinct = {each.step.overload: each for each in judgements}.values()
    return first_few((text(_step(each.step), _reason(each.result)) for each in distinct), 1)


def detail_blocks(outlook: Outlook) -> Iterator[Block]:
    """Give what does not fit the line of the verdict. It is empty if that says it all."""
    model, run = outlook.model, outlook.run
    if not run and outlook.runtime in model.runs:
        yield paragraph("It was not run here. ", model.runs[outlook.runtime].message)
    if run and (facts := fields(*_run_fields(run, outlook))).pairs:
        yield facts
    if not run and (alarms := {each.step.text: each for each in outlook.forecast.found("fails")}):
        places = {name: text(" at ", Code(model.lines[name])) for name in alarms if name in model.lines}
        yield bullets(
            text(_step(each.step), places.get(name), " – ", _message(each.result)) for name, each in alarms.items()
        )
    # The cures for a failed export stand beside its obstacles.
    if not (model.refusal and outlook.cures == model.refusal.cures):
        yield from cure_blocks(outlook.cures)
    if run and run.culprit and run.culprit.script:
        yield Folded(("A script that shows it",), (Listing(run.culprit.script, "text"),))


def _run_fields(run: ModelRun, outlook: Outlook) -> Iterator[tuple[str, Piece]]:
    if run.plain_outcome == "raises":
        yield f"Error when {WAYS[run.front_end]}" if run.front_end else "Error", Code(run.message)
    yield from _culprit_fields(run.culprit) if run.culprit else ()
    if run.fails and run.stage != CAPTURE and (not run.culprit or run.culprit.shown == "names"):
        yield "Cause", "We found no single call that shows it."
    yield "Foreseen to fail too", joined(_step(each.step) for each in outlook.further_failures)
    if run.delegation:
        yield "Delegated", _counts(run.delegation.delegated)
        yield "Falls back", _counts({name: run.delegation.portable[name] for name in outlook.portable})
    yield "Tried in vain", "; ".join(run.in_vain)


def _culprit_fields(culprit: Culprit) -> Iterator[tuple[str, Piece]]:
    yield _SHOWN[culprit.shown], text(_step(culprit.step), culprit.submodule and text(", in ", Code(culprit.submodule)))
    yield "Line", culprit.line and Code(culprit.line)


def overload_links(names: Iterable[str]) -> Text:
    return joined(op_ref(name, short=True) for name in names)


def _counts(calls: dict[str, int]) -> Text:
    names = sorted(calls, key=lambda name: -calls[name])
    return joined(text(op_ref(name, short=True), f" × {calls[name]}" * (calls[name] > 1)) for name in names)


def cure_blocks(cures: Iterable[ModelCure]) -> Iterator[Block]:
    for each in cures:
        yield paragraph(each.sentence)
        # Highlighting triples the size of a script, and those with substitutes are long.
        language = "python" if len(each.script) < _LONGEST_HIGHLIGHTED else "text"
        yield from [Listing(each.script, language)] if each.script else ()


def refusal_text(refusal: ExportFailure) -> Text:
    first, *others = refusal.obstacles
    more = f", and at {counted(len(others), 'more place')}" if others else ""
    return text(
        "torch.export fails",
        first.line and text(" at ", Code(first.line.partition(": ")[0])),
        more,
        ".",
        _cure_text(refusal.cures),
    )


def refusal_blocks(refusal: ExportFailure) -> Iterator[Block]:
    yield bullets(text(each.line and text(Code(each.line), " – "), each.message) for each in refusal.obstacles)
    yield from cure_blocks(refusal.cures)


def _millions(count: int) -> str:
    return f"{count / 1e9:.1f} billion" if count >= 1e9 else f"{count / 1e6:.1f} million"


def making_blocks(making: Making, has_weights: bool) -> Iterator[Block]:
    before, after = map(_millions, making.parameters)
    size = f"It was shrunk from {before} parameters to {after}" if before != after else f"It has {after} parameters"
    weights = "random weights" if has_weights else "no weights, since we found no small version of it that runs"
    yield paragraph(
        "We built ",
        Code(making.model_class),
        f" in eval mode and float32, with {weights}. {size}. ",
        "It returns no cache of keys and values. "
        if "input_ids" in making.inputs or "decoder_input_ids" in making.inputs
        else None,
        f"Of blocks that repeat an earlier one, {making.dropped_blocks} were taken out."
        if making.dropped_blocks
        else None,
    )
    settings = (text(Code(name), f" {old} → {new}") for name, (old, new) in making.settings.items())
    inputs = codes(f"{name}={value}" for name, value in making.inputs.items())
    yield fields(("Changed", joined(settings)), ("Inputs", inputs))


def versions_text(versions: dict[str, str]) -> str:
    return ", ".join(f"{name} {version}" for name, version in versions.items())
