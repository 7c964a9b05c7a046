import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from torch_atlas.document.urls import anchor, slug

NAMES = st.text(max_size=8) | st.text("aA-+._1", max_size=6) | st.text("ab", min_size=140, max_size=160)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("aten.add_", "aten.add_"),
        ("torch.nn.Conv2d+torch.nn.ReLU", "torch.nn.-conv2d--torch.nn.-re-l-u"),
        ("../x", "-46-.-47-x"),
        ("index", "-105-ndex"),
    ],
)
def test_slugs_are_urls_and_so_never_change(name, expected):
    assert slug(name) == expected


@given(st.sets(NAMES, max_size=30))
def test_names_get_distinct_safe_file_names(names):
    slugs = {slug(name) for name in names}
    assert len(slugs) == len(names)
    assert all(re.fullmatch(r"[a-z0-9_-][a-z0-9_.-]{0,149}", each) for each in slugs)


@given(NAMES)
def test_anchors_need_no_escaping(name):
    assert re.fullmatch(r"[\w.-]+", anchor("pattern", name), re.ASCII)
