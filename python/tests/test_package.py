"""What holds for the whole package: the manual, threads and panics."""

import doctest
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import seaway
from seaway import Grammar, Regex, _seaway, asm, ptx, simple

ROOT = Path(__file__).parents[2]


def test_the_manual(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(ROOT)
    page = (ROOT / "docs/python.md").read_text().replace("```", "")
    examples = doctest.DocTestParser().get_doctest(page, {}, "python.md", None, 0)
    results = doctest.DocTestRunner().run(examples)
    assert results.attempted and not results.failed


def test_a_panic_is_an_exception() -> None:
    with pytest.raises(seaway.InternalError, match="it was asked for"):
        _seaway._panic()


def lets_others_run(job: Callable[[], object], tries: int) -> bool:
    """With no switches of its own, the interpreter runs a waiting thread only if the job lets it."""
    gate, ran = threading.Lock(), threading.Event()

    def wait() -> None:
        with gate:
            ran.set()

    other, interval = threading.Thread(target=wait), sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        with gate:
            other.start()
        return any(job() is gate or ran.is_set() for _ in range(tries))
    finally:
        sys.setswitchinterval(interval)
        other.join()


REGEX = Regex(r"\w+ '!'")
GRAMMAR = Grammar(r"grammar G { token TOP { [ \w+ ' ' ]* } }")
PROGRAM = simple.compile("int x = 1; for (int i = 0; i < arg; i++) x = x * x + i; return x;")
JOBS: dict[str, Callable[[int], object]] = {
    "search": lambda size: REGEX.search("word " * size),
    "finditer": lambda size: list(REGEX.finditer("word " * size)),
    "sub": lambda size: REGEX.sub("", "word " * size),
    "parse": lambda size: GRAMMAR.parse("word " * size),
    "assemble": lambda size: asm.assemble("br %r14\n" * size, "s390x"),
    "disassemble": lambda size: asm.disassemble(b"\x07\xfe" * size, "s390x"),
    "ptx": lambda size: ptx.Module(".version 8.0 .target sm_80" + " // line\n" * size),
}


@pytest.mark.parametrize("name", JOBS)
def test_only_long_work_gives_up_the_lock(name: str) -> None:
    assert lets_others_run(lambda: JOBS[name](20_000), tries=1_000_000)
    assert not lets_others_run(lambda: JOBS[name](1), tries=1000)


def test_a_run_gives_up_the_lock() -> None:
    assert lets_others_run(lambda: PROGRAM.run(100_000), tries=1_000_000)


def test_threads_share_what_is_compiled() -> None:
    def job(size: int) -> object:
        text = "wörd " * 10_000 + "x" * size + "! "
        found = REGEX.search(text, size)
        return found and found.span(), GRAMMAR.parse(text[:-2] + " ").end(), PROGRAM.run(size)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(job, range(1, 40))) == list(map(job, range(1, 40)))
