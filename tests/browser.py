"""Fixtures for tests that drive Chromium."""

import os
import threading
from contextlib import closing
from pathlib import Path

import pytest

from tests.chromium import HOW_TO_GET_ONE, find_chromium, launch
from tests.factories import PASSWORD

PATIENCE = 120_000  # Milliseconds. Jobs run within the request that starts them, and the machine may be busy.


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright, pytest.MonkeyPatch.context() as patch:
        # Playwright's event loop makes Django think that the test is asynchronous.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        if find_chromium(playwright) is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(HOW_TO_GET_ONE)
        with launch(playwright) as browser:
            yield browser


class Gate:
    """Stands before the live server's application, to know which requests are running and to turn later ones away."""

    def __init__(self, application):
        self.application, self.is_open = application, True
        self._running, self._change = 0, threading.Condition()

    def __call__(self, environ, start_response):
        with self._change:
            admitted = self.is_open
            self._running += admitted
        if not admitted:
            start_response("503 Service Unavailable", [])
            return
        try:
            with closing(self.application(environ, start_response)) as response:
                yield from response
        finally:
            with self._change:
                self._running -= 1
                self._change.notify_all()

    def close(self):
        with self._change:
            self.is_open = False
            assert self._change.wait_for(lambda: not self._running, PATIENCE / 1000), "a request never ended"


@pytest.fixture(autouse=True)
def _open_gate(request):
    """The live server outlasts a test. Its requests must not, or they meet emptied tables and a removed home folder."""
    if "live_server" not in request.fixturenames:
        return None
    server = request.getfixturevalue("live_server").thread.httpd
    if not isinstance(server.get_app(), Gate):
        server.set_app(Gate(server.get_app()))
    server.get_app().is_open = True
    return server.get_app()


@pytest.fixture
def new_page(request, chromium, _open_gate):
    """Opens a page with cookies of its own. A script error or a breach of the content policy fails the test."""
    if _open_gate:
        request.getfixturevalue("site")  # So that it is taken down after this.
    contexts, faults = [], []

    def open_page():
        contexts.append(chromium.new_context(viewport={"width": 1366, "height": 860}))
        contexts[-1].set_default_timeout(PATIENCE)
        contexts[-1].add_init_script(path=Path(__file__).with_name("page_state.js"))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        return page

    yield open_page
    for context in contexts:
        context.close()
    if _open_gate:
        _open_gate.close()
    assert not faults


def settle(page):
    """Wait until the page has loaded and htmx is at rest. Keys, the mouse and plain reads wait for neither."""
    page.locator("html[data-idle]:not(:has(.htmx-request, .htmx-swapping, .htmx-settling))").wait_for(state="attached")


def sign_in(page, address, username, password=PASSWORD):
    page.goto(f"{address}/sign-in/")
    page.get_by_label("User name").fill(username)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("button", name="Sign out").wait_for()


def assert_accessible(page):
    from axe_playwright_python.sync_playwright import Axe

    settle(page)
    violations = Axe().run(page).response["violations"]
    serious = [(v["id"], v["nodes"][0]["html"]) for v in violations if v["impact"] in ("serious", "critical")]
    assert not serious, f"{page.url}: {serious}"
