"""Simple: its code beside the C compilers' on each CPU, and its compile time beside theirs."""

import json
import sys
from pathlib import Path

from timing import Bench, Command, Row, peak_megabytes, require, run, seconds, table, with_means

HERE = Path(__file__).resolve().parent
PROGRAMS = HERE / "programs"
PEERS = ("gcc", "clang-22")
C_FLAGS = ("-O2", "-fwrapv", "-ffp-contract=off", "-w")
# Seaway's name for each CPU, and that of its cross compiler and its emulator.
FOREIGN = {"aarch64": "aarch64", "riscv64": "riscv64", "s390x": "s390x", "sparcv9": "sparc64"}


def cases(group: str) -> list[tuple[str, str, bytes]]:
    """The programs of a group, each with its argument and its checksum."""
    listed = json.loads((PROGRAMS / "cases.json").read_text())
    return [
        (case["name"], str(case["full"]["arg"]), f"{case['full']['checksum']}\n".encode())
        for case in listed
        if case.get("group", "main") == group
    ]


def contestants(bench: Bench, name: str, arg: str) -> list[Command]:
    """Builds a program, and gives the commands that run it: the peers', then Seaway's two."""
    source, built = PROGRAMS / f"{name}.smp", bench.scratch / name
    run([bench.seaway, "build", source, "-o", built])
    for peer in PEERS:
        run([peer, *C_FLAGS, source.with_suffix(".c"), "-lm", "-o", f"{built}-{peer}"])
    peers: list[Command] = [[f"{built}-{peer}", arg] for peer in PEERS]
    return [*peers, [built, arg], [bench.seaway, "run", source, arg]]


def run_time(bench: Bench, group: str) -> None:
    wanted = [case for case in cases(group) if bench.wants(f"run {group} {case[0]}")]
    heats = [contestants(bench, name, arg) for name, arg, _ in wanted]
    rows: list[Row] = []
    for (name, _, checksum), costs in zip(wanted, bench.races(heats, 2 * bench.repeat)):
        *peers, ours, in_memory = seconds(name, checksum, costs)
        rows.append([name, *peers, ours, ours / min(peers), in_memory / min(peers)])
    if rows:
        head = ["program", *PEERS, "`build`", "ratio", "ratio of `run`"]
        table(f"Simple: seconds of the {group} programs", head, with_means(rows, 2))


def emulated(bench: Bench, target: str, cpu: str) -> None:
    rows: list[Row] = []
    compiler, emulator = f"{cpu}-linux-gnu-gcc", [f"qemu-{cpu}", "-L", f"/usr/{cpu}-linux-gnu"]
    for name, arg, checksum in cases("main"):
        if not bench.wants(f"qemu {target} {name}"):
            continue
        require(compiler, emulator[0])
        source, built = PROGRAMS / f"{name}.smp", bench.scratch / name
        run([bench.seaway, "build", source, "--target", target, "-o", built])
        run([compiler, *C_FLAGS, source.with_suffix(".c"), "-o", f"{built}-gcc"])
        commands: list[Command] = [[*emulator, program, arg] for program in (f"{built}-gcc", built)]
        peer, ours = seconds(name, checksum, bench.race(*commands, repeat=min(bench.repeat, 2)))
        rows.append([name, peer, ours, ours / peer])
    if rows:
        head = ["program", "gcc", "Seaway", "ratio"]
        table(f"Simple: seconds on {target}, under qemu", head, with_means(rows, 1))


def compile_time(bench: Bench, shape: str) -> Row:
    def generated(lines: int) -> Path:
        path = bench.scratch / f"{shape}{lines}"
        run([sys.executable, HERE / "generate.py", path, f"--lines={lines}", f"--shape={shape}"])
        return path

    def build(path: Path) -> Command:
        return [bench.seaway, "build", f"{path}.smp", "--emit", "obj", "-o", f"{path}.o"]

    small, medium, large = (generated(lines) for lines in (2_000, 10_000, 100_000))
    peers: list[Command] = [[cc, *C_FLAGS, "-c", f"{small}.c", "-o", f"{small}.o"] for cc in PEERS]
    costs = bench.race(*peers, *map(build, (small, medium, large)), repeat=2 * bench.repeat)
    *others, ours, tenth, whole = (cost.seconds for cost in costs)
    growth: Row = [whole, whole / tenth, round(peak_megabytes(build(large)))]
    return [f"`{shape}`", *others, f"{ours:.4f}", f"{ours / min(others):.4f}", *growth]


def measure(bench: Bench) -> None:
    require(*PEERS)
    for group in ("main", "further", "everyday", "allocating"):
        run_time(bench, group)
    shapes = [shape for shape in ("top", "functions") if bench.wants(f"compile {shape}")]
    if shapes:
        head = ["shape", *PEERS, "Seaway", "ratio", "100,000 lines", "over 10,000", "MB"]
        rows = [compile_time(bench, shape) for shape in shapes]
        table("Simple: seconds to compile 2,000 lines, and more", head, rows)
    for target, cpu in FOREIGN.items():
        emulated(bench, target, cpu)
