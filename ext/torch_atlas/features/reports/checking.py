"""Reads a report, and refuses one that ``collect`` could not have written."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from torch_atlas.core import limits
from torch_atlas.core.errors import AtlasError
from torch_atlas.features.dtypes.records import DTYPES
from torch_atlas.features.reports.records import REPORT_FILE, Collected

#: It becomes a column, a key in JSON and part of a URL.
NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,39}")
NAME_RULE = "a letter, and then up to 39 letters, digits, - or _"
_CALL_ID = re.compile(r"[0-9a-f]{12}")
_VERSION = re.compile(r"\d{1,4}\.\d{1,4}[\w.+-]{0,60}", re.ASCII)
_OUTCOMES = {"matches", "runs", "converts", "differs", "raises", "crashes", "hangs", "not-run"}
#: These stand in the titles of rows, or on every page.
_LONGEST_IN_ENVIRONMENT = 200


def read_report(path: Path) -> Collected:
    return checked_report(REPORT_FILE.read(path), str(path))


def checked_report(report: Collected, origin: str) -> Collected:
    if fault := next(_faults(report), ""):
        raise AtlasError(f"{origin} is not a valid report: {fault}. Make a new one with `{REPORT_FILE.command}`.")
    return report


def _faults(report: Collected) -> Iterator[str]:
    if not NAME.fullmatch(report.name):
        yield f"its name is not {NAME_RULE}"
    if not (_VERSION.fullmatch(report.calls_of) and _VERSION.fullmatch(report.environment.torch)):
        yield "it does not name a version of torch"
    if report.environment.recorded or report.environment.stands_in:
        yield "it claims to have come with torch-atlas"
    if bool(report.on_device) == bool(report.by_runner):
        yield "it must hold the results of either a device or a runner"
    if len(report.results) > limits.REPORT_CALLS:
        yield f"it is over the limit of {limits.REPORT_CALLS:,} calls"
    if len(report.environment.packages) > limits.REPORT_PACKAGES:
        yield f"it is over the limit of {limits.REPORT_PACKAGES} packages"
    if not all(map(_CALL_ID.fullmatch, report.results)):
        yield "a key of its results is not the id of a call"
    for run in report.on_device.values():
        named = [dtype for each in run.results for dtype in each.dtypes]
        is_each_once = len(set(named)) == len(named) and all(each.dtypes for each in run.results)
        if not (is_each_once and set(named) <= set(DTYPES)):
            yield "a call's results do not each name dtypes of their own that we know"
    yield from _faults_within(msgspec.to_builtins(report.environment), _LONGEST_IN_ENVIRONMENT)
    yield from _faults_within(msgspec.to_builtins(report.results), limits.REPORT_TEXT)


def _faults_within(value: Any, longest: int) -> Iterator[str]:
    if isinstance(value, str):
        if len(value) > longest:
            yield f"a text is over the limit of {longest:,} characters"
        if "".join(value.splitlines()) != value:
            yield "a text has more than one line"
    elif isinstance(value, dict):
        if value.get("outcome", "not-run") not in _OUTCOMES:
            yield f"nothing that it tries can end as {value['outcome']!r}"
        for each in (*value, *value.values()):
            yield from _faults_within(each, longest)
    elif isinstance(value, list | tuple):
        if len(value) > len(DTYPES):
            yield "a list is longer than that of all dtypes"
        for each in value:
            yield from _faults_within(each, longest)
