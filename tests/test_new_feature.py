"""The test of the shape: a feature is a new folder, and its place in the list."""

import json

import pytest

from support.commands import atlas, package_copy

pytestmark = pytest.mark.slow

FILES = {
    "__init__.py": "",
    "records.py": """
from torch_atlas.core.record import Record
class Widths(Record, frozen=True):
    bits: dict[str, int] = {}
""",
    "extract.py": """
import torch
from .records import Widths
def extract(request):
    dtypes = {"half": "half", "double": "double", **request.project.own("dtype_names")}
    return Widths({name: getattr(torch, each).itemsize * 8 for name, each in dtypes.items()})
""",
    "feature.py": """
from torch_atlas.core.directive import Directive
from torch_atlas.core.feature import Command, Feature, ObjectType
from torch_atlas.core.part import Part
from torch_atlas.core.project import Setting
from torch_atlas.document.elements import Page, Ref, Target, paragraph
from torch_atlas.features.operators.slots import OVERLOAD_FIELDS
from torch_atlas.terminal.output import show_json
from torch_atlas.terminal.reader import reading
from .records import Widths

def settings(project, name):
    return project.narrowed(dtype_names=project.own("dtype_names"))

WIDTHS = Part("widths", Widths, "torch_atlas.features.widths.extract:extract", settings=settings)

def said(catalog, name):
    return (paragraph(f"{name} has {catalog.facts.get(WIDTHS).bits[name]} bits"),)

def pages(catalog):
    for name in catalog.facts.get(WIDTHS).bits:
        yield Page(f"widths/{name}", name, said(catalog, name), target=Target("width", name))

def run(options, features):
    with reading(options, features) as reader:
        show_json(reader.facts().get(WIDTHS))
    return 0

FEATURE = Feature(
    parts=(WIDTHS,),
    settings=(Setting("dtype_names", "--dtype-name", form='{"name": "dtype"}', reserved=("half", "double")),),
    pages=(pages,),
    additions=(OVERLOAD_FIELDS.filled_by(lambda catalog, overload: [("Narrowest", Ref("width", "half"))]),),
    directives=(Directive("width", lambda catalog, call: said(catalog, *call.arguments), arguments=1),),
    object_types=(ObjectType("width", "width"),),
    lookup=lambda catalog: {"width half": "a short float"},
    commands=(Command("widths", "list them", lambda parser: None, run),),
)
""",
}


def test_a_new_folder_brings_a_part_a_setting_pages_a_section_a_directive_a_role_and_a_command(project, tmp_path):
    package, env = package_copy(tmp_path)
    (package / "features/widths").mkdir()
    for name, code in FILES.items():
        (package / "features/widths" / name).write_text(code)
    listing = (package / "feature_list.py").read_text()
    added = "from torch_atlas.features.widths import feature as widths\nFEATURES = (widths.FEATURE,"
    (package / "feature_list.py").write_text(listing.replace("FEATURES = (", added))

    widths = json.loads(atlas("widths", env=env).stdout)
    assert widths == {"bits": {"half": 16, "double": 64}}
    snapshot = project.source / "snapshot.json"
    assert json.loads(atlas("widths", "--snapshot", snapshot, env=env).stdout) == {}
    snapshot.write_text(json.dumps(json.loads(snapshot.read_text()) | {"widths": widths}))
    project.page("page", ":atlas:width:`half`\n\n.. atlas:width:: double")
    site = project.build("-n", env=env)
    assert "half has 16 bits" in site.text("reference/widths/half")
    assert "double has 64 bits" in site.text("page")
    assert site.inventory()["width", "half"] in site.page("page").xpath("//@href")
    assert "../widths/half.html" in site.page("reference/ops/aten.silu").xpath("//dd/a/@href")
    assert b"a short float" in site.contents()["_atlas/lookup-index.js"]

    project.settings |= {"atlas_snapshot": None, "atlas_pages": None, "atlas_dtype_names": {"byte": "uint8"}}
    project.write("index.rst", ".. atlas:width:: byte")
    project.page("page", "")
    assert "byte has 8 bits" in project.build(env=env).text("index")
    project.settings["atlas_dtype_names"] = {"half": "uint8"}
    assert "atlas_dtype_names: 'half' is the name of one of PyTorch's own" in project.run(env=env, status=2).stderr
    refusal = atlas("snapshot", "-o", tmp_path / "new.json", "--dtype-name", "half=uint8", env=env, status=2)
    assert "'half=uint8' needs a name of its own" in refusal.stderr
