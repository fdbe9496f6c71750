"""A browser, and the built book. ``BOOK_HTML`` names a build other than ``_build/html``."""

import os
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from bookpress.printing import find_chromium

ROOT = Path(__file__).parents[2]
PAGES = [f"book/{file.stem}.html" for file in sorted((ROOT / "book").glob("[!_]*.md"))]
PAGES += ["genindex.html", "search.html"]
PATIENCE = int(os.environ.get("BOOK_PATIENCE_MS", 120_000))  # other tests may be using the cores

expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="session")
def html():
    folder = Path(os.environ.get("BOOK_HTML", ROOT / "_build" / "html"))
    assert (folder / "index.html").exists(), "build the book first, with make book"
    return folder


@pytest.fixture(scope="session")
def page_with(html):
    """Finds the smallest page that has a match for each pattern, so that no test names one."""
    files = sorted(html.glob("book/*.html"), key=lambda file: file.stat().st_size)
    texts = {f"book/{file.name}": file.read_text("utf-8") for file in files}

    def find(*patterns):
        return next(x for x, text in texts.items() if all(re.search(p, text) for p in patterns))

    return find


@pytest.fixture(scope="module", params=PAGES)
def each_page(request):
    return request.param


@pytest.fixture(scope="session")
def chromium():
    try:
        return find_chromium()
    except FileNotFoundError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))


@pytest.fixture(scope="module")
def browser(chromium):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def read(browser, html):
    """Opens a page. The test fails if the browser's console then shows an error."""
    errors, contexts = [], []

    def visit(name, width=1280, **options):
        options = {"reduced_motion": "reduce", **options}
        contexts.append(browser.new_context(viewport={"width": width, "height": 800}, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE)
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.goto(f"{html.as_uri()}/{name}", timeout=120_000)
        page.evaluate("async () => { await window.MathJax?.startup?.promise }")
        return page

    yield visit
    for context in contexts:
        context.close()
    assert errors == []
