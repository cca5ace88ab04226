"""Regexes and grammars: searches beside ripgrep, parses beside pest, and growth with the input."""

import json
import subprocess
import sys
from itertools import product
from pathlib import Path
from statistics import geometric_mean

from timing import Bench, Command, Row, peak_megabytes, require, run, table, with_means

EMOJI = "Searches, with emoji,"
HERE = Path(__file__).parent
ROUNDS = 10_000
PEER_TARGET = HERE.parents[1] / "target/pest"


def generate(bench: Bench, kind: str, size: int, script: str = "latin") -> Path:
    path = bench.scratch / f"{kind}-{size}-{script}.txt"
    command: Command = [sys.executable, HERE / "generate.py", kind, str(size), "--script", script]
    path.write_bytes(run(command).output)
    return path


def with_emoji(plain: Path) -> Path:
    """The same text with a cluster of two code points in every 200th line."""
    lines = plain.read_bytes().split(b"\n")
    lines[::200] = [line + " \u2764\ufe0f".encode() for line in lines[::200]]
    path = plain.with_stem("emoji")
    path.write_bytes(b"\n".join(lines))
    return path


def check(case: str, *counts: int) -> None:
    if len(set(counts)) != 1:
        sys.exit(f"{case}: the counts differ: {counts}")


def built(folder: str, name: str, *options: str) -> Path:
    build = ["cargo", "build", "--quiet", "--release", "--target-dir", str(PEER_TARGET), *options]
    subprocess.run(build, cwd=HERE / folder, check=True)
    return PEER_TARGET / "release" / name


def searches(bench: Bench) -> None:
    listed = json.loads((HERE / "searches.json").read_text())
    others = json.loads((HERE / "other-searches.json").read_text())
    groups = {"Searches": listed["searches"], "Other searches": others, EMOJI: listed["searches"]}
    if not any(bench.wants(case["name"]) for cases in groups.values() for case in cases):
        return
    require("rg")
    plain = generate(bench, "haystack", listed["size"])
    for title, cases in groups.items():
        haystack = with_emoji(plain) if title == EMOJI else plain
        rows: list[list[str | float]] = []
        ratios = []
        for case in (case for case in cases if bench.wants(case["name"])):
            ours: Command = [bench.seaway, "grep", "--count-matches", "--", case["raku"], haystack]
            engines = [["-P"]] if case.get("pcre_only") else [["-P"], []]
            peers = [["rg", *e, "--count-matches", "-e", case["pcre"], haystack] for e in engines]
            costs = bench.race(ours, *peers)
            counts = [int(cost.output) for cost in costs]
            check(case["name"], case.get("count", counts[0]), *counts)
            own, *theirs = (1000 * cost.seconds for cost in costs)
            ratios.append((own / theirs[0], own / min(theirs)))
            shown = [f"{time:.1f}" for time in (own, *theirs)]
            rows.append([case["name"], *[*shown, ""][:3], *ratios[-1]])
        if rows:
            rows.append(["geometric mean", "", "", "", *map(geometric_mean, zip(*ratios))])
            head = ["search", "ms", "`rg -P`", "`rg`", "ratio to `rg -P`", "to the faster"]
            table(f"{title} of {listed['size'] / 1e6:.0f} MB", head, rows)


def parses(bench: Bench, title: str, listing: str) -> None:
    cases = json.loads((HERE / listing).read_text())
    cases = [case for case in cases if bench.wants(case["name"])]
    if not cases:
        return
    pest = built("pest", "pest-peer", "--locked")
    rows: list[list[str | float]] = []
    growth: list[list[str | float]] = []
    ratios = []
    for case in cases:
        name, kind = case["name"], case.get("input", case["name"])
        text = generate(bench, kind, case["size"])
        parse: Command = [bench.seaway, "parse", HERE / f"{name}.raku", "--format"]
        ours: Command = [*parse, "none", text]
        peer: Command = [pest, name, text]
        matches = run([*parse, "tree", text]).output.count(b"\n")
        check(name, case.get("matches", matches), matches, int(run([*peer, "--count"]).output))

        larger: Command = [*parse, "none", generate(bench, kind, 10 * case["size"])]
        own, theirs, tenfold = (cost.seconds for cost in bench.race(ours, peer, larger))
        memory, their_memory = peak_megabytes(ours), peak_megabytes(peer)
        ratios.append((own / theirs, memory / their_memory))
        shown = [f"{figure:.0f}" for figure in (1000 * own, 1000 * theirs, memory, their_memory)]
        rows.append([name, *shown, *ratios[-1]])
        growth.append([name, tenfold / own, peak_megabytes(larger) / memory])
    rows.append(["geometric mean", "", "", "", "", *map(geometric_mean, zip(*ratios))])
    head = ["grammar", "ms", "pest, ms", "MB", "pest, MB", "time ratio", "memory ratio"]
    table(f"{title} of 8 MB to a whole tree", head, rows)
    table(f"{title} of ten times the input", ["grammar", "time ratio", "memory ratio"], growth)


def other_scripts(bench: Bench) -> None:
    """The grammars whose texts have free words."""
    rows: list[Row] = []
    for name, script in product(("json", "csv", "expr", "xml"), ("cyrillic", "chinese")):
        if bench.wants(f"script {name} {script}"):
            text = generate(bench, name, 8_000_000, script)
            parse: Command = [bench.seaway, "parse", HERE / f"{name}.raku", text, "--format=none"]
            peer: Command = [built("pest", "pest-peer", "--locked"), name, text]
            ours, theirs = (cost.seconds for cost in bench.race(parse, peer))
            rows.append([f"{name}, {script.title()}", ours, theirs, ours / theirs])
    if rows:
        head = ["text", "Seaway", "pest", "ratio"]
        table("Seconds to parse 8 MB in other scripts", head, with_means(rows, 1))


def ahead_of_time(bench: Bench) -> None:
    listings = (HERE / name for name in ("grammars.json", "other-grammars.json"))
    cases = [case for listing in listings for case in json.loads(listing.read_text())]
    cases = [case for case in cases if bench.wants(f"ahead {case['name']}")]
    if not cases:
        return
    programs = [built("ahead", "ahead"), built("pest", "pest-peer", "--locked")]
    rows: list[Row] = []
    for case in cases:
        text = generate(bench, case.get("input", case["name"]), 1000)
        costs = bench.race(*([program, case["name"], text, str(ROUNDS)] for program in programs))
        ours, theirs = (1e6 * cost.seconds / ROUNDS for cost in costs)
        rows.append([case["name"], str(text.stat().st_size), ours, theirs, ours / theirs])
    head = ["grammar", "bytes", "µs", "pest, µs", "ratio"]
    table("Parses of 1 KB, built ahead of time", head, with_means(rows, 1))
    ours, theirs = (program.stat().st_size / 1000 for program in programs)
    sizes: Row = ["all grammars", f"{ours:.0f}", f"{theirs:.0f}", ours / theirs]
    table("Stripped programs", ["program", "KB", "pest, KB", "ratio"], [sizes])


def measure(bench: Bench) -> None:
    searches(bench)
    parses(bench, "Parses", "grammars.json")
    parses(bench, "Other parses", "other-grammars.json")
    other_scripts(bench)
    ahead_of_time(bench)
