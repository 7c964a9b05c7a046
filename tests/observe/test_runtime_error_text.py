import io

import pytest

from torch_atlas.observe.extract.runtime_errors import runtime_error_text

LOG = "[operator_registry.cpp:256] kernel 'aten::sort.values' not found.\n"
OPENING = "Failed to load method forward, error: "


@pytest.mark.parametrize(
    ("code", "rest"),
    [("0x:14", ""), ("0x14", ": kernel 'aten::sort.values' not found.; Missing operator: [0] aten::sort.values")],
    ids=["executorch 1.4", "executorch 1.6"],
)
def test_the_reason_that_executorch_logs_is_given_once(code, rest):
    said = runtime_error_text(RuntimeError(OPENING + code + rest), io.StringIO(LOG))
    assert said == f"RuntimeError: {OPENING}{code} (kernel 'aten::sort.values' not found.)"
