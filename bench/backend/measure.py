"""The builder for other languages beside Cranelift, with one front end driving both."""

import subprocess
from pathlib import Path

from timing import Bench, Row, run, table, with_means

HERE = Path(__file__).parent
TARGET = HERE.parents[1] / "target/backend-race"


def measure(bench: Bench) -> None:
    build = ["cargo", "build", "--quiet", "--release", "--target-dir", str(TARGET)]
    subprocess.run(build, cwd=HERE, check=True)
    programs = [path for path in sorted(HERE.glob("programs/*.toy")) if bench.wants(path.stem)]
    output = run([TARGET / "release/backend-race", str(bench.repeat), *programs]).output
    *lines, small = output.decode().splitlines()
    rows: list[Row] = []
    for line in lines:
        path, *times = line.rsplit(maxsplit=4)
        compiling, their_compiling, running, their_running = map(float, times)
        ratios = [running / their_running, compiling / their_compiling]
        rows.append([Path(path).stem, running, f"{1e6 * compiling:.0f}", *ratios])
    if rows:
        head = ["program", "running, s", "compiling, µs", "running to Cranelift", "compiling"]
        table("The builder", head, with_means(rows, 2))
    own, theirs = map(float, small.split()[1:])
    row: Row = [f"{1e6 * own:.0f}", f"{1e6 * theirs:.0f}", own / theirs]
    table("Twenty operations, from builder to first call", ["µs", "Cranelift", "ratio"], [row])
