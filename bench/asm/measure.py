"""The assemblers, beside GNU as and llvm-mc: on compiler output, on macros, and on an empty file."""

import re
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path

from timing import Bench, Command, peak_megabytes, require, run, table

HERE = Path(__file__).parent
LINES = 500_000
STARTS = 200
AMDGPU = "amdgcn-amd-amdhsa"
# llvm-mc reads neither gcc's location views nor the subsection of its SPARC jump tables.
GCC_OPTIONS = ["-fno-pic", "-fno-jump-tables", "-gno-variable-location-views"]


@dataclass(frozen=True)
class Machine:
    """A target, the compiler that writes for it, and GNU as if that reads its syntax."""

    target: str
    cpu: str
    compiler: list[str]
    gnu: list[str] | None
    sample: Path = HERE / "sample.c"

    def commands(self, bench: Bench, source: Path) -> list[Command]:
        """Seaway, llvm-mc and perhaps GNU as."""
        files: list[str | Path] = [source, "-o", bench.scratch / "out.o"]
        ours: Command = [bench.seaway, "as", "--target", self.target, "--cpu", self.cpu, *files]
        llvm = ["llvm-mc-22", f"-triple={self.target}", f"-mcpu={self.cpu}", "-filetype=obj"]
        return [ours, *([*peer, *files] for peer in [llvm, self.gnu] if peer)]


MACHINES = [
    Machine("bpfel", "v4", ["clang-22", "--target=bpfel", "-mcpu=v3"], None),
    Machine(
        "sparcv9",
        "v9",
        ["sparc64-linux-gnu-gcc", "-mcpu=v9", *GCC_OPTIONS],
        ["sparc64-linux-gnu-as", "-64", "-Av9"],
    ),
    Machine(
        "s390x",
        "zEC12",
        ["s390x-linux-gnu-gcc", "-march=zEC12", *GCC_OPTIONS],
        ["s390x-linux-gnu-as", "-march=zEC12"],
    ),
    *(
        Machine(
            AMDGPU,
            gpu,
            ["clang-22", f"--target={AMDGPU}", f"-mcpu={gpu}", "-cl-std=CL2.0", "-nogpulib"],
            None,
            HERE / "../../crates/seaway/tests/asm/data/kernels.cl",
        )
        for gpu in ["gfx900", "gfx942", "gfx1100"]
    ),
]


def write_source(path: Path, machine: Machine, options: str) -> Path:
    """Copies of the compiled sample, each with its own names, that make up `LINES` lines."""
    command = [*machine.compiler, *options.split(), "-S", "-o", "-", str(machine.sample)]
    text = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    # llvm-mc refuses clang's `r1 = w2` and gcc's `.machinemode` and `.uaxword`.
    text = re.sub(r"(?m)^\tr(\d+ = w\d+)", r"\tw\1", text)
    text = re.sub(r"(?m)^\t\.machinemode.*\n", "", text).replace(".uaxword", ".xword")
    defined = {*re.findall(r"(?m)^(?!amdhsa\.)([\w.]+)(?::| =)", text)}
    defined |= {*re.findall(r"\.(?:comm|common|set)\s+([\w.]+)", text)}
    template = re.sub(r"[\w.]+", lambda name: name[0] + "\0" * (name[0] in defined), text)
    later = re.sub(r"(?m)^\t\.file\s.*\n", "", template)
    copies = [template, *[later] * (LINES // later.count("\n"))]
    path.write_text("".join(copy.replace("\0", f"_{n}") for n, copy in enumerate(copies)))
    return path


def compiler_output(bench: Bench) -> None:
    rows: list[list[str | float]] = []
    for machine in MACHINES:
        for options in ["-O0", "-O2", "-O2 -gdwarf-4"]:
            if not bench.wants(case := f"{machine.target} {machine.cpu} {options}"):
                continue
            source = write_source(bench.scratch / "large.s", machine, options)
            commands = machine.commands(bench, source)
            ours, *peers = (cost.seconds for cost in bench.race(*commands))
            memory = " / ".join(f"{peak_megabytes(command):.0f}" for command in commands)
            gnu = peers[1] if machine.gnu else ""
            rows.append([case, ours, peers[0], gnu, ours / min(peers), memory])
    head = ["input", "seconds", "llvm-mc", "GNU as", "ratio to the faster", "megabytes"]
    table(f"Assembling {LINES:,} lines of compiler output", head, rows)


def macros(bench: Bench) -> None:
    rows: list[list[str | float]] = []
    for machine in filter(lambda machine: machine.target == AMDGPU, MACHINES):
        for filters in [50, 500]:
            if not bench.wants(case := f"macros {machine.cpu} {filters}"):
                continue
            source = bench.scratch / "macros.s"
            source.write_text(f"FILTERS = {filters}\n" + (HERE / "kernel.s").read_text())
            ours, theirs = (cost.seconds for cost in bench.race(*machine.commands(bench, source)))
            rows.append([case, ours, theirs, ours / theirs])
    table("Assembling a kernel made of macros", ["input", "seconds", "llvm-mc", "ratio"], rows)


def gnu_peers() -> list[Machine]:
    return [machine for machine in MACHINES if machine.gnu]


def by_hand(bench: Bench) -> None:
    """Sources with few labels, where GNU as keeps next to nothing: written out, and as macros."""
    rows: list[list[str | float]] = []
    for machine in gnu_peers():
        source = write_source(bench.scratch / "large.s", machine, "-O2")
        names_nothing = r"(?m)^\t[a-z]\w*\t(?:%\w+|[-+\d,()\[\] ])+\n"
        lines = re.findall(names_nothing, source.read_text())
        macro = f".macro step n\n.if \\n & 1\n{''.join(lines[:10])}.endif\n{''.join(lines[10:15])}.endm\n"
        calls = "".join(f"step {n}\n" for n in range(LINES // 10))
        for kind, text in [
            ("instructions", "".join((lines * 9)[:LINES])),
            ("macros", macro + calls),
        ]:
            if bench.wants(case := f"{machine.target} {kind}"):
                source.write_text(text)
                ours, _, gnu = machine.commands(bench, source)
                mine, theirs = (cost.seconds for cost in bench.race(ours, gnu))
                memory = f"{peak_megabytes(ours):.1f} / {peak_megabytes(gnu):.1f}"
                rows.append([case, mine, theirs, mine / theirs, memory])
    table("Assembling without labels", ["input", "seconds", "GNU as", "ratio", "megabytes"], rows)


def listings(bench: Bench) -> None:
    rows: list[list[str | float]] = []
    for machine in MACHINES:
        if not bench.wants(case := f"dis {machine.target} {machine.cpu}"):
            continue
        source = write_source(bench.scratch / "large.s", machine, "-O2")
        run(machine.commands(bench, source)[0])
        peers = ["llvm-objdump-22", *(f"{tool[:-2]}objdump" for tool in (machine.gnu or [])[:1])]
        made = bench.scratch / "out.o"
        commands: list[Command] = [[bench.seaway, "dis", made]]
        for peer in peers:
            commands.append([peer, "-dr", made])
        ours, *theirs = (cost.seconds for cost in bench.race(*commands))
        rows.append([case, ours, theirs[0], theirs[1] if machine.gnu else "", ours / min(theirs)])
    table("Listing that output", ["input", "seconds", "llvm-objdump", "objdump", "ratio"], rows)


def start_up(bench: Bench) -> None:
    empty = bench.scratch / "empty.s"
    empty.touch()
    rows: list[list[str | float]] = []
    for machine in gnu_peers():
        ours, _, gnu = machine.commands(bench, empty)
        rounds = [(run(ours).seconds, run(gnu).seconds) for _ in range(STARTS)]
        our_time, their_time = (1000 * statistics.median(times) for times in zip(*rounds))
        rows.append([machine.target, our_time, their_time, our_time / their_time])
    table("Assembling an empty file", ["target", "milliseconds", "GNU as", "ratio"], rows)


def measure(bench: Bench) -> None:
    require("llvm-mc-22", *(machine.compiler[0] for machine in MACHINES))
    compiler_output(bench)
    macros(bench)
    by_hand(bench)
    listings(bench)
    if bench.wants("empty"):
        start_up(bench)
