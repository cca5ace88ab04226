"""Clicks through the pages of `seaway parse --format html`."""

import os
import subprocess
import unittest
from pathlib import Path

from harness import PageTest
from playwright.sync_api import Locator, expect

SETTINGS = Path(__file__).parents[4] / "examples/grammar/settings.raku"
TEXT = '# 🚢 first\r\ntitle = "déjà 🚢 vu"\r\nsize = [80, [24, -1], ""]\r\n'

# The middle of the first character of some text in the pane.
FIND = """(pane, wanted) => {
    const nodes = document.createTreeWalker(pane, NodeFilter.SHOW_TEXT);
    while (nodes.nextNode() && !nodes.currentNode.data.includes(wanted));
    const [range, at] = [new Range(), nodes.currentNode.data.indexOf(wanted)];
    range.setStart(nodes.currentNode, at);
    range.setEnd(nodes.currentNode, at + 1);
    return range.getBoundingClientRect().toJSON();
}"""


class ParsePage(PageTest):
    def open(self, text: str, grammar: str | None = None, status: int = 0) -> None:
        source, page = self.folder / "<b>.raku", self.folder / "page.html"
        source.write_text(grammar or SETTINGS.read_text())
        command = [os.environ["SEAWAY"], "parse", source.name, "--format", "html"]
        result = subprocess.run(
            command, input=text.encode(), cwd=self.folder, capture_output=True, check=False
        )
        self.assertEqual(result.returncode, status, result.stderr)
        page.write_bytes(result.stdout)
        self.page.goto(page.as_uri())
        expect(self.page.locator(".line").first).to_be_attached()

    def click_text(self, wanted: str, share: float = 0.5) -> None:
        box = self.page.locator("#text").evaluate(FIND, wanted)
        self.page.mouse.click(box["x"] + share * box["width"], box["y"] + box["height"] / 2)

    def row(self, text: str) -> Locator:
        return self.page.locator(".row", has_text=text).last

    def counts(self, rule: str) -> list[str]:
        name = self.page.get_by_role("cell", name=rule, exact=True)
        return self.page.locator("#counts tr", has=name).locator("td").all_inner_texts()[1:]

    def test_text_leads_to_its_match_and_rule(self) -> None:
        self.open("\ufeff" + TEXT)
        for share in [0.2, 0.8]:
            self.click_text("4, -1", share)
            expect(self.page.locator(".row.picked")).to_have_text("value:sym<number>24")
            self.page.keyboard.press("Escape")
            expect(self.page.locator(".picked, mark")).to_have_count(0)
        self.click_text(", -1", 0.2)
        expect(self.page.locator("mark.lit")).to_have_text("[24, -1]")
        expect(self.page.locator("tr.picked")).to_contain_text("value:sym<list>")
        expect(self.page.locator("figure.picked figcaption")).to_contain_text("<b>.raku:9")
        expect(self.page.locator("figure.picked")).to_be_in_viewport()

    def test_a_match_lights_its_text_in_the_dark(self) -> None:
        self.open(TEXT)
        self.row("déjà").click()
        expect(self.page.locator("mark.lit")).to_have_text("déjà 🚢 vu")
        expect(self.page.locator("#range")).to_have_text("2:10 to 2:19")
        self.page.keyboard.press("ArrowUp")
        expect(self.page.locator("mark.lit")).to_have_text("title")
        self.row("value:sym<string>").click()
        expect(self.page.locator("mark.lit:empty")).to_be_visible()
        light = self.style(".row.picked", "backgroundColor")
        self.page.emulate_media(color_scheme="dark")
        self.assertNotEqual(self.style(".row.picked", "backgroundColor"), light)

    def test_a_folded_match_opens_when_its_text_is_picked(self) -> None:
        self.open(TEXT)
        self.row("size = ").locator(".fold").click()
        expect(self.page.locator(".row")).to_have_count(5)
        self.click_text("-1")
        expect(self.page.locator(".row.picked")).to_contain_text("-1")

    def test_a_call_in_a_diagram_leads_to_its_rule_and_matches(self) -> None:
        self.open(TEXT)
        expect(self.page.locator("figure svg")).to_have_count(7)
        self.page.locator(".nonterminal", has_text="value:sym<number>").click()
        expect(self.page.locator("figure.picked .terminal")).to_have_text(["'-'", r"\d"])
        expect(self.page.locator(".row.lit")).to_contain_text(["80", "24", "-1"])

    def test_a_failure_shows_its_place_and_the_rules(self) -> None:
        self.open("a = 1\nsize = [80, oops]\n", status=1)
        expect(self.page.locator("#status")).to_have_text("fails at 2:13")
        expect(self.page.locator("mark.stop")).to_have_text("o")
        expect(self.page.locator("#expected li")).to_have_text(["'\"'", "'-'", "'['", "a digit"])
        inside = ["TOP", "setting", "value", "value:sym<list>"]
        expect(self.page.locator("#inside li")).to_have_text(inside)
        tried = ["value", "value:sym<number>", "value:sym<string>", "value:sym<list>"]
        expect(self.page.locator("#tried li")).to_have_text(tried)
        self.page.locator("#inside button").last.click()
        expect(self.page.locator("mark.lit")).to_have_text("[80, ")

    def test_a_rule_leads_to_its_matches_in_turn(self) -> None:
        self.open(TEXT)
        rule = self.page.locator("#counts").get_by_role("button", name="value:sym<number>")
        for wanted in ["80", "24", "-1", "80"]:
            rule.press("Enter")
            expect(self.page.locator("mark.lit")).to_have_text(wanted)
        self.page.get_by_label("Previous match").click()
        expect(self.page.locator("#step")).to_have_text("value:sym<number>: match 3 of 3")

    def test_a_symbol_and_an_alias_light_the_rule_around_them(self) -> None:
        grammar = """grammar G {
            rule TOP { <pair> }
            rule pair { <key=.ident> '=' <value> }
            proto token value {*}
            token value:sym<true> { <sym> }
        }"""
        self.open("flag = true", grammar)
        for text, rule in [("true", "value:sym<true>"), ("flag", "pair")]:
            self.click_text(text)
            expect(self.page.locator("figure.picked b")).to_have_text(rule)

    def test_the_keys_do_what_they_do_elsewhere(self) -> None:
        self.open(TEXT)
        self.click_text("title")
        self.page.keyboard.press("ArrowDown")
        expect(self.page.locator("mark.lit")).to_contain_text("déjà")
        self.page.keyboard.press("Tab")
        expect(self.page.locator("#tree")).to_be_focused()
        self.page.evaluate("""() => {
            window.seen = [];
            addEventListener("keydown", (it) => it.defaultPrevented && seen.push(it.key));
            addEventListener("copy", () => seen.push(String(getSelection())));
            getSelection().selectAllChildren(document.querySelector("#status"));
        }""")
        for key in ["Control+c", "Control+f", "Shift+ArrowDown"]:
            self.page.keyboard.press(key)
        self.assertEqual(self.page.evaluate("seen"), [self.page.locator("#status").inner_text()])

    def test_a_failure_can_be_found_again_and_its_unwinding_is_no_work(self) -> None:
        self.open("a = 1\n" * 300 + "size = [80, [1, 2, oops]]\n", status=1)
        self.assertEqual(self.counts("TOP")[2:], ["0", "0"])
        self.assertEqual(self.counts("value:sym<list>")[2:], ["0", "0"])
        self.page.locator("#inside button").first.click()
        self.page.locator("#text").evaluate("text => text.scrollTop = 0")
        expect(self.page.locator("mark.stop")).not_to_be_in_viewport()
        self.page.get_by_role("button", name="Show the place").click()
        expect(self.page.locator("mark.stop")).to_be_in_viewport()

    def test_a_narrow_window_and_both_schemes_can_be_read(self) -> None:
        self.page.set_viewport_size({"width": 700, "height": 800})
        self.open(TEXT)
        self.page.locator("#counts").get_by_role("button", name="value:sym<number>").click()
        self.assert_usable(["#text", "#tree", "#work", "#diagrams"])
        self.assertTrue(self.page.evaluate("work.scrollWidth <= work.clientWidth"))

    def test_a_failure_at_the_end_has_a_place(self) -> None:
        self.open("a = [\n", status=1)
        expect(self.page.locator("[data-line='2'] mark.stop")).to_be_visible()

    def test_the_table_finds_the_rule_that_backtracks(self) -> None:
        grammar = r"""grammar G {
            token TOP  { <item>+ % ' ' }
            token item { <word> '!' || <word> '?' || <word> }
            token word { <[a..z]>+ }
        }"""
        self.open("abc! de? fghi", grammar)
        self.assertEqual(self.counts("word"), ["6", "6", "0", "0"])
        self.assertEqual(self.counts("item"), ["3", "3", "3", "10"])
        expect(self.page.locator("#counts tr").first).to_contain_text("word")
        self.page.get_by_role("button", name="backtracks").click()
        expect(self.page.locator("#counts tr").first).to_contain_text("item")

    def test_text_stays_text(self) -> None:
        hostile = "</script><img src=x onerror=alert(1)><!--&amp;"
        self.open(hostile, f"grammar G {{ token TOP {{ '{hostile}' <[<i>]>? }} }}")
        expect(self.page.locator("#text")).to_have_text(hostile)
        expect(self.page.locator(".terminal")).to_have_text([f"'{hostile}'", "<[<i>]>"])
        expect(self.page.locator("img, i, figcaption span b")).to_have_count(0)

    def test_a_long_text_and_a_long_line(self) -> None:
        self.open("a = [1, 2]\n" * 30_000 + f"b = [{'3, ' * 30_000}456]")
        self.page.locator("#tree").evaluate("tree => tree.scrollTop = tree.scrollHeight")
        self.row("456").click()
        expect(self.page.locator("mark.lit")).to_have_text("456")
        expect(self.page.locator("mark.lit")).to_be_in_viewport()
        expect(self.page.locator("#range")).to_have_text("30001:90006 to 30001:90009")
        self.assertLess(self.page.locator("*").count(), 2000)


if __name__ == "__main__":
    unittest.main()
