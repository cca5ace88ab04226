"""What every area's benchmarks share: running a command for its cost, and printing a table."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from statistics import geometric_mean

Command = Sequence[str | Path]
Row = list[str | float]


@dataclass(frozen=True)
class Cost:
    """One command's CPU time (user and system, children included) and what it printed."""

    seconds: float
    output: bytes


@dataclass(frozen=True)
class Bench:
    """The settings of one run of the benchmarks."""

    seaway: Path
    scratch: Path
    repeat: int
    only: str
    data: Path | None

    def wants(self, case: str) -> bool:
        return self.only in case

    def race(self, *commands: Command, repeat: int | None = None) -> list[Cost]:
        """Each command's best run. They take turns, so that a busy machine slows all alike."""
        rounds = [[run(command) for command in commands] for _ in range(repeat or self.repeat)]
        return [min(costs, key=lambda cost: cost.seconds) for costs in zip(*rounds)]

    def races(self, heats: Sequence[Sequence[Command]], repeat: int) -> list[list[Cost]]:
        """Several races as one, so that no busy spell of some seconds covers all runs of any."""
        costs = iter(self.race(*chain.from_iterable(heats), repeat=repeat))
        return [list(islice(costs, len(heat))) for heat in heats]


def run(command: Command) -> Cost:
    """Runs a command once, and ends the benchmarks if it fails."""
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            sys.exit(f"exit {process.returncode} from: {' '.join(map(str, command))}")
        output.seek(0)
        return Cost(usage.ru_utime + usage.ru_stime, output.read())


def peak_megabytes(command: Command) -> float:
    """A command's peak memory, from GNU time: a child of Python would inherit Python's peak."""
    require("time")
    with tempfile.NamedTemporaryFile("r") as report:
        run(["time", "--format=%M", f"--output={report.name}", *command])
        return int(report.read()) / 1024


def require(*programs: str) -> None:
    """Ends the benchmarks if a peer is not installed."""
    if missing := [program for program in programs if shutil.which(program) is None]:
        sys.exit(f"the benchmarks need {', '.join(missing)}; see docs/performance.md")


def seconds(name: str, checksum: bytes, costs: list[Cost]) -> list[float]:
    """The times of runs that must each have printed a checksum."""
    if any(cost.output != checksum for cost in costs):
        sys.exit(f"{name}: a wrong checksum among {[cost.output for cost in costs]}")
    return [cost.seconds for cost in costs]


def with_means(rows: list[Row], count: int) -> list[Row]:
    """Adds a row with the geometric mean of each of the last columns."""
    means = [geometric_mean(float(row[at]) for row in rows) for at in range(-count, 0)]
    return [*rows, ["geometric mean", *[""] * (len(rows[0]) - count - 1), *means]]


def table(title: str, head: Sequence[str], rows: Sequence[Sequence[str | float]]) -> None:
    """Prints a Markdown table, ready for the manual."""
    print(f"\n{title}\n")
    for row in [head, ["---"] * len(head), *rows]:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
