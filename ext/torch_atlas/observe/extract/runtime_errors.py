"""Words a runtime's error in one line."""

import re
from typing import IO

from torch_atlas.worker.messages import error_text, root_cause, unnumbered

_ERROR_CODE = re.compile(r"error:? 0x")
_AFTER_THE_CODE = re.compile(r"(?<=0x\w\w): .*")
_LOGGED_REASON = re.compile(r"^\[(?!cpuinfo)\w+\.\w+:\d+\] (?!dtype: |dim_order|\d|\])(.{10,})", re.MULTILINE)
_SOURCE_PLACE = re.compile(r"(Check|Exception from) .*:\d+:?$")
_LONGEST_REASON = 160
_COLOURS = re.compile(r"\x1b\[\d+m")


def runtime_error_text(raised: Exception, log: IO[str]) -> str:
    """Return the innermost error. ExecuTorch raises only a number, so the reason that it logs is added."""
    error = root_cause(raised)
    # OpenVINO puts its findings below lines that say where in its source it is.
    lines = [each for each in _COLOURS.sub("", str(error)).splitlines() if not _SOURCE_PLACE.match(each)]
    findings = [each.removeprefix("-- ") for each in lines if each.startswith("-- ") and not each.endswith(":")]
    plain = error_text(Exception("\n".join(findings or lines))).removeprefix("Exception")
    log.seek(0)
    reasons = _LOGGED_REASON.findall(log.read()) if _ERROR_CODE.search(str(raised)) else []
    said = unnumbered(type(error).__name__ + plain.partition(" (https://")[0])
    # From 1.6 on it puts its whole log into the message too.
    said = _AFTER_THE_CODE.sub("", said) if reasons else said
    return " ".join([said, *(f"({each[:_LONGEST_REASON]})" for each in reasons[:1])])
