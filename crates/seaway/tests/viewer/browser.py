"""Clicks through the pages of `seaway build --emit html`."""

import math
import os
import shutil
import subprocess
import unittest
from pathlib import Path
from typing import Literal

from harness import DATA, PageTest
from playwright.sync_api import Locator, expect

PRIMES = Path(__file__).parents[4] / "examples/simple/primes.smp"


class Viewer(PageTest):
    def open(self, source: Path, function: str | None) -> None:
        """Shows a function of a library, or else the page of an executable as it begins."""
        command = [os.environ["SEAWAY"], "build", str(source), "--emit", "html"]
        command += ["--lib"] if function else []
        subprocess.run([*command, "--target", "x86_64"], cwd=self.folder, check=True)
        self.assertEqual(list(self.folder.glob("*.h")), [])
        self.page.goto((self.folder / f"{source.stem}.html").as_uri())
        if function:
            self.page.get_by_label("Function").select_option(label=function)

    def line(self, number: int) -> Locator:
        return self.page.locator(f"#source [data-line='{number}']")

    def lit(self, pane: str) -> Locator:
        return self.page.locator(f"#{pane} .lit:not(.edge)")

    def test_a_line_leads_to_its_function_nodes_and_instructions(self) -> None:
        self.open(DATA / "scale.smp", "call.scale")
        self.line(8).click()
        expect(self.page.locator("#function :checked")).to_have_text("call.mix")
        expect(self.lit("graph")).to_contain_text(["mul"])
        expect(self.lit("code")).to_contain_text(["imulq"])
        expect(self.lit("graph")).to_have_count(1)
        self.page.keyboard.press("Escape")
        expect(self.page.locator(".lit")).to_have_count(0)

    def test_a_node_lights_its_line_edges_and_instructions(self) -> None:
        self.open(DATA / "scale.smp", "call.mix")
        self.page.locator(".node", has_text="xor").click()
        expect(self.lit("source")).to_have_attribute("data-line", "9")
        expect(self.lit("code")).to_contain_text("12345")
        expect(self.page.locator(".edge.lit")).to_have_count(2)
        expect(self.page.locator("#details")).to_contain_text("12345 : i64")

    def test_an_instruction_lights_its_node_and_line(self) -> None:
        self.open(DATA / "scale.smp", "call.mix")
        self.page.locator("#code div", has_text="imulq").click()
        expect(self.lit("graph").filter(has_text="mul")).to_have_count(1)
        expect(self.lit("source")).to_have_attribute("data-line", "8")

    def test_a_folded_node_lights_the_instructions_that_hold_it(self) -> None:
        self.open(DATA / "scale.smp", "mix (no code)")
        self.page.locator("#code div", has_text="call.mix").click()
        self.page.locator(".node", has_text="offset=8").click()
        expect(self.lit("code")).to_contain_text("8(%r")

    def test_the_sliders_step_through_passes_and_rewrites(self) -> None:
        self.open(DATA / "scale.smp", "scale (no code)")
        self.page.locator("#pass").press("Home")
        expect(self.page.locator("#pass-name")).to_contain_text("build")
        expect(self.page.locator(".node.added")).to_have_count(0)
        self.page.locator("#rewrite").press("ArrowRight")
        expect(self.page.locator("#rewrite-name")).to_contain_text("1/")
        self.page.locator("#changes div", has_text="x * 2^n = x << n").click()
        expect(self.page.locator("#rewrite-name")).to_contain_text("x * 2^n = x << n")
        expect(self.lit("graph")).to_contain_text("shl")
        expect(self.lit("source")).to_have_attribute("data-line", "4")

    def go_to_pass_with(self, text: str) -> Locator:
        self.page.locator("#pass").press("Home")
        finding = self.page.locator("#changes .finding", has_text=text)
        for _ in range(int(self.page.locator("#pass").get_attribute("max") or 0)):
            if not finding.count():
                self.page.locator("#pass").press("ArrowRight")
        return finding

    def test_a_pass_first_says_what_it_did(self) -> None:
        self.open(DATA / "scale.smp", "scale (no code)")
        expect(self.go_to_pass_with("check")).to_contain_text("Line 4: check removed: `i < a#`")
        expect(self.page.locator("#changes > div").first).to_contain_text("ranges decide")
        self.page.get_by_label("Function").select_option(label="call.scale")
        self.go_to_pass_with("vectorized").click()
        expect(self.page.locator(".finding")).to_have_text(["Line 3: loop vectorized, 2 lanes"])
        expect(self.lit("source")).to_have_attribute("data-line", "3")

    def test_a_removed_check_lights_no_instruction(self) -> None:
        lines = [
            "val f = { int[] a -> for (int i = 0; i < a#; i++) {",
            "a[0] = 1;",
            "a[i] = 2; }};",
        ]
        (self.folder / "two.smp").write_text("\n".join(lines))
        self.open(self.folder / "two.smp", "f (no code)")
        self.go_to_pass_with("`i < a#`")
        self.page.locator("#changes .removed", has_text="check").last.click()
        expect(self.lit("graph")).to_contain_text("check")
        expect(self.lit("source")).to_have_attribute("data-line", "3")
        expect(self.lit("code")).to_have_count(0)

    def test_each_line_of_the_sieve_has_its_instructions(self) -> None:
        self.open(PRIMES, None)
        self.line(15).click()
        expect(self.page.locator("#function :checked")).not_to_contain_text("no code")
        self.line(13).click()
        expect(self.lit("code").filter(has_text="movb").first).to_be_visible()
        self.line(7).click()
        expect(self.lit("code").first).to_contain_text("xorl")
        self.page.keyboard.press("ArrowDown")
        expect(self.page.locator("#source .picked")).to_have_attribute("data-line", "8")
        self.page.keyboard.press("Tab")
        expect(self.page.locator("#changes")).to_be_focused()

    def test_zoom_keeps_the_point_and_a_slow_drag_is_no_click(self) -> None:
        self.open(DATA / "scale.smp", "call.mix")
        node = self.page.locator(".node", has_text="xor").locator("rect")

        def middle() -> tuple[float, float]:
            box = node.bounding_box()
            assert box
            return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

        x, y = middle()
        self.page.mouse.move(x, y)
        for turn in [-300, 600]:
            wheel = {"ctrlKey": True, "deltaY": turn, "clientX": x, "clientY": y}
            self.page.locator("#graph").dispatch_event("wheel", wheel)
            self.assertLess(math.dist(middle(), (x, y)), 3)
        self.page.mouse.down()
        self.page.mouse.move(x + 40, y, steps=40)
        self.page.mouse.up()
        self.assertLess(math.dist(middle(), (x + 40, y)), 4)
        expect(self.page.locator(".picked")).to_have_count(0)

    def test_a_narrow_window_and_both_schemes_can_be_read(self) -> None:
        self.page.set_viewport_size({"width": 700, "height": 800})
        self.open(PRIMES, None)
        self.line(13).click()
        self.assert_usable(["#source", "#changes", "#graph", "#code"])

    def test_edges_differ_and_loops_are_framed_in_both_schemes(self) -> None:
        self.open(DATA / "scale.smp", "scale (no code)")
        self.page.locator("#pass").press("Home")
        schemes: list[Literal["light", "dark"]] = ["light", "dark"]
        colours = set()
        for scheme in schemes:
            self.page.emulate_media(color_scheme=scheme)
            for kind in ["control", "memory", "data"]:
                colours.add(self.style(f".edge.{kind}", "stroke"))
        self.assertEqual(len(colours), 6)

        frame = self.page.locator(".loop rect").bounding_box()
        assert frame
        for text, is_inside in [("store", True), ("return", False), ("start", False)]:
            box = self.page.locator(".node", has_text=text).bounding_box()
            assert box
            self.assertEqual(0 < box["y"] - frame["y"] < frame["height"], is_inside, text)

    def test_source_stays_text(self) -> None:
        source = self.folder / "<b>&amp;.smp"
        shutil.copy(DATA / "scale.smp", source)
        self.open(source, "call.mix")
        self.assertEqual(self.line(1).text_content(), source.read_text().splitlines()[0])
        self.assertEqual(self.page.title(), f"{source} · Seaway")
        expect(self.page.locator("img, b")).to_have_count(0)

    def test_a_grammar(self) -> None:
        self.open(DATA / "list.raku", "item")
        self.line(2).click()
        expect(self.lit("graph").filter(has_text=" 62").first).to_contain_text("%")
        self.lit("code").filter(has_text="$62").first.click()
        expect(self.lit("source")).to_have_attribute("data-line", "2")

    def test_a_function_of_thousands_of_nodes(self) -> None:
        steps = [f"if (a[x & {n}] > y) a[{n}] = x; else x = x * y + {n};" for n in range(1, 200)]
        lines = ["val big = { int[] a, int x, int y ->", *steps, "return x ^ 12345; };"]
        (self.folder / "big.smp").write_text("\n".join(lines))
        self.open(self.folder / "big.smp", "big")
        self.assertGreater(self.page.locator(".node").count(), 2000)
        self.line(len(lines)).click()
        expect(self.lit("graph").filter(has_text="xor").first).to_be_in_viewport()
        expect(self.lit("code").filter(has_text="12345").first).to_be_in_viewport()
        self.page.get_by_role("button", name="Fit").click()
        expect(self.page.locator(".node[data-node='0']")).to_be_in_viewport()


if __name__ == "__main__":
    unittest.main()
