"""A test in headless Chromium, which fails if its page makes a request or has an error.

$SEAWAY names the command. With $SCREENSHOTS, the last view of each test is saved in that folder.
"""

import os
import shutil
import tempfile
import unittest
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

DATA = Path(__file__).parent / "data"


class PageTest(unittest.TestCase):
    browser: Browser

    @classmethod
    def setUpClass(cls) -> None:
        playwright = cls.enterClassContext(sync_playwright())
        cls.browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.page = self.browser.new_page(viewport={"width": 1400, "height": 850})
        self.requests: list[str] = []
        self.errors: list[str] = []
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("pageerror", lambda error: self.errors.append(error.message))
        # A request that the page's policy has stopped shows up here.
        self.page.on("console", lambda message: self.errors.append(message.text))

    def tearDown(self) -> None:
        if folder := os.environ.get("SCREENSHOTS"):
            self.page.screenshot(path=f"{folder}/{self.id().split('.')[-1]}.png")
        self.assertEqual(self.requests, [self.page.url])
        self.assertEqual(self.errors, [])
        self.page.close()

    def style(self, selector: str, name: str) -> str:
        script = "(element, name) => getComputedStyle(element)[name]"
        return str(self.page.locator(selector).first.evaluate(script, name))
