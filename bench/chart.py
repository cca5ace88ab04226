#!/usr/bin/env python3
"""Draws docs/performance/chart.svg from the tables on the pages beside it."""

from html import escape
from math import log10
from pathlib import Path
from statistics import geometric_mean

PAGES = Path(__file__).resolve().parent.parent / "docs/performance"
# What a row is called; the page and the heading of its table; and the column of its ratios.
ROWS = [
    ("C programs / gcc or clang", "il.md", "## Running", "ratio"),
    ("compiling them", "il.md", "## Compiling", "ratio"),
    ("Simple's code / gcc or clang", "simple.md", "## The twelve programs", "ratio"),
    ("ten further programs", "simple.md", "## Ten further programs", "ratio"),
    ("compiling Simple", "simple.md", "## Compiling", "ratio"),
    ("the builder's code / Cranelift", "backend.md", "## Nine", "running to Cranelift"),
    ("parsing / pest", "grammar.md", "## Parsing", "time ratio"),
    ("searching / regex or PCRE2", "rebar.md", "# Speed", "to the faster"),
    ("grep / ripgrep", "grammar.md", "## Counting", "to the faster"),
    ("assembling / GNU as or llvm-mc", "asm.md", "## 500,000", "ratio to the faster"),
]
TICKS = (0.01, 0.03, 0.1, 0.3, 1, 3)
LEFT, DECADE, ROW = 230, 200, 34


def ratios(page: str, heading: str, column: str) -> dict[str, float]:
    """Each case of the first table under a heading."""
    blocks = (PAGES / page).read_text().split(heading, 1)[1].split("\n\n")
    lines = next(block for block in blocks if block.startswith("|")).splitlines()
    head, _, *rows = ([cell.strip(" *") for cell in line.split("|")[1:-1]] for line in lines)
    return {row[0]: float(row[head.index(column)]) for row in rows if "mean" not in row[0]}


def x(ratio: float) -> int:
    return round(LEFT + DECADE * log10(ratio / TICKS[0]))


def main() -> None:
    bottom = ROW * (len(ROWS) + 1)
    parts = ['<rect width="100%" height="100%" fill="white"/>']
    for tick in TICKS:
        colour = "#333" if tick == 1 else "#ddd"
        parts.append(f'<path d="M{x(tick)} 12V{bottom - 12}" stroke="{colour}"/>')
        parts.append(f'<text x="{x(tick)}" y="{bottom + 4}" text-anchor="middle">{tick}</text>')
    for number, (label, *source) in enumerate(ROWS, 1):
        cases, y = ratios(*source), ROW * number
        parts.append(f'<text x="10" y="{y + 4}">{escape(label)}</text>')
        for name, ratio in cases.items():
            dot = f'cx="{x(ratio)}" cy="{y}" r="5" fill="#1f66d0" opacity=".4"'
            parts.append(f"<circle {dot}><title>{escape(name)}: {ratio}</title></circle>")
        mean = x(geometric_mean(cases.values()))
        parts.append(f'<path d="M{mean} {y - 11}v22" stroke="#c23b22" stroke-width="3"/>')
    size = f'width="{x(TICKS[-1]) + 20}" height="{bottom + 16}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} style="font: 13px sans-serif">'
    (PAGES / "chart.svg").write_text("\n".join([opening, *parts, "</svg>\n"]))


if __name__ == "__main__":
    main()
