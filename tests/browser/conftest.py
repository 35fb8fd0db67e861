import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

SITE = Path(__file__).parents[2] / "_build" / "html"
LOCAL = ("file:", "data:", "blob:", "http://127.0.0.1:")


@pytest.fixture(scope="session")
def browser():
    program = (
        os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    )
    assert program, "install Chromium, or put its path in CHROMIUM"
    flags = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def visit(browser):
    """Open a page with outside requests blocked. One of those, or a script error, fails."""
    problems, contexts = [], []

    def guard(route):
        if route.request.url.startswith(LOCAL):
            route.continue_()
        else:
            problems.append(route.request.url)
            route.abort()

    def open_page(address, **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.route("**/*", guard)
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.goto(address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture(scope="session")
def site():
    assert SITE.is_dir(), "run `make book` first"
    return SITE


@pytest.fixture
def widget(visit, site):
    def find(chapter, name):
        (file,) = site.glob(f"notebooks/{chapter}_*.html")
        found = visit(file.as_uri()).locator(f"[data-widget={name}]").first
        found.scroll_into_view_if_needed()
        return found

    return find
