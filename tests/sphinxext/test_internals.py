"""Each of these fails when Sphinx moves something that sphinxext/internals.py leans on."""

import json
import zlib

import pytest

from support.commands import oldest_sphinx

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("old", [False, True], ids=["newest", "7.2.6"])]

ASK = """
import errno, json, pathlib, pickle
from unittest import mock
from torch_atlas.sphinxext import internals

def no_room(*arguments, **options):
    raise OSError(errno.ENOSPC, "No space left on device")

def setup(app):
    seen = {"written": []}
    watch = internals.FullDiskWatch()
    mock.patch("sphinx.builders.html.StandaloneHTMLBuilder.create_pygments_style_file", no_room).start()
    app.connect("html-page-context", lambda app, name, template, context, tree: seen["written"].extend(
        [[name, internals.document_being_written(app.builder), callable(context["toctree"])]] if tree else []
    ))

    def finished(app, error):
        env = app.env
        seen.update(
            disk_was_full=watch.stop(),
            children=internals.toctree_children(env),
            in_toctree=[name for name in sorted(env.found_docs) if internals.is_in_a_toctree(env, name)],
            urls=[internals.inventory_url(env, "py:class", name) for name in ("a.B", "a.C")],
            suffix=internals.output_suffix(app.builder),
            settings=internals.html_settings_digest(app.builder),
            pickles_domains=b"AtlasDomain" in pickle.dumps(env),
            title_before=b"Unlisted title" in pickle.dumps(env),
        )
        internals.drop_from_forked_reader(env, "unlisted")
        seen["title_after"] = b"Unlisted title" in pickle.dumps(env)
        pathlib.Path(app.outdir, "seen.json").write_text(json.dumps(seen))

    app.connect("build-finished", finished)
"""


def test_each_private_name_still_means_what_we_take_it_for(host, old):
    header = b"# Sphinx inventory version 2\n# Project: a\n# Version: 1\n# The rest is compressed with zlib.\n"
    (host.source / "a.inv").write_bytes(header + zlib.compress(b"a.B py:class 1 b.html#$ -\n"))
    host.settings["extensions"] += ["sphinx.ext.intersphinx"]
    host.settings["intersphinx_mapping"] = {"a": ("https://example.org/", "a.inv")}
    host.preamble += ASK
    host.write("index.rst", "Host\n====\n\n.. toctree::\n\n   listed\n")
    host.write("listed.rst", "Listed\n======\n")
    host.write("unlisted.rst", ":orphan:\n\nUnlisted title\n==============\n")
    host.run(env=oldest_sphinx() if old else None)
    seen = json.loads((host.folder / "html/seen.json").read_text())
    assert f"config: {seen.pop('settings')}\n" in (host.folder / "html/.buildinfo").read_text()
    assert seen == {
        "written": [[name, name, True] for name in ("index", "listed", "unlisted")],
        "disk_was_full": True,
        "children": {"index": ["listed"]},
        "in_toctree": ["index", "listed"],
        "urls": ["https://example.org/b.html#a.B", None],
        "suffix": ".html",
        "pickles_domains": False,
        "title_before": True,
        "title_after": False,
    }


def test_an_empty_build_info_stops_no_build(host, old):
    env = oldest_sphinx() if old else None
    (host.folder / "html").mkdir()
    (host.folder / "html/.buildinfo").touch()
    assert host.build(env=env).text("index").startswith("Host")
    if not old:
        # When Sphinx copes by itself, our guard can go.
        (host.folder / "html/.buildinfo").write_text("")
        host.settings["extensions"] = []
        assert "IndexError" in host.run(env=env, status=2).stderr
