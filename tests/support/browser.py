"""A real browser. Opening a tab, or loading the search's index, costs as much as several pages, so tests share both."""

import functools
import http.server
import threading
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import Error, expect, sync_playwright

from get_test_tools import system_chromium
from support.commands import missing_tool

# It only bounds a wait, and the other worker may hold both cores.
expect.set_options(timeout=30_000)
LAPTOP, PHONE = {"width": 1280, "height": 720}, {"width": 390, "height": 720}
#: It returns when the page has stopped scrolling to its anchor.
STILL = """async () => {
  for (let top, frames = 0; frames < 6; top = scrollY) {
    await new Promise(requestAnimationFrame);
    frames = top === scrollY ? frames + 1 : 0;
  }
}"""
_WITHOUT_A_GPU = ["--disable-gpu", "--disable-software-rasterizer", "--disable-gpu-compositing"]
_LOCAL = ("file:", "data:", "blob:", "http://127.0.0.1")


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def end_headers(self):
        # The browser then keeps the styles and scripts parsed from one page to the next.
        self.send_header("Cache-Control", "max-age=3600")
        super().end_headers()

    def do_GET(self):
        if self.path == "/favicon.ico":
            self.send_response(204)
            self.end_headers()
        else:
            super().do_GET()


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        try:
            launched = playwright.chromium.launch(executable_path=system_chromium(), args=_WITHOUT_A_GPU)
        except Error:
            missing_tool("Chromium does not start")
        yield launched
        launched.close()


@pytest.fixture(scope="session")
def on_disk(full_site):
    return f"{full_site.folder.as_uri()}/"


@contextmanager
def serving(folder):
    handler = functools.partial(QuietHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="session")
def served(full_site):
    """Under a sub-path, as on Read the Docs."""
    with serving(full_site.folder.parent.parent) as address:
        yield f"{address}en/latest/"


@pytest.fixture(scope="session")
def _faults():
    return []


@pytest.fixture
def _without_faults(_faults):
    """Fail the test on a console error, or on a request to another host."""
    _faults.clear()
    yield
    assert _faults == []


def _watched(page, faults):
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(_LOCAL) or faults.append(request.url))
    return page


@pytest.fixture
def new_page(browser, _faults, _without_faults):
    """Open a tab of its own, for an option that a tab cannot change later."""
    with ExitStack() as stack:
        yield lambda **options: _watched(stack.enter_context(browser.new_page(**options)), _faults)


@pytest.fixture(scope="session")
def _tab(browser, _faults):
    return _watched(browser.new_page(viewport=LAPTOP), _faults)


@pytest.fixture
def page(_tab, _without_faults):
    """An empty tab of a laptop's size."""
    yield _tab
    _tab.unroute_all(behavior="ignoreErrors")
    _tab.evaluate("() => { try { sessionStorage.clear() } catch {} }")
    _tab.goto("about:blank")
    _tab.emulate_media(color_scheme="light")
    if _tab.viewport_size != LAPTOP:
        _tab.set_viewport_size(LAPTOP)


class Desk:
    """The front page with its index loaded. Other pages open in a frame of a laptop's size, which is never painted."""

    _NEW_FRAME = """() => {
      document.querySelector("iframe")?.remove();
      document.body.insertAdjacentHTML("beforeend", `<iframe name=opened style="position: fixed; inset: 0; border: 0;
        width: 100vw; max-width: none; height: 100vh; opacity: 0; pointer-events: none"></iframe>`);
    }"""

    def __init__(self, page, address):
        self.page, self.address, self.box = page, address, page.get_by_role("combobox")
        page.goto(f"{address}index.html")
        page.evaluate("document.head.append(Object.assign(document.createElement('base'), {target: 'opened'}))")
        self.box.focus()
        page.wait_for_selector(".atlas-lookup[data-ready]")

    def _new_frame(self):
        self.page.evaluate(self._NEW_FRAME)
        [frame] = [each for each in self.page.main_frame.child_frames if not each.is_detached()]
        return frame

    def open(self, path, width=LAPTOP["width"]):
        frame = self.page.frame("opened")
        # Going to the page that is open might only scroll it.
        if not frame or frame.is_detached() or urlsplit(frame.url).path == urlsplit(self.address + path).path:
            frame = self._new_frame()
        else:
            # The old page would be laid out again at the new width.
            frame.evaluate("document.documentElement.style.display = 'none'")
        self.resize(width)
        frame.goto(self.address + path)
        return frame

    def resize(self, width):
        self.page.evaluate("width => document.querySelector('iframe').style.width = `${width}px`", width)

    def search(self, text):
        """Type into the box, and return the rows of its list."""
        self.box.fill(text)
        return self.page.locator("[role=option]")

    def follow(self, *keys):
        """Press these keys in the box and then Enter, and return the frame with the page that opens."""
        self.page.locator("[role=option]").first.wait_for()
        with (frame := self._new_frame()).expect_navigation(url=f"{self.address}**"):
            for key in (*keys, "Enter"):
                self.page.keyboard.press(key)
        return frame

    def look_up(self, text, *keys):
        self.search(text)
        return self.follow(*keys)


@pytest.fixture(scope="session")
def _desk(browser, served, _faults):
    return Desk(_watched(browser.new_page(viewport=LAPTOP), _faults), served)


@pytest.fixture
def desk(_desk, _without_faults):
    yield _desk
    # A blinking caret would keep the browser at work.
    _desk.page.evaluate("document.activeElement.blur()")


def leaving(frame):
    """Wait for another page. Playwright also calls it a navigation when a page notes its place in the history."""
    here = urlsplit(frame.url).path
    return frame.expect_navigation(url=lambda url: urlsplit(url).path != here)


def text_in(frame, selector="[role=main]"):
    """Return the text that is not folded away, on one line."""
    return " ".join(frame.inner_text(selector).split())
