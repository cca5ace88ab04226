"""Regexes in one process, beside the crates `regex` and `pcre2`, on rebar's cases and on others."""

import json
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from timing import Bench, run, table

HERE = Path(__file__).parent
ROOT = HERE.parents[1]


def race(bench: Bench, title: str, cases: list[dict[str, Any]]) -> None:
    listing = bench.scratch / "cases.json"
    listing.write_text(json.dumps([case for case in cases if bench.wants(case["name"])]))
    rows: list[list[str | float]] = []
    ratios = []
    for line in run([ROOT / "target/release/regex-race", listing]).output.splitlines():
        case = json.loads(line)
        if case["answers"][0] is None or len(set(case["answers"]) - {None}) != 1:
            sys.exit(f"{case['name']}: the answers differ: {case['answers']}")
        own, *peers = case["search"]
        compiling, their_compiling = case["compile"]
        searching = own / min(filter(None, peers))
        ratios.append((searching, compiling / their_compiling if their_compiling else None))
        shown = [f"{1e6 * time:.2f}" if time else "" for time in case["search"]]
        rows.append(
            [case["name"], *shown, searching, f"{1e6 * compiling:.0f}", ratios[-1][1] or ""]
        )
    if rows:
        means = [geometric_mean(filter(None, column)) for column in zip(*ratios)]
        rows.append(["geometric mean", "", "", "", means[0], "", means[1]])
        head = ["case", "µs", "`regex`", "PCRE2", "to the faster", "compiling, µs", "to `regex`"]
        table(title, head, rows)


def measure(bench: Bench) -> None:
    if bench.data is None or not (bench.data / "cases.json").exists():
        print("rebar: skipped, since --data names no folder with rebar's cases.json")
        return
    subprocess.run(["cargo", "build", "-q", "--release", "-p", "regex-race"], cwd=ROOT, check=True)
    cases = json.loads((bench.data / "cases.json").read_text())
    haystacks = {case["name"]: str(bench.data / case["haystack"]) for case in cases}
    race(bench, "rebar", [case | {"haystack": haystacks[case["name"]]} for case in cases])
    others = json.loads((HERE / "other-cases.json").read_text())
    race(bench, "Other patterns", [case | {"haystack": haystacks[case["like"]]} for case in others])
