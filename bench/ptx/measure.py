"""The PTX tools: one large module beside `wc -w`, and the growth of linking with its inputs."""

import re
from pathlib import Path

from timing import Bench, Command, peak_megabytes, table

HEADER = """\
.version 8.0
.target sm_80
.address_size 64
.file 1 "solver_{number}.cu"
.global .align 4 .u32 status;
"""
STEPS = 24
MODULE_BYTES = 50_000_000
UNITS_IN_A_LINKED_MODULE = 4


def unit_template() -> str:
    text = (Path(__file__).parent / "kernel.ptx").read_text().split("\n", 2)[2]
    return re.sub(r"(?s)\t// begin step.*// end step\n", lambda step: step[0] * STEPS, text)


def write_module(path: Path, units: range) -> Path:
    template = unit_template()
    body = "".join(template.replace("NNNNN", f"{unit:05}") for unit in units)
    path.write_text(HEADER.format(number=units.start) + body)
    return path


def large_module(bench: Bench) -> None:
    kernels = MODULE_BYTES // len(unit_template()) + 1
    module = write_module(bench.scratch / "large.ptx", range(kernels))
    megabytes = module.stat().st_size / 2**20
    last = f"stencil_{kernels - 1:05}"
    kernel = f"_ZN6solver13{last}IfLi4EEEvPT_PKS1_i"
    out = ["-o", str(bench.scratch / "out.ptx")]
    cases = {
        "list": ["list"],
        "list, as JSON": ["list", "--format", "json"],
        "extract": ["extract", "--kernel", kernel, *out],
        "extract, by demangled name": ["extract", "--kernel", f"solver::{last}", *out],
        "symbols": ["symbols", "--kernel", kernel],
        "calls": ["calls"],
        "rename": ["rename", "status=state", *out],
        "fmt": ["fmt", *out],
    }
    rows: list[list[str | float]] = []
    for case, (verb, *options) in cases.items():
        if bench.wants(case):
            command: Command = [bench.seaway, "ptx", verb, module, *options]
            ours, peer = bench.race(command, ["wc", "-w", module])
            memory = peak_megabytes(command) / megabytes
            rows.append([case, ours.seconds, peer.seconds, ours.seconds / peer.seconds, memory])
    title = f"PTX: a module of {module.stat().st_size / 1e6:.0f} MB with {kernels} kernels"
    table(title, ["command", "seconds", "`wc -w`", "ratio", "memory / file"], rows)


def linking(bench: Bench) -> None:
    """Every module has a private `status` and a `.file 1`, so all but the first need edits."""
    step = UNITS_IN_A_LINKED_MODULE
    modules = [
        write_module(bench.scratch / f"part{number}.ptx", range(number * step, (number + 1) * step))
        for number in range(1000)
    ]
    link: Command = [bench.seaway, "ptx", "link", "-o", bench.scratch / "linked.ptx"]
    few, many = bench.race([*link, *modules[:100]], [*link, *modules])
    title = f"PTX: linking modules of {modules[0].stat().st_size / 1e3:.0f} kB"
    row = [few.seconds, many.seconds, many.seconds / few.seconds]
    table(title, ["100 modules, seconds", "1,000 modules, seconds", "ratio"], [row])


def measure(bench: Bench) -> None:
    large_module(bench)
    if bench.wants("link"):
        linking(bench)
