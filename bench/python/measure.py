"""The Python package beside `re`, Lark, Keystone and Capstone, in an environment of its own."""

import os
import subprocess
import sys
from pathlib import Path

from timing import Bench

HERE = Path(__file__).parent
PEERS = ["lark==1.3.1", "keystone-engine==0.9.2", "capstone==5.0.9", "setuptools==80.9.0"]


def measure(bench: Bench) -> None:
    subprocess.run([sys.executable, "-m", "venv", bench.scratch], check=True)
    python = bench.scratch / "bin/python"
    install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([python, *install, *PEERS, HERE.parents[1]], check=True)
    options = [f"--repeat={bench.repeat}", f"--only={bench.only}"]
    options += [f"--data={bench.data}"] if bench.data else []
    environment = os.environ | {"PYTHONPATH": str(HERE.parent)}
    subprocess.run([python, HERE / "race.py", *options], check=True, env=environment)
