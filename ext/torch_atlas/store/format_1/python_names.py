"""Converts what was observed of Python calls, and what runtimes did with them."""

import re

from msgspec.structs import replace

from torch_atlas.calls.call import Call, Change
from torch_atlas.core.digests import digest
from torch_atlas.observe.exports import GraphStep
from torch_atlas.store.format_1.overloads import backward, dtypes
from torch_atlas.store.format_1.surveys import Json, SurveyJson, changes, changes_in, observation, picked

_DETAILS = re.compile(r"(?:(\d+)-D)?(?:, )?(?:(\w+)(?=,|$))?(.*)", re.DOTALL)


def converted(old: Json) -> Json:
    names = old.get("calls", {}).get("names", {})
    calls, dynamic = SurveyJson(old, "calls"), SurveyJson(old, "calls")
    #: The calls that shared each case, by its key.
    sharing: dict[str, list[Call]] = {}
    for name, observed in names.items():
        made = [_call(name, each) for each in observed.get("calls", ())]
        same_path = list(map(changes, observed.get("same_path", ())))
        calls.targets[name] = {"calls": made, "same_path": same_path, **picked(observed, "reason")}
        for call, each in zip(made, observed.get("calls", ()), strict=True):
            calls.note("export", call, _path(each, type="path", **picked(each, "graph", "warning")))
            calls.note("backward", call, backward(each.get("backward", {})))
            key = digest(f"{each.get('graph') or call.text} {list(call.inputs.values())}".encode())[:12]
            sharing.setdefault(key, []).append(call)
        if found := observed.get("dynamic"):
            dynamic.note("dynamic_shapes", made[0], _path(found, **picked(found, "dimensions")))
    new = {"calls": calls.json(), "dynamic_shapes": dynamic.json()} | _runtimes(old, sharing)
    if "python_dtypes" in old:
        typical = {name: each["calls"][0].plain for name, each in calls.targets.items() if each["calls"]}
        new["python_dtypes"] = dtypes(old, "python_dtypes", typical)
    provenance = old.get("provenance", {})
    return new | {"provenance": provenance | ({"dynamic_shapes": provenance["calls"]} if "calls" in provenance else {})}


def _call(name: str, old: Json) -> Call:
    members = {"layer": old["module"]} if old.get("module") else {}
    return Call(
        name,
        expression="self.layer" * bool(members) + old["expression"],
        members=members,
        differs=changes(old.get("differs", ())),
        **picked(old, "arguments", "inputs", "lazy"),
    )


def _path(old: Json, **fields: object) -> Json:
    return observation(
        "raises" if old.get("error") else "runs", old.get("error", ""), **picked(old, "stages"), **fields
    )


def _step(text: str) -> GraphStep:
    """Read a step such as ``aten.sort.default(2-D, int64, descending=True)``."""
    overload, _, details = text.removesuffix(")").partition("(")
    rank, dtype, options = _DETAILS.findall(details)[0]
    return GraphStep(overload, int(rank) if rank else None, dtype, changes_in(options))


def _runtimes(old: Json, sharing: dict[str, list[Call]]) -> Json:
    cases = SurveyJson(old, "cases")
    described, reasons = (old.get("cases", {}).get(key, {}) for key in ("cases", "reasons"))
    cases.targets = {name: {"reason": reason} for name, reason in reasons.items() if "." in name}
    for name, key in old.get("cases", {}).get("overloads", {}).items():
        if key not in described:
            cases.targets[name] = {"reason": reasons.get(key, "")}
            continue
        own = {key: _call(name, described[key]["call"])}
        for dtype, other in old["cases"].get("other_dtypes", {}).get(name, {}).items():
            own[other] = replace(_call(name, described[other]["call"]), differs=(Change("dtype", value=dtype),))
        cases.targets[name] = {"calls": list(own.values())}
        sharing |= {each: [call] for each, call in own.items()}
    for key, calls in sharing.items():
        for call in calls if key in described or key in reasons else ():
            details = picked(described.get(key, {}), "held", "changed", "returns", "random")
            details["steps"] = list(map(_step, described.get(key, {}).get("steps", ())))
            found = observation("runs" if key in described else "not-run", reasons.get(key, ""), program=key, **details)
            cases.note("deployment", call, found)
    runs = {}
    for runtime, each in old.get("runs", {}).items():
        survey = SurveyJson(old, f"runs {runtime}")
        for key, result in each.get("results", {}).items():
            for call in sharing.get(key, ()):
                survey.note("run", call, observation(*result))
        runs[runtime] = survey.json(code={"run": each.get("runner", "")})
    return {"cases": cases.json(), "runs": runs}
