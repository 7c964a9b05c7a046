from pathlib import Path

import torch_atlas
from torch_atlas.document.elements import Folded, paragraph, text
from torch_atlas.document.html import HtmlRenderer

FOLDS = Path(torch_atlas.__file__).parent / "sphinxext/static/folds.js"


def test_a_link_opens_every_fold_around_its_target_and_no_other(page, tmp_path):
    inner = Folded(text("inner"), (paragraph("Found."),), ids=("target",))
    blocks = Folded(text("outer"), (Folded(text("middle"), (inner,)),)), Folded(text("other"), (paragraph("No."),))
    body = HtmlRenderer(None).blocks(blocks)
    html = f'<!doctype html><script defer src="{FOLDS.as_uri()}"></script><div class="atlas">{body}</div>'
    (tmp_path / "page.html").write_text(html)
    page.goto((tmp_path / "page.html").as_uri())
    # Chromium opens folds by itself when it follows a link, and not every browser does. This goes round it.
    page.evaluate("history.replaceState(null, '', '#target'); dispatchEvent(new Event('hashchange'))")
    assert page.locator("details[open] > summary").all_text_contents() == ["outer", "middle", "inner"]
