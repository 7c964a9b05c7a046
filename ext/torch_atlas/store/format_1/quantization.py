"""Converts what FX and the PT2E quantizers did with each pattern. Format 1 held a pattern's model as Python."""

import re
from collections.abc import Iterable

from torch_atlas.calls.call import Call, Change
from torch_atlas.core.digests import digest
from torch_atlas.store.format_1.surveys import Json, SurveyJson, observation, picked

_MODES = ("static", "dynamic", "qat", "weight-only")
_MODEL = re.compile(
    r"class Model\(torch\.nn\.Module\):\n"
    r"(?:    def __init__\(self\):\n        super\(\)\.__init__\(\)\n(?P<body>(?:        .+\n)+)\n)?"
    r"    def forward\(.*\):\n        return (?P<expression>.+)\n\n\n"
    r"torch\.manual_seed\(0\)\nmodel = Model\(\)\.eval\(\)(?P<inputs>(?:\n\w+ = .+)*)"
)
_OPERATOR = "import operator"
#: These departures are about the lines around the model, and so are no part of its call.
_OF_THE_SETUP = ("backend_config passed", "a qconfig made for its dtype config", "quant_max=127 for activations")
#: The earliest probes had other arguments than the defaults, and did not list them.
_UNLISTED = "the arguments in its script, which is from an older snapshot and does not keep to the defaults"
_IN_FLOAT = re.compile(r"In float: (.*)\.")


def converted(old: Json) -> Json:
    return {
        "probes": {name: _probes(old, name, each) for name, each in old.get("probes", {}).items()},
        "quantizers": {name: _quantizer(old, name, each) for name, each in old.get("quantizers", {}).items()},
    }


def _probes(snapshot: Json, backend: str, old: Json) -> Json:
    survey, code = SurveyJson(snapshot, f"probes {backend}", **picked(old, "torch", "cpu")), dict[str, str]()
    configs = snapshot.get("backends", {}).get(backend, {}).get("patterns", ())
    declared = {_pattern_name(each["pattern"]): each.get("dtype_configs", ()) for each in configs}

    def attempt(name: str, seen: Json, calls: list[Call]) -> tuple[Call, Json]:
        pieces = [old["snippets"][place] for place in seen.get("script", ())]
        is_listed = old.get("lists_departures") or seen["outcome"] == "not-run"
        departures = seen.get("departures", ()) if is_listed else [_UNLISTED]
        model = next(filter(_MODEL.fullmatch, pieces), "")
        calls.append(call := _call(name, pieces[0], model, departures) if model else Call(name))
        script = [call.id if model and each == model else _stored(code, each) for each in pieces]
        retries = [attempt(name, each, calls)[1] for each in seen.get("retries", ())]
        details = picked(seen, "kernels", "float_kernels", "wrong", "limit", "fault", "modules", "simulated")
        return call, _measured(seen, **details, script=script, differs=_changes(departures), retries=retries)

    for name, probed in sorted(old.get("patterns", {}).items()):
        probes, calls = list(map(_dtypes_probe, declared.get(name, ()))), list[Call]()
        modes = {probed.get("usual_mode", "static"): probed.get("usual"), **probed.get("other_modes", {})}
        cells = zip(probes, probed.get("cells", ()), strict=False)
        for probe, seen in (*cells, *((mode, modes[mode]) for mode in _MODES if modes.get(mode))):
            survey.note(probe, *attempt(name, seen, calls))
        distinct = sorted({each.id: each for each in calls}.values(), key=lambda each: not each.expression)
        peer = dict(enumerate(probes)).get(probed.get("usual_peer"), "")
        survey.targets[name] = {"calls": distinct, "default_dtypes": peer}
    return survey.json(
        name=old["backend"], code=dict(sorted(code.items())), **picked(old, "engine", "on_default_engine")
    )


def _quantizer(snapshot: Json, quantizer: str, old: Json) -> Json:
    # That a CPU was not said to lack VNNI does not show that it has it.
    features = {"cpu_features": {"vnni": False}} if old.get("lacks_vnni") else {}
    machine = picked(old, "torch", "cpu") | {"packages": old.get("versions", {})} | features
    survey, code = SurveyJson(snapshot, f"quantizers {quantizer}", **machine), dict[str, str]()
    for name, probed in sorted(old.get("patterns", {}).items()):
        by_mode, model = probed.get("cells", {}), probed.get("model", "")
        cells = {f"{mode} {place}": cell for mode, placed in by_mode.items() for place, cell in placed.items()}
        if not model:
            reason = next((each.get("detail", "") for each in cells.values()), "")
            survey.targets[name] = {"reason": reason, "pattern": probed["pattern"]}
            continue
        call = _call(name, model, model, probed.get("departures", ()))
        survey.targets[name] = {"calls": [call], "pattern": probed["pattern"]}
        for probe, cell in cells.items():
            survey.note(probe, call, _cell(cell))
    recipes = {mode: _stored(code, recipe) for mode, recipe in old.get("recipes", {}).items()}
    return survey.json(name=old["name"], code=code, recipes=recipes, **picked(old, "strict", "lowering"))


def _cell(old: Json) -> Json:
    cell = _measured(old, **picked(old, "graph", "neighbours"))
    if found := _IN_FLOAT.fullmatch(cell["message"]):
        cell |= {"message": "", "float_steps": found[1].split(", ")}
    if (lowered := old.get("lowered")) is not None:
        ending = {"outcome": "raises", "detail": lowered["raised"], "step": "lower"} if lowered.get("raised") else {}
        cell["lowered"] = _measured({"outcome": "runs"} | lowered | ending, **picked(lowered, "kernels"))
    return cell


def _measured(old: Json, **fields: object) -> Json:
    figures = picked(old, "error_db", "exact")
    return observation(old["outcome"], old.get("detail", ""), stage=old.get("step") or "", **figures, **fields)


def _call(target: str, opening: str, model: str, departures: Iterable[str]) -> Call:
    """Read the call from a model's text. The script that holds that text starts with ``opening``."""
    if not (found := _MODEL.search(model)):
        raise ValueError(f"the model of {target} is not one that torch-atlas wrote")
    body = [line.strip() for line in (found["body"] or "").splitlines()]
    made = {line: member for line in body if (member := re.fullmatch(r"self\.(\w+) = (.+)", line))}
    return Call(
        target,
        expression=found["expression"],
        inputs=dict(re.findall(r"\n(\w+) = (.+)", found["inputs"])),
        members={member[1]: member[2] for member in made.values()},
        setup=tuple(line for line in body if line not in made),
        preamble=_OPERATOR if opening.startswith(_OPERATOR) else "",
        differs=_changes(each for each in departures if each not in _OF_THE_SETUP),
        origin="written",
    )


def _changes(departures: Iterable[str]) -> tuple[Change, ...]:
    def change(label: str) -> Change:
        if re.match(r"\w+=", label):
            return Change("value", *label.split("=", 1))
        return Change("code" if "(" in label else "words", value=label)

    return tuple(map(change, departures))


def _stored(code: dict[str, str], piece: str) -> str:
    """Put a piece of a script among a survey's code, and return its name there."""
    code[name := digest(piece.encode())[:8]] = piece
    return name


def _pattern_name(pattern: Json) -> str:
    feeds = list(map(_pattern_name, pattern.get("inputs", ())))
    return "+".join([*([f"({','.join(feeds)})"] if len(feeds) > 1 else feeds), pattern["item"]])


def _dtypes_probe(dtypes: Json) -> str:
    parts = []
    for role, dtype in picked(dtypes, "input", "output", "weight", "bias").items():
        limits = ", ".join(f"{name}={value}" for name, value in dtype.get("constraints", {}).items())
        parts.append(f"{role} {dtype['name']}" + (f" ({limits})" if limits else ""))
    return f"dtypes {', '.join([*parts, *(['dynamic'] if dtypes.get('dynamic') else [])])}"
