import pytest

from support.commands import atlas
from torch_atlas.site.operator_pages import command


@pytest.mark.parametrize(("error", "status"), [(KeyError("ours"), 2), (KeyboardInterrupt(), 130)])
def test_neither_a_fault_of_ours_nor_an_interrupt_looks_like_a_failed_check(monkeypatch, error, status):
    def fail(*_):
        raise error

    monkeypatch.setattr(command, "reading", fail)
    done = atlas("op", "silu", status=status)
    assert ("KeyError: 'ours'" in done.stderr) == (status == 2)
