"""Debian's Chromium, headless and with no network."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

# No name resolves, so not even the browser's own services reach out.
_ARGUMENTS = ["--host-resolver-rules=MAP * ~NOTFOUND"]


@contextmanager
def chromium():
    program = shutil.which("chromium")
    assert program, "chromium is missing; run tests/lab/install.sh"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_ARGUMENTS)
        yield browser
        browser.close()


def visit(browser, path, width=1280, height=900, **options):
    """The page, with `troubles`: its errors, its dialogs, and whatever else it asked for."""
    page = browser.new_page(viewport={"width": width, "height": height}, offline=True, **options)
    page.set_default_timeout(120_000)
    page.troubles = troubles = []
    page.on("pageerror", lambda error: troubles.append(error.message))
    page.on("console", lambda message: troubles.append(message.text))
    page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url == path.as_uri() or troubles.append(request.url))
    page.goto(path.as_uri())
    return page
