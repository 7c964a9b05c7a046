import getpass
import platform

import pytest

from torch_atlas.core import privacy
from torch_atlas.worker.messages import error_text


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
        ("Jane Doe/project/x.py failed", "<name>/x.py failed"),
        ("no lock for JDoe on gpu-7 (gpu-7.lab.example)", "no lock for <name> on <name> (<name>)"),
        ("see https://wiki.corp/x, 10.0.0.12 or a@corp.example", "see <address> <address> or <address>"),
        ("cannot build in /tmp/secret/npu.", "cannot build in <folder>."),
        ("in /home/bob, /home/bob.smith or /Users/Jane Doe", "in <folder>, <folder> or <folder>"),
        ("no /home/Al Smith/Secret Project/k.so", "no k.so"),
        (r"no C:\Users\Al Smith\npu\k.dll", "no k.dll"),
        ("cannot load /opt/a/k.so in /opt/a", "cannot load k.so in <folder>"),
        ("cannot load /opt/a/k.so for int8/int4, see /opt/b.txt", "cannot load k.so for int8/int4, see b.txt"),
        ("cannot open /dev/npu0", "cannot open npu0"),
        ("[fe80::1ff:fe23:4567:890a]:50051 is down", "[<address>]:50051 is down"),
        ("build7.corp.example.com and npu.lab.de:22", "<address> and <address>:22"),
        (
            "cuDNN 9.1.0.70 at add.gen.cu:7 in torch.nn.local_norm",
            "cuDNN 9.1.0.70 at add.gen.cu:7 in torch.nn.local_norm",
        ),
        ("forward/backward of aten::add.Tensor, 3/4 of 2.13.0", "forward/backward of aten::add.Tensor, 3/4 of 2.13.0"),
    ],
)
def test_a_text_tells_nothing_of_the_machine(text, public):
    assert privacy.anonymous(text) == public


def test_an_error_in_an_oddly_named_working_folder_keeps_its_words_and_loses_the_folder(tmp_path, monkeypatch):
    (folder := tmp_path / "J. Doe (work)" / "plan b, v1.2").mkdir(parents=True)
    monkeypatch.chdir(folder)
    monkeypatch.setattr(getpass, "getuser", lambda: "root")
    privacy._own_names.cache_clear()
    said = error_text(OSError(f"root cause: cannot load {folder}/k.so in {folder}"))
    assert privacy.anonymous(said) == "OSError: root cause: cannot load k.so in <folder>"


def test_an_error_is_worded_after_the_working_folder_is_gone(tmp_path, monkeypatch):
    (folder := tmp_path / "build").mkdir()
    monkeypatch.chdir(folder)
    folder.rmdir()
    assert error_text(OSError("cannot load /opt/sdk/k.so")) == "OSError: cannot load k.so"
