"""Converts what was observed of overloads."""

from msgspec.structs import replace

from torch_atlas.calls.call import Call
from torch_atlas.calls.higher_order import written_calls
from torch_atlas.core.spellings import HIGHER_ORDER
from torch_atlas.observe.exports import UNKNOWN_ENTRIES
from torch_atlas.store.format_1.surveys import Json, SurveyJson, changes_in, observation, picked, sample


def converted(old: Json) -> Json:
    converters = {"traces": _traces, "backwards": _backwards, "runtime_exports": _runtime_exports}
    new = {part: convert(old) for part, convert in converters.items() if part in old}
    new |= {part: _table_exports(old, part) for part in ("table_exports", "bare_exports") if part in old}
    if "dtypes" in old:
        calls = {
            name: sample(name, each.get("inputs", ""), origin="schema" if each.get("guessed") else "opinfo")
            for name, each in old["dtypes"].get("support", {}).items()
        }
        new["dtypes"] = dtypes(old, "dtypes", calls)
    return new


def _call(name: str, old: Json) -> Call:
    text, differs = old.get("inputs", ""), changes_in(old.get("differs", ""))
    if name.startswith(HIGHER_ORDER):
        return next((each for each in written_calls(name) if each.text == text), Call(name, expression=text))
    return sample(name, text, differs=differs, **picked(old, "origin", "dynamic"))


def _export(old: Json) -> Json:
    outcome = "raises" if old.get("error") else "runs"
    return observation(
        outcome, old.get("error", ""), type="export", **picked(old, "operators", "applied", "seen", "met")
    )


def _traces(old: Json) -> Json:
    survey = SurveyJson(old, "traces")
    for name, traced in old["traces"].get("overloads", {}).items():
        calls = [_call(name, each) for each in traced.get("exports", ())]
        for call, each in zip(calls, traced.get("exports", ()), strict=True):
            # The oldest snapshots do not say which entries export applied.
            is_noted = each.get("applied") is not None or name.startswith(HIGHER_ORDER)
            survey.note("export", call, _export(each if is_noted else each | {"met": UNKNOWN_ENTRIES}))
        entries = {table: each for table, each in traced.get("entries", {}).items() if each["outcome"] != "not-run"}
        tried = (each for entry in entries.values() for each in (*entry.get("graphs", ()), *entry.get("failures", ())))
        calls = calls or [_call(name, each) for each in tried][:1]
        for table, entry in entries.items():
            failures = [
                observation(each["outcome"], each.get("detail", ""), **picked(each, "inputs", "origin", "examples"))
                for each in entry.get("failures", ())
            ]
            found = observation(
                entry["outcome"], type="entry", failures=failures, **picked(entry, "graphs", "comparison")
            )
            survey.note(f"entry in {table}", calls[0], found)
        for table, each in traced.get("expansions", {}).items():
            survey.note(f"expansion with {table}", calls[0], observation("runs", type="expansion", **each))
        if opt_in := traced.get("opt_in"):
            found = _export({"applied": opt_in["entries"], **picked(opt_in, "operators")})
            survey.note(f"export with entries of {opt_in['table']}", calls[0], found)
        if traced.get("kept_without_entry"):
            survey.note("export without its entry", calls[0], _export({"operators": [name]}))
        survey.targets[name] = {"calls": calls, **picked(traced, "reason", "examples", "runs_on_cpu")}
    return survey.json()


def _table_exports(old: Json, part: str) -> Json:
    """Convert exports with users' tables. Format 1 knew their entries by digests, which are no longer made."""
    survey = SurveyJson(old, part)
    tables: Json = {name: each for name, each in old.get("tables", {}).items() if each.get("files_fingerprint")}
    for place, result in enumerate(old[part].get("results", ())):
        call = _call(result["call"]["overload"], result["call"])
        for name, table in (tables or {"": Json()}).items():
            own = dict.fromkeys(table.get("fingerprints", {}).values(), f"own in {name}")
            versions = {key: each.partition("+") for key, each in result.get("met", {}).items()}
            met = {key: own.get(entry, entry) + mark for key, (entry, mark, _) in versions.items()}
            # This holds for any table, and the digest of the whole table that it came with is no longer ours.
            if result.get("error") == "Its example cannot be made again from its text.":
                met = {}
            probe = "table empty" if part == "bare_exports" else f"result {place} with {name}"
            survey.note(probe, call, _export(result | {"met": met}))
    return survey.json()


def _runtime_exports(old: Json) -> Json:
    survey = SurveyJson(old, "runtime_exports")
    for runtime, left in old["runtime_exports"].get("runtimes", {}).items():
        for key, field in (("operators", "operators"), ("errors", "error")):
            for name, value in left.get(key, {}).items():
                exports = old.get("traces", {}).get("overloads", {}).get(name, {}).get("exports", ())
                for deciding in sorted(exports, key=lambda each: not each.get("dynamic"))[:1]:
                    survey.note(runtime, _call(name, deciding), _export({field: value}))
    return survey.json()


def backward(old: Json) -> Json:
    without = [
        observation(each["outcome"], each.get("message", ""), input=each["input"]) for each in old.get("without", ())
    ]
    second = observation(old.get("second", "unknown"), old.get("second_message", ""))
    details = picked(old, "operators", "only_for") | {"without": without, "second": second}
    return observation(old.get("outcome", "unknown"), old.get("message", ""), type="backward", **details)


def _backwards(old: Json) -> Json:
    survey = SurveyJson(old, "backwards")
    for name, results in old["backwards"].get("overloads", {}).items():
        if "inputs" not in results[0] and "outcome" not in results[0]["backward"]:
            survey.targets[name] = {"reason": results[0]["backward"].get("message", "")}
            continue
        survey.targets[name] = {"calls": (calls := [_call(name, each) for each in results])}
        for call, each in zip(calls, results, strict=True):
            survey.note("backward", call, backward(each["backward"]))
    return survey.json()


def dtypes(old: Json, part: str, calls: dict[str, Call]) -> Json:
    def result(each: Json) -> Json:
        details = picked(each, "dtypes", "other_kernels", "outputs", "ordinary_raises", "note", "depends_on_cpu")
        if each.get("backward") or each.get("backward_message"):
            details["backward"] = observation(each.get("backward") or "not-run", each.get("backward_message", ""))
        found = observation(each.get("outcome", "not-run"), each.get("message", ""), **details)
        kept = {"outcome": "some"} if each.get("outcome") == "some" else {}
        return found | kept | {"other_call": changes_in(each.get("other_call", ""))}

    survey = SurveyJson(old, part)
    for name, each in old[part].get("support", {}).items():
        survey.targets[name] = picked(each, "reason", "declared")
        if each.get("results"):
            survey.targets[name]["calls"] = [call := calls.get(name) or replace(sample(name, ""), expression=name)]
            results = list(map(result, each["results"]))
            run = observation("runs", results=results, **picked(each, "carriers", "calls"))
            if each.get("autocast") is not None:
                run["autocast"] = {dtype: _under_autocast(said) for dtype, said in each["autocast"].items()}
            survey.note("dtypes", call, run)
    return survey.json(**picked(old[part], "cpp_names"))


def _under_autocast(said: str) -> Json:
    """Read a text that is either an error, or the dtypes of the outputs."""
    return observation("raises", said) if ": " in said else observation("runs", outputs=said.split(", "))
