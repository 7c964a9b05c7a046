import pytest

from torch_atlas.worker import compat


def test_a_name_that_is_gone_is_told_from_a_module_that_fails_to_import(tmp_path, monkeypatch):
    for place in (("torch._nonesuch",), ("torch", "_nonesuch")):
        with pytest.raises(compat.NotInThisTorchError, match=r"torch\._nonesuch is not in this torch"):
            compat.private(*place)
    (tmp_path / "needy.py").write_text("import nonesuch")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(
        compat.NotInThisTorchError, match="needy raised ModuleNotFoundError: No module named 'nonesuch'"
    ):
        compat.private("needy")
