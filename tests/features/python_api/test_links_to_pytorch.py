"""A link to PyTorch's documentation is one that its inventory gives, or else a search."""

import zlib

import lxml.html
import pytest
from msgspec.structs import replace

from torch_atlas.features.python_api.index import PUBLIC_NAMES
from torch_atlas.features.python_api.phrases import api_path
from torch_atlas.features.python_api.records import PublicNames

pytestmark = pytest.mark.slow

DOCS = "https://docs.pytorch.org/docs"
HEADER = b"# Sphinx inventory version 2\n# Project: a\n# Version: 1\n# The rest is compressed with zlib.\n"
ENTRIES = b"""torch.nn.functional.conv2d py:function 1 generated/torch.nn.functional.conv2d.html#$ -
torch.Tensor.T py:attribute 1 tensors.html#$ -
"""
LISTED = {
    "torch.nn.functional.conv2d": "generated/torch.nn.functional.conv2d.html#torch.nn.functional.conv2d",
    "torch.conv2d": "generated/torch.nn.functional.conv2d.html#torch.nn.functional.conv2d",
    "torch.Tensor.T": "tensors.html#torch.Tensor.T",
}
#: It has a docstring, and no page.
UNLISTED = "torch.nn.functional.channel_shuffle"


@pytest.mark.parametrize(
    ("builder", "version", "folder"), [("html", "2.13.0+cpu", "2.13"), ("xml", "2.17.0.dev20270101", "main")]
)
def test_only_a_name_in_the_inventory_gets_a_page_of_its_own(project, small, facts, builder, version, folder):
    names = {name: facts.get(PUBLIC_NAMES).names[name] for name in (*LISTED, UNLISTED)}
    project.use(replace(small, public_names=PublicNames(names), build=replace(small.build, version=version)))
    (project.source / "torch.inv").write_bytes(HEADER + zlib.compress(ENTRIES))
    project.settings["extensions"] += ["sphinx.ext.intersphinx"]
    project.settings["intersphinx_mapping"] = {"torch": (f"{DOCS}/{folder}/", "torch.inv")}
    site = project.build("-b", builder)
    for name, address in (LISTED | {UNLISTED: f"search.html?q={UNLISTED}"}).items():
        page = lxml.html.parse(site.folder / f"reference/{api_path(name)}.{builder}")
        links = [each for each in page.xpath("//@href | //@refuri") if each.startswith(DOCS)]
        assert links == [f"{DOCS}/{folder}/{address}"]
