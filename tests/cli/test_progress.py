import io
import re

from torch_atlas.core.events import Progress
from torch_atlas.terminal.output import progress_bars


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_terminal_gets_one_bar_for_each_job_and_its_cursor_back(monkeypatch):
    monkeypatch.setattr("sys.stderr", terminal := Terminal())
    monkeypatch.setenv("TERM", "xterm")
    with progress_bars() as bars:
        assert terminal.getvalue() == ""
        for step in Progress(1, 7, "[bold]first"), Progress(2, 9, "second\x07"), Progress(5, 7, "[bold]first"):
            bars(step)
    last_frame = terminal.getvalue().rpartition("[bold]first")[2]
    assert re.findall(r"\d/\d", last_frame) == ["5/7", "2/9"]
    assert r"second\x07" in last_frame
    assert "\x1b[?25h" in last_frame
