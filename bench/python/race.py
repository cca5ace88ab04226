"""Times the installed package and its peers in one process, and checks that their answers agree."""

import argparse
import json
import re
import sys
import time
import timeit
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import capstone
import keystone
import lark
from grammar.generate import generate
from timing import Row, table, with_means

import seaway

HERE = Path(__file__).parent
LEAST_SECONDS = 0.02
MANY = 10_000

# A name, and for Seaway and then its peer an expression with the variables that it uses.
Job = tuple[str, dict[str, Any]]
Case = tuple[str, Job, Job]

MODELS = {
    "count": "sum(1 for _ in regex.finditer(text))",
    "count-spans": "sum(len(it[0]) for it in regex.finditer(text))",
    "count-captures": "sum(it.groups().count(None) for it in regex.finditer(text))",
    "grep": "sum(1 for line in lines if regex.search(line))",
    "grep-captures": "[it.groups() for line in lines for it in regex.finditer(line)]",
}
LINE = "2024-03-15 12:04:55 GET /index.html 200 user=amara@example.org"
CALLS = [
    ("search, literal", "GET", "regex.search(line).start()"),
    ("search, no match", r"\d{5}", "regex.search(line)"),
    ("search, groups", r"(\w+)@([\w.]+)", "regex.search(line).groups()"),
    ("search, not ASCII", r"user=(\w+)", "regex.search(wide).span(1)"),
    ("match", r"(\d+)-(\d+)-(\d+)", "regex.match(line).group(2)"),
    ("match, no match", "#", "regex.match(line)"),
    ("fullmatch", r"[\w :/.=@-]+", "regex.fullmatch(line).end()"),
    ("finditer", r"\d+", "[it[0] for it in regex.finditer(line)]"),
    ("findall", r"\w+", "regex.findall(line)"),
    ("sub", r"\d+", "regex.sub('#', line)"),
    ("sub, template", r"(\w+)=(\w+)", r"regex.sub(r'\2:\1', line)"),
    ("split", r"\s+", "regex.split(line)"),
]
# Each target that all three have, with Keystone's and Capstone's names for it, and some code.
MACHINES = [
    (
        "s390x",
        (keystone.KS_ARCH_SYSTEMZ, keystone.KS_MODE_BIG_ENDIAN),
        (capstone.CS_ARCH_SYSZ, capstone.CS_MODE_BIG_ENDIAN),
        "lg %r1, 8(%r15); agr %r2, %r3; ahi %r4, -1; sllg %r5, %r6, 3; st %r2, 160(%r1,%r11)",
    ),
    (
        "sparc",
        (keystone.KS_ARCH_SPARC, keystone.KS_MODE_SPARC32 | keystone.KS_MODE_BIG_ENDIAN),
        (capstone.CS_ARCH_SPARC, capstone.CS_MODE_BIG_ENDIAN),
        "add %g1, 5, %g2; ld [%o0+8], %l1; sll %l1, 2, %l2; xor %i0, %i1, %i2; st %g2, [%o1+4]",
    ),
]


def with_both(name: str, pattern: str, expression: str, **variables: Any) -> Case:
    ours = variables | {"regex": seaway.Regex(pattern, perl=True)}
    return name, (expression, ours), (expression, variables | {"regex": re.compile(pattern)})


def rebar(folder: Path) -> Iterator[Case]:
    for case in json.loads((folder / "cases.json").read_text()):
        flags = "(?a)" * (not case["unicode"]) + "(?i)" * case["ignore_case"]
        text = (folder / case["haystack"]).read_bytes().decode(errors="replace")
        name, model = case["name"].partition("-")[2], MODELS[case["model"]]
        try:
            yield with_both(name, flags + case["pattern"], model, text=text, lines=text.split("\n"))
        except re.error as error:
            print(f"{name}: skipped, since `re` refuses it: {error.msg}")


def calls() -> Iterator[Case]:
    for name, pattern, expression in CALLS:
        yield with_both(name, pattern, expression, line=LINE, wide=LINE.replace("index", "größe"))


def count_nodes(node: seaway.Node) -> int:
    return (node.rule == "member") + sum(map(count_nodes, node.children))


def count_trees(tree: Any) -> int:
    if not isinstance(tree, lark.Tree):
        return 0
    return int(tree.data == "member") + sum(map(count_trees, tree.children))


def parsing() -> Iterator[Case]:
    ours = {"json": seaway.Grammar.from_file(HERE / "../grammar/json.raku"), "count": count_nodes}
    parser = lark.Lark((HERE / "json.lark").read_text(), parser="lalr", lexer="basic")
    theirs = {"json": parser, "count": count_trees}
    for name, size in [("1 KB", 1000), ("300 KB", 300_000)]:
        text = {"text": generate("json", size, 0).decode()}
        for work, expression in [
            ("to a tree", "json.parse(text) is not None"),
            ("and a visit to each node", "count(json.parse(text))"),
        ]:
            yield f"{name}, {work}", (expression, ours | text), (expression, theirs | text)


def machine_code() -> Iterator[Case]:
    for target, for_keystone, for_capstone, sample in MACHINES:
        lines = sample.split("; ")
        for amount, text in [("one", lines[0]), ("many", "\n".join(lines * (MANY // len(lines))))]:
            variables = {
                "asm": seaway.asm,
                "ks": keystone.Ks(*for_keystone),
                "cs": capstone.Cs(*for_capstone),
                "target": target,
                "text": text,
                "code": seaway.asm.assemble(text, target),
            }
            listing = "[(it.mnemonic, it.op_str) for it in {}]"
            ours = listing.format("asm.disassemble(code, target)")
            for work, own, peer in [
                ("assemble", "asm.assemble(text, target)", "ks.asm(text, as_bytes=True)[0]"),
                ("disassemble", ours, listing.format("cs.disasm(code, 0)")),
                ("to `disasm_lite`", ours, "[it[2:] for it in cs.disasm_lite(code, 0)]"),
            ]:
                yield f"{target}, {amount}, {work}", (own, variables), (peer, variables)


def answer(job: Job) -> object:
    """Each disassembler spells numbers in its own way, so only mnemonics are compared."""
    value = eval(*job)
    return [it[0] for it in value] if "disas" in job[0] else value


def race(jobs: list[Job], repeat: int) -> list[float]:
    """The best CPU time of each job, in microseconds. They take turns."""
    collecting = "import gc; gc.enable()"
    timers = [timeit.Timer(text, collecting, time.process_time, it) for text, it in jobs]
    loops = []
    for timer in timers:
        loops.append(1)
        while timer.timeit(loops[-1]) < LEAST_SECONDS:
            loops[-1] *= 2
    rounds = [[it.timeit(n) / n for it, n in zip(timers, loops)] for _ in range(repeat)]
    return [1e6 * min(times) for times in zip(*rounds)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeat", type=int, default=5)
    parser.add_argument("--only", default="")
    parser.add_argument("--data", type=Path)
    options = parser.parse_args()
    groups = [
        ("One call on a short line", "`re`", calls()),
        ("Parsing JSON", "Lark", parsing()),
        ("Machine code", "Keystone or Capstone", machine_code()),
    ]
    if options.data and (options.data / "cases.json").exists():
        groups.insert(0, ("rebar", "`re`", rebar(options.data)))
    else:
        print("rebar: skipped, since --data names no folder with rebar's cases.json")
    for title, peer, cases in groups:
        rows: list[Row] = []
        for name, *jobs in cases:
            if options.only in f"{title} {name}":
                if answer(jobs[0]) != answer(jobs[1]):
                    sys.exit(f"{name}: the answers differ")
                own, theirs = race(jobs, options.repeat)
                rows.append([name, own, theirs, own / theirs])
        if rows:
            table(title, ["case", "µs", peer, "ratio"], with_means(rows, 1))


if __name__ == "__main__":
    main()
