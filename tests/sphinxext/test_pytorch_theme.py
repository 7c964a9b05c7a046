"""The full reference inside PyTorch's own theme."""

import re

import pytest
from playwright.sync_api import expect

from support.commands import oldest_sphinx


@pytest.mark.slow
@pytest.mark.pinned
def test_cards_tables_and_the_lookup_work_in_it(project, browser):
    project.settings["html_theme"] = "pytorch_sphinx_theme2"
    # As PyTorch's own conf.py does.
    project.settings["extensions"].append("pytorch_sphinx_theme2")
    project.settings["templates_path"] = [f"{oldest_sphinx()['PYTHONPATH']}/pytorch_sphinx_theme2/templates"]
    project.preamble += (
        "\nimport pytorch_sphinx_theme2 as theme\nhtml_context = {'theme_variables': theme.get_theme_variables()}"
    )
    site = project.build(env=oldest_sphinx())
    assert [link for link in site.broken_links() if "/reference/" in link or "atlas" in link.rpartition("/")[2]] == []
    with browser.new_context(viewport={"width": 1280, "height": 720}, offline=True) as context:
        # The theme loads trackers and fonts from other hosts.
        context.route(re.compile("^http"), lambda route: route.abort())
        page = context.new_page()
        for path in ("dtypes", "matrix", "ops/aten.silu"):
            page.goto((site.folder / f"reference/{path}.html").as_uri())
            hidden = page.locator(".atlas-scroll").evaluate_all("all => all.map(e => e.scrollWidth - e.clientWidth)")
            assert set(hidden) == {0}, path
        expect(page.locator(".atlas-card")).to_be_in_viewport(ratio=1)
        page.locator(".atlas-lookup input").fill("unfold")
        expect(page.get_by_role("option").first).to_contain_text("aten.unfold")
