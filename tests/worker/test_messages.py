import pytest

from torch_atlas.worker.messages import error_text


@pytest.mark.parametrize(
    ("message", "kept"),
    [
        ('failed at "/home/ann/torch/aten/Ops.cpp":12', 'failed at "Ops.cpp":12'),
        (r"cannot open C:\Users\ann\model.py", "cannot open model.py"),
        ("<Box object at 0x7f00deadbeef> is no tensor", "<Box object> is no tensor"),
        ("a/b is 1/2, see https://example.org/docs/a.html", "a/b is 1/2, see https://example.org/docs/a.html"),
        ("first\n  line\n\nsecond paragraph", "first line"),
        ("x" * 400, "x" * 300 + " ..."),
    ],
)
def test_a_message_keeps_only_what_is_the_same_on_every_machine(message, kept):
    assert error_text(ValueError(message)) == f"ValueError: {kept}"
