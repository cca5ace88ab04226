"""A test in headless Chromium, which fails if its page makes a request or has an error.

$SEAWAY names the command. With $SCREENSHOTS, the last view of each test is saved in that folder.
"""

import os
import shutil
import tempfile
import unittest
from pathlib import Path

from playwright.sync_api import Browser, expect, sync_playwright

DATA = Path(__file__).parent / "data"

# The text whose contrast with what is behind it is below WCAG's 4.5.
FAINT_TEXT = """() => {
    const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    const luminance = (colours) => {
        colours.forEach((colour) => ((canvas.fillStyle = colour), canvas.fillRect(0, 0, 1, 1)));
        const linear = (part) => ((part / 255 + 0.055) / 1.055) ** 2.4;
        const [red, green, blue] = [...canvas.getImageData(0, 0, 1, 1).data].map(linear);
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
    };
    const behind = (it) => it ? [...behind(it.parentElement), getComputedStyle(it).backgroundColor] : [];
    const isFaint = (it) => {
        const box = it.closest(".node")?.querySelector("rect");
        const ground = luminance([...behind(it), ...(box ? [getComputedStyle(box).fill] : [])]);
        const ink = luminance([getComputedStyle(it)[it instanceof SVGElement ? "fill" : "color"]]);
        return Math.max(ink / ground, ground / ink) < 4.5;
    };
    const hasText = (it) => [...it.childNodes].some((node) => node.data?.trim());
    const shown = [...document.querySelectorAll("body *")].filter((it) => it.checkVisibility());
    return shown.filter(hasText).filter(isFaint).map((it) => it.textContent);
}"""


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

    def assert_usable(self, panes: list[str]) -> None:
        """Each pane has room, nothing lies outside the window, and all text can be read."""
        for pane in panes:
            expect(self.page.locator(pane)).to_be_in_viewport(ratio=0.99)
            box = self.page.locator(pane).bounding_box()
            self.assertTrue(box and box["width"] > 300 and box["height"] > 150, pane)
        self.assertTrue(self.page.evaluate("document.body.scrollWidth <= innerWidth"))
        self.assertEqual(self.page.evaluate(FAINT_TEXT), [])
        self.page.emulate_media(color_scheme="dark")
        self.assertEqual(self.page.evaluate(FAINT_TEXT), [])

    def style(self, selector: str, name: str) -> str:
        script = "(element, name) => getComputedStyle(element)[name]"
        return str(self.page.locator(selector).first.evaluate(script, name))
