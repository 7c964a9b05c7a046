"""Make the README's picture from the built site. Run `make html` and `make test` first."""

from pathlib import Path

from playwright.sync_api import sync_playwright

from get_test_tools import system_chromium

DOCS = Path(__file__).resolve().parent.parent / "docs"

if __name__ == "__main__":
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=system_chromium())
        page = browser.new_page(viewport={"width": 1060, "height": 1440}, color_scheme="light")
        page.goto((DOCS / "_build/html/reference/ops/aten.silu.html").as_uri())
        page.screenshot(path=DOCS / "operator-page.png")
