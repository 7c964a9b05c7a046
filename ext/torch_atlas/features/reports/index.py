"""Defines the setting ``atlas_reports`` and its part, and gives each of a project's reports a name of its own."""

from collections.abc import Collection, Iterable
from itertools import count

from torch_atlas.core import limits
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.facts import Facts
from torch_atlas.core.part import Names, Part
from torch_atlas.core.project import Setting
from torch_atlas.document.elements import Piece
from torch_atlas.features.reports.checking import checked_report, read_report
from torch_atlas.features.reports.records import Collected


def _check_number(names: Collection[str]) -> None:
    if len(names) > limits.REPORTS:
        raise AtlasError(f"There are more reports than the limit of {limits.REPORTS}. Leave some out.")


SETTING = Setting(
    "reports",
    form='["gpu.json"]',
    may_be_file=True,
    is_list=True,
    check=lambda project: _check_number(project.own("reports")),
)
REPORTS = Part(
    "reports",
    Collected,
    "",
    Names("report", SETTING.name),
    read_file=lambda name, path: read_report(path),
    checked=lambda report, recordings: checked_report(report, "A report in the snapshot"),
)


def _every(facts: Facts) -> list[Collected]:
    _check_number(names := facts.names(REPORTS))
    return [facts.get(REPORTS, name) for name in names]


def _named(reports: Iterable[Collected], taken: Collection[str]) -> dict[str, Collected]:
    """Keep reports apart that share a name, so that none speaks for another: the second ``cuda`` is ``cuda-2``."""
    found: dict[str, Collected] = {}
    for report in reports:
        names = (f"{report.name}-{number}" if number > 1 else report.name for number in count(1))
        found[next(each for each in names if each not in found and each not in taken)] = report
    return found


def device_reports(facts: Facts) -> dict[str, Collected]:
    return _named((each for each in _every(facts) if each.on_device), ())


def runner_reports(facts: Facts, taken: Collection[str]) -> dict[str, Collected]:
    return _named((each for each in _every(facts) if each.by_runner), taken)


def in_short(report: Collected) -> str:
    environment = report.environment
    return f"{environment.hardware or environment.cpu or environment.device}, torch {environment.torch}"


def environment_fields(report: Collected, known: Collection[str]) -> list[tuple[str, Piece]]:
    """Describe where a report was collected. ``known`` are the ids of the calls that we have for it."""
    environment, strangers = report.environment, len(report.results.keys() - known)
    versions = {"torch": environment.torch, **environment.packages, "Python": environment.python}
    left_out = f". Another {strangers:,} are not among today's calls, and are left out." * bool(strangers)
    return [
        ("Evidence", "A report, made with torch-atlas collect. We show it as it was given to us."),
        ("Hardware", "; ".join(filter(None, [environment.hardware, environment.cpu, environment.platform]))),
        ("Versions", ", ".join(f"{name} {version}" for name, version in versions.items() if version)),
        ("Calls", f"{len(report.results) - strangers:,}, of those recorded with torch {report.calls_of}{left_out}"),
    ]
