#!/usr/bin/env python3
"""Times Seaway beside its peers, in one run, and prints the ratios.

    bench/run.py [AREA...] [--only NAME] [--repeat N] [--data FOLDER]

An area is a folder here with a `measure.py`. docs/performance.md gives the method.
"""

import argparse
import importlib
import subprocess
import tempfile
from pathlib import Path

from timing import Bench

HERE = Path(__file__).resolve().parent


def main() -> None:
    areas = sorted(path.parent.name for path in HERE.glob("*/measure.py"))
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("areas", nargs="*", metavar="AREA", help=f"of {', '.join(areas)}")
    parser.add_argument("--only", default="", help="run the cases whose name holds this text")
    parser.add_argument("--repeat", type=int, default=5, help="keep the best of this many runs")
    parser.add_argument("--seaway", type=Path, help="time this binary, not a release build")
    parser.add_argument("--data", type=Path, help="a folder with inputs that are not kept here")
    options = parser.parse_args()
    if unknown := set(options.areas) - set(areas):
        parser.error(f"no such area: {', '.join(sorted(unknown))}")

    seaway = options.seaway
    if seaway is None:
        subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=HERE.parent, check=True)
        seaway = HERE.parent / "target/release/seaway"
    for area in options.areas or areas:
        with tempfile.TemporaryDirectory() as scratch:
            data = options.data and options.data.resolve()
            bench = Bench(seaway.resolve(), Path(scratch), options.repeat, options.only, data)
            importlib.import_module(f"{area}.measure").measure(bench)


if __name__ == "__main__":
    main()
