import getpass
import platform

import pytest

from torch_atlas.core import privacy


@pytest.fixture(autouse=True)
def jane(monkeypatch):
    monkeypatch.setattr(getpass, "getuser", lambda: "jdoe")
    monkeypatch.setattr(platform, "node", lambda: "gpu-7.lab.example")
    monkeypatch.setenv("HOME", "/Users/Jane Doe")
    privacy._own_names.cache_clear()
    yield
    privacy._own_names.cache_clear()


@pytest.mark.parametrize(
    ("text", "public"),
    [
        ("cannot open /opt/sdk/lib/libnpu.so", "cannot open libnpu.so"),
        ("in build/kernels.cpp and a/b/c", "in kernels.cpp and c"),
        (r"at C:\work\my sdk\add.cu:7", "at add.cu:7"),
        ("Jane Doe/project/x.py failed", "<name>x.py failed"),
        ("no lock for JDoe on gpu-7 (gpu-7.lab.example)", "no lock for <name> on <name> (<name>)"),
        ("see https://wiki.corp/x, 10.0.0.12 or a@corp.example", "see <address> <address> or <address>"),
        ("forward/backward of aten::add.Tensor, 3/4 of 2.13.0", "forward/backward of aten::add.Tensor, 3/4 of 2.13.0"),
    ],
)
def test_a_text_tells_nothing_of_the_machine(text, public):
    assert privacy.anonymous(text) == public
