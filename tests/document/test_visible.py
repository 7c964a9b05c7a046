import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from torch_atlas.document.visible import visible


@given(st.text(st.characters(max_codepoint=0xFF) | st.sampled_from("\ud800\udfff\ufffe\uffff")))
def test_any_text_fits_in_xml_afterwards(text):
    element = etree.Element("p")
    element.text = visible(text)
    assert visible(element.text) == element.text


def test_only_what_cannot_be_seen_is_changed():
    assert visible("é\t🚀\\\r\n\x1b\x01\udcff\r") == "é\t🚀\\\r\n" + r"\x1b\x01\udcff\r"


@pytest.mark.slow
@pytest.mark.parametrize("builder", ["epub", "xml"])
def test_control_characters_in_an_op_set_leave_the_output_well_formed(project, builder):
    project.write("ops.json", json.dumps(["aten.sigmoid", "red\x1b[31m\x01x"]))
    project.settings["atlas_op_sets"] = {"mine": "ops.json"}
    project.page("shown", ".. atlas:coverage:: mine")
    project.run("-b", builder)
    if builder == "epub":
        book = zipfile.ZipFile(next(project.site.folder.glob("*.epub")))
        pages = [book.read(name) for name in book.namelist() if name.endswith(".xhtml")]
    else:
        pages = [path.read_bytes() for path in project.site.folder.rglob("*.xml")]
    texts = ["".join(etree.fromstring(page).itertext()) for page in pages]
    assert any(r"red\x1b[31m\x01x" in text for text in texts)
