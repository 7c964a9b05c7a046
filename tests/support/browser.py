import functools
import http.server
import threading
from contextlib import contextmanager

import pytest
from playwright.sync_api import Error, expect, sync_playwright

from get_test_tools import system_chromium
from support.commands import missing_tool

# It only bounds a wait, and the other worker may hold both cores.
expect.set_options(timeout=30_000)


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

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
            launched = playwright.chromium.launch(executable_path=system_chromium())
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


@pytest.fixture
def new_page(browser):
    """A page on which a console error, or a request to another host, fails the test."""
    faults, pages = [], []

    def make(**options):
        pages.append(page := browser.new_page(**options))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        local = ("file:", "data:", "blob:", "http://127.0.0.1")
        page.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
        return page

    yield make
    for page in pages:
        page.close()
    assert faults == []


@pytest.fixture
def page(new_page):
    return new_page()
