"""Provides Chromium through Playwright, and fails a test on any browser console error."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.helpers.waiting import WAIT_TIMEOUT_SECONDS


class Browser:
    def __init__(self, chromium):
        self.chromium, self.complaints = chromium, []

    def page(self, url, **options):
        page = self.chromium.new_context(base_url=url, **options).new_page()
        page.set_default_timeout(WAIT_TIMEOUT_SECONDS * 1000 / 3)
        page.on("pageerror", lambda error: self.complaints.append(str(error)))
        page.on("console", self._listen)
        return page

    def sign_in(self, stack, who, **options):
        return self.sign_in_at(stack.url, stack.accounts[who], **options)

    def sign_in_at(self, url, account, **options):
        page = self.page(url, **options)
        page.goto("/")
        page.get_by_label("Email").fill(account["email"])
        page.get_by_label("Password").fill(account["password"])
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_role("button", name="Sign in")).to_have_count(0)
        return page

    def close_pages(self):
        """Closes all pages. Call it before the server stops, or their polls fail."""
        for context in self.chromium.contexts:
            context.close()

    def _listen(self, message):
        # Refusals are answered with a 4xx on purpose; anything else, a CSP report too, is a fault.
        if message.type == "error" and "status of 4" not in message.text:
            self.complaints.append(message.text)


@contextmanager
def launched_chromium(required):
    with sync_playwright() as playwright:
        path = (
            os.environ.get("CHANDLERY_CHROMIUM")
            # The same engine, without a browser's own windows to draw for every context.
            or shutil.which("chromium-headless-shell")
            or shutil.which("chromium")
            or playwright.chromium.executable_path
        )
        if not Path(path).exists():
            (pytest.fail if required else pytest.skip)("No Chromium. scripts/test installs it.")
        chromium = playwright.chromium.launch(executable_path=path)
        yield chromium
        chromium.close()


# Per test: Playwright's event loop would make Django refuse its database in later ones.
@pytest.fixture
def browser(request):
    expect.set_options(timeout=WAIT_TIMEOUT_SECONDS * 1000)
    with launched_chromium(request.config.getoption("--require-browser")) as chromium:
        watched = Browser(chromium)
        yield watched
    assert watched.complaints == []
