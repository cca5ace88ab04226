#!/usr/bin/env python3
"""Fills fuzz/corpus from the tests' files, and from the conformance suites if they are there.

The argument is a `seaway` command, which makes the ELF files.
"""

import gzip
import hashlib
import json
import random
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent.parent.resolve()
SUITES = ROOT.parent / "shared/conformance"
CASES_A_FILE = 200
MAX_BYTES = 4096

Seeds = Iterator[tuple[str, str | bytes]]


def of_repository() -> Seeds:
    def files(ending: str) -> Iterator[Path]:
        for folder in ["crates", "examples", "bench"]:
            yield from (ROOT / folder).rglob(f"*.{ending}")

    for path in files("smp"):
        yield from (("simple", case) for case in re.split("// case .*", path.read_text()))
    for path in [*files("raku"), *files("rakumod")]:
        yield "grammar", "a=[1, 2]\n" + path.read_text()
        yield from (("pattern", f"a=1\n{body}") for body in re.findall("{(.*)}", path.read_text()))
    yield from (("il", path.read_text()) for path in files("ssa"))
    for path in files("s"):
        yield from of_assembly([path.stem], path.read_text())
    for ending in ["ir", "ptx"]:
        yield from ((ending, path.read_text()) for path in files(ending))


def of_assembly(target: list[str], source: str) -> Seeds:
    yield "assembly", f"{' '.join(target)}\n{source}"
    options = [f"--{name}={value}" for name, value in zip(["target", "cpu"], target, strict=False)]
    command = [sys.argv[1], "as", "-o", "-", *options]
    yield "elf", subprocess.run(command, input=source.encode(), capture_output=True).stdout


def of_case(area: str, case: dict[str, Any]) -> Seeds:
    target = [case[key] for key in ["target", "cpu"] if case.get(key)]
    if area == "grammar":
        text = case.get("text", "").replace("\n", " ")[:12]
        kind, key = ("pattern", "pattern") if "pattern" in case else ("grammar", "source")
        yield "perl" if case.get("perl") else kind, f"{text}\n{case.get(key, '')}"
    elif "hex" in case:
        line = " ".join(target) + "\n"
        yield "assembly", line + case.get("asm", "")
        yield "decoders", line.encode() + bytes.fromhex(case["hex"])
    elif area in ("asm", "gnu"):
        yield from of_assembly(target, case.get("source", ""))
    else:
        yield area, case.get("source", "")


def of_suites() -> Seeds:
    for path in sorted(SUITES.glob("*/*.jsonl*")):
        data = path.read_bytes()
        lines = (gzip.decompress(data) if path.suffix == ".gz" else data).splitlines()
        for line in random.Random(0).sample(lines, min(len(lines), CASES_A_FILE)):
            yield from of_case(path.parent.name, json.loads(line))


def main() -> None:
    for target, seed in [*of_repository(), *of_suites()]:
        data = seed.encode() if isinstance(seed, str) else seed
        if 0 < len(data) <= MAX_BYTES:
            folder = ROOT / "fuzz/corpus" / target
            folder.mkdir(parents=True, exist_ok=True)
            (folder / hashlib.sha1(data).hexdigest()).write_bytes(data)


if __name__ == "__main__":
    main()
