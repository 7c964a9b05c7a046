"""The whole site follows from its input alone. tests/sphinxext/test_exact.py holds the same of the HTML."""

import shutil
from zipfile import ZipFile

from support.commands import ROOT, sphinx

STOP_BEFORE_READING = """
def setup(app):
    app.connect("builder-inited", lambda app: os._exit(0), priority=900)
"""


def checksums(output):
    with ZipFile(output / ".doctrees/atlas-pages.zip") as archive:
        return {each.filename: each.CRC for each in archive.infolist()}


def test_another_hash_seed_and_folder_give_the_same_pages_indexes_and_files(full_site, tmp_path):
    source = shutil.copytree(ROOT / "docs", tmp_path / "docs", ignore=shutil.ignore_patterns("_build", "reference"))
    with (source / "conf.py").open("a") as conf:
        conf.write(STOP_BEFORE_READING)
    sphinx(source, tmp_path / "html", env={"PYTHONHASHSEED": "2"})
    first, second = checksums(full_site.folder), checksums(tmp_path / "html")
    assert len(first) > 4000
    assert [name for name in first | second if first.get(name) != second.get(name)] == []
