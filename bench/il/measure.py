"""Real C programs as QBE's IL: their run and compile times, beside those of their C.

The folder `il` of `--data` lists them in `cases.json`. Each has its IL in `NAME.tar.xz`, and the
function `preprocess` of `sources.py` gives its C.
"""

import json
import runpy
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from timing import Bench, Command, Row, require, run, seconds, table, with_means

PEERS = ("gcc", "clang-22")


@dataclass(frozen=True)
class Contestant:
    """One compiler's commands for one program."""

    compiles: list[Command]
    objects: list[Path]
    executable: Path


def contestant(compiler: Command, sources: list[Path], folder: Path) -> Contestant:
    folder.mkdir()
    objects = [folder / f"{source.stem}.o" for source in sources]
    compiles: list[Command] = [[*compiler, it, "-o", to] for it, to in zip(sources, objects)]
    return Contestant(compiles, objects, folder / "program")


def contestants(bench: Bench, programs: Path, case: dict[str, Any]) -> list[Contestant]:
    """The peers, and then Seaway."""
    folder = bench.scratch / case["name"]
    with tarfile.open(programs / f"{case['name']}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    preprocess = runpy.run_path(str(programs / "sources.py"))["preprocess"]
    in_c = preprocess(case, programs, bench.scratch)
    peers = [contestant([peer, "-O2", "-w", "-c"], in_c, folder / peer) for peer in PEERS]
    ours: Command = [bench.seaway, "build", "--emit", "obj"]
    return [*peers, contestant(ours, sorted(folder.glob("*.ssa")), folder / "seaway")]


def compile_times(bench: Bench, field: list[Contestant]) -> list[float]:
    """The sum of each unit's best time. The peers take so long that once is steady enough."""
    *peers, ours = field
    times = [sum(run(command).seconds for command in peer.compiles) for peer in peers]
    return [*times, sum(cost.seconds for cost in bench.race(*ours.compiles))]


def run_times(bench: Bench, case: dict[str, Any], field: list[Contestant]) -> list[float]:
    for each in field:
        run(["cc", *each.objects, "-lm", "-o", each.executable])
    commands: list[Command] = [[each.executable, str(case["full"]["arg"])] for each in field]
    costs = bench.race(*commands)
    return seconds(case["name"], f"{case['full']['checksum']}\n".encode(), costs)


def measure(bench: Bench) -> None:
    if bench.data is None:
        print("il: left out, since it needs --data", file=sys.stderr)
        return
    require(*PEERS, "cc", "cpp", "cargo")
    programs = bench.data / "il"
    rows: dict[str, list[Row]] = {"run": [], "compile": []}
    for case in json.loads((programs / "cases.json").read_text()):
        wanted = [work for work in rows if bench.wants(f"{work} {case['name']}")]
        if not wanted:
            continue
        field = contestants(bench, programs, case)
        compiling = compile_times(bench, field)
        for work in wanted:
            *peers, ours = run_times(bench, case, field) if work == "run" else compiling
            rows[work].append([case["name"], *peers, ours, ours / min(peers)])
    for work, measured in rows.items():
        if measured:
            head = ["program", *PEERS, "Seaway", "ratio"]
            table(f"C programs: seconds to {work}", head, with_means(measured, 1))
