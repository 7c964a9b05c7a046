"""The slowest keystroke in the lookup, and in the filter of the largest table."""

from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from get_test_tools import system_chromium

# From the input event to the end of the layout that it causes.
_TYPE = """async ([selector, values]) => {
  const input = document.querySelector(selector);
  let slowest = 0;
  for (const value of values) {
    await new Promise((resume) => setTimeout(resume, 120));
    const start = performance.now();
    input.value = value;
    input.dispatchEvent(new Event("input"));
    document.body.getBoundingClientRect();
    slowest = Math.max(slowest, performance.now() - start);
  }
  return slowest;
}"""


def _slowest(page: Page, selector: str, *words: str) -> float:
    """Each word is typed and then deleted, letter by letter."""
    values = [word[:length] for word in words for length in (*range(1, len(word)), *range(len(word), -1, -1))]
    return float(page.evaluate(_TYPE, [selector, values]))


def keystroke_milliseconds(largest_page: Path) -> tuple[float, float]:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=system_chromium()).new_page()
        page.goto(largest_page.as_uri())
        page.focus(".atlas-lookup input")
        page.wait_for_function("window.atlasIndex")
        lookup = _slowest(page, ".atlas-lookup input", "aten::add.Tensor", "conv2d relu")
        return lookup, _slowest(page, ".atlas-controls input", "aten.add", "norm")
