"""A project's own backends, tables and operators."""

import pytest

from support.facts import live_facts
from support.sites import Project, rewritten
from support.small import small_snapshot
from torch_atlas.core import project as projects
from torch_atlas.document.urls import slug

pytestmark = pytest.mark.slow

MARKUP = r'<script>alert(1)</script> **b** `x`_ [a](b) \input{x} $x$ "] -> {%'
NAME = "<i>../a*b_`c`$\\x'\"&"
BACKEND = """
import torch
from torch.ao.quantization.backend_config import BackendConfig, BackendPatternConfig, DTypeConfig
from dtypes import ACTIVATION

def config():
    dtypes = DTypeConfig(input_dtype=ACTIVATION, output_dtype=ACTIVATION)
    pattern = BackendPatternConfig(torch.nn.Hardswish).add_dtype_config(dtypes)
    return BackendConfig("mine").set_backend_pattern_config(pattern)

def as_dict():
    return config().to_dict()
"""
OPERATORS = f"""
import ctypes
import torch
from torch.ao.quantization.fx.pattern_utils import _register_fusion_pattern

@_register_fusion_pattern((torch.nn.Tanh, torch.nn.Linear))
class Handler:
    pass

def define(name, schema, kernel):
    torch.library.define(f"mine::{{name}}", schema)
    torch.library.impl(f"mine::{{name}}", "CompositeExplicitAutograd", kernel)
    return getattr(torch.ops.mine, name).default

def picky(x, mode):
    assert x.shape == (7,)
    return x.sigmoid()

def commented(x, mode):
    {MARKUP!r}
    return x.sigmoid()

def refuses(x):
    raise ValueError({MARKUP!r})

def forever(x):
    while True:
        pass

def unary(name):
    return define(name, "(Tensor x) -> Tensor", lambda x: x.clone())

PICKY, LOOP = define("picky", "(Tensor x, str mode) -> Tensor", picky), unary("loop")
TABLE = {{
    PICKY: commented,
    unary("crash"): lambda x: ctypes.string_at(0),
    unary("hang"): forever,
    unary("refuse"): refuses,
    unary("decline"): lambda x: NotImplemented,
    unary("wrong"): lambda x: x + 1,
    LOOP: lambda x: LOOP(x),
}}
torch._decomp.register_decomposition(LOOP)(TABLE[LOOP])
EXAMPLES = {{PICKY: [(torch.randn(7), {MARKUP!r})]}}
"""


@pytest.fixture(scope="module")
def unruly(tmp_path_factory):
    """A cut-down reference with a user's table that crashes, hangs, and holds markup."""
    folder = tmp_path_factory.mktemp("unruly")
    (folder / "unruly.py").write_text(OPERATORS)
    (folder / "ops.txt").write_text(f"sigmoid\n{MARKUP}")
    settings = projects.Project(("unruly",), "unruly:EXAMPLES", (str(folder),)).with_settings(
        tables={NAME: "unruly:TABLE"}, op_sets={NAME: str(folder / "ops.txt")}
    )
    project = Project(folder, small_snapshot(live_facts(settings)))
    return project, project.build()


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("ops/mine.crash", "the process was ended by SIGSEGV"),
        ("ops/mine.hang", "stopped after 4 seconds"),
        ("ops/mine.decline", "it returned NotImplemented"),
        ("ops/mine.wrong", "not compared on"),
        ("ops/mine.loop", "met again inside itself"),
        ("ops/mine.picky", "matches eager on 1 example"),
        ("ops/aten.sigmoid", "mine.picky.default"),
        ("registries/pattern-utils", "torch.nn.Linear → torch.nn.Tanh"),
    ],
)
def test_the_site_is_complete_and_says_what_happened(unruly, page, expected):
    assert expected in unruly[1].text(f"reference/{page}")


def test_markup_in_a_users_text_stays_text(unruly):
    project, site = unruly
    assert MARKUP in site.text("reference/ops/mine.refuse")
    assert site.text(f"reference/tables/{slug(NAME)}").startswith(f"The {NAME} table")
    assert [
        name
        for name, content in site.contents().items()
        if name.endswith(".html") and (b"<script>alert" in content or b"<i>../" in content)
    ] == []
    assert site.broken_links() == []
    project.write("index.rst", "Host\n====\n\n.. atlas:operator:: mine.refuse\n\n.. toctree::\n\n   reference/index\n")
    [tex] = project.build("-b", "latex", out="latex").folder.glob("*.tex")
    assert r"\textbackslash{}input\{x\}" in tex.read_text()
    assert r"\input{x}" not in tex.read_text()


def test_an_edit_to_an_imported_module_rebuilds_just_its_page(host):
    host.write("mine.py", BACKEND)
    host.write("dtypes.py", "import torch; ACTIVATION = torch.quint8")
    host.settings |= {
        "atlas_backends": {"mine": "mine:config", "dict": "mine:as_dict"},
        "atlas_engines": {"mine": "qnnpack"},
    }
    host.page("mine", ".. atlas:backend-config:: mine\n   :observed:\n\n.. atlas:backend-config:: dict")
    host.page("other", ".. atlas:backend-config:: x86")
    site = host.build()
    assert "Observed on the qnnpack engine" in site.text("mine")
    assert "input quint8, output quint8 ✓ quantized quantized.hardswish.default" in site.rows("mine", 0)[0][1]
    assert site.rows("mine", 1)[0][:2] == ["torch.nn.Hardswish", "input quint8, output quint8"]
    before = site.times()
    host.write("dtypes.py", "import torch; ACTIVATION = torch.qint32")
    assert rewritten(before, host.build().times()) - {"index.html", "genindex.html", "search.html"} == {"mine.html"}
    assert "input qint32" in site.text("mine")
    assert not list(host.source.rglob("__pycache__"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"atlas_backends": {"a": "mine.config"}}, "atlas_backends['a']: 'mine.config' is not an import string"),
        ({"atlas_backends": {"a": "mine:absent"}}, "atlas_backends['a']: mine has no attribute 'absent'"),
        ({"atlas_backends": {"a": "mine:NUMBER"}}, "atlas_backends['a']: mine:NUMBER is of type int"),
        ({"atlas_backends": {"a": 3}}, "atlas_backends['a'] is of type int"),
        ({"atlas_backends": {"x86": "mine:NUMBER"}}, "one of PyTorch's own"),
        ({"atlas_tables": {"a": "mine:NUMBER"}}, "atlas_tables['a']: mine:NUMBER is of type int"),
        ({"atlas_imports": ["broken"]}, "atlas_imports: importing broken raised ZeroDivisionError"),
        ({"atlas_op_sets": {"a": "bad.json"}}, "bad.json:2: it is not valid JSON"),
        ({"atlas_fresh": "always"}, "atlas_fresh is 'always'. Give True or False"),
        ({"atlas_snapshot": "bad.json"}, "bad.json is not a torch-atlas snapshot"),
    ],
    ids=str,
)
def test_a_mistake_gives_one_message_and_no_traceback(host, settings, message):
    host.write("mine.py", "NUMBER = 3")
    host.write("broken.py", "1 / 0")
    host.write("bad.json", "[\n,]")
    host.settings |= settings | {"atlas_pages": "reference"}
    [line] = host.run(status=2).stderr.strip().splitlines()
    assert message in line


def test_a_torch_without_the_quantization_stack_or_a_table_still_builds(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "import pkgutil\nresolve = pkgutil.resolve_name\n"
        "def gone(name):\n"
        "    if name.startswith(('torch.ao.quantization', 'torch._decomp.decompositions_for_jvp')):\n"
        "        raise ImportError(name)\n"
        "    return resolve(name)\n"
        "pkgutil.resolve_name = gone\n"
    )
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", str(tmp_path))
        facts = live_facts(cache=tmp_path / "cache", fresh=True)
        project = Project(tmp_path, small_snapshot(facts, operators=["aten.silu"], backends=["x86"]))
    site = project.build()
    for page in ("backends/x86", "tables/jvp", "registries/fusion"):
        assert "is not in this torch" in site.text(f"reference/{page}")
    assert "aten.sigmoid.default" in site.text("reference/ops/aten.silu")


@pytest.mark.parametrize("failure", ["1 / 0", "import ctypes; ctypes.string_at(0)"], ids=["raises", "crashes"])
def test_a_module_that_fails_is_tried_once_for_all_directives(host, failure):
    host.write("broken.py", f"with open({str(host.folder / 'tries')!r}, 'a') as log: log.write('x')\n{failure}")
    host.settings |= {"atlas_imports": ["broken"], "atlas_backends": {"mine": "broken:CONFIG"}}
    directives = ("operator:: aten.silu", "decompositions:: jit", "backend-config:: mine", "operator:: aten.sin")
    host.page("page", "\n\n".join(f".. atlas:{each}" for each in directives))
    assert host.run().stderr.count("atlas_imports: importing broken") == len(directives)
    assert (host.folder / "tries").read_text() == "x"
