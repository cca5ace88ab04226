"""Compiling Simple, and calling its functions."""

import ctypes
import sys
from array import array
from pathlib import Path
from typing import Any

import pytest

import seaway
from seaway import simple

PROGRAM = simple.compile(
    """struct Pair { int a; flt b; };
    val pick = { int[~] all, int index -> all[index]; };
    val total = { flt[~] all -> flt sum = 0.0; for (int i = 0; i < all#; i++) sum += all[i]; sum; };
    val halve = { flt[] all -> for (int i = 0; i < all#; i++) all[i] = all[i] / 2; all; };
    val shout = { u8[] text -> text[0] = text[0] - 32; text; };
    val bump = { i16[] all -> all[0]++; 0; };
    val pair = { int a, flt b -> var p = new Pair; p.a = a; p.b = b; p; };
    val leave = { int status -> sys.os.exit(status); };
    return arg * 6;""",
    "all.smp",
)


def test_numbers_and_structs() -> None:
    assert PROGRAM.run(7) == 42
    assert PROGRAM.pair(1, 2) == PROGRAM.call("pair", True, 2.0) == {"a": 1, "b": 2.0}
    assert simple.compile("").run() is None


@pytest.mark.parametrize("code", "bhHiIlqQ")
def test_buffers_of_any_integers_are_read(code: str) -> None:
    assert PROGRAM.pick(array(code, [4, 5, 6]), 2) == 6


def test_floats_are_read_from_any_sequence() -> None:
    strided = memoryview(array("d", [1, 9, 2]))[::2]
    for numbers in [[1, 2], (1, 2.0), array("f", [1, 2]), (ctypes.c_double * 2)(1, 2), strided]:
        assert PROGRAM.total(numbers) == 3.0
    assert PROGRAM.total([]) == PROGRAM.total(array("d")) == 0.0


def test_changes_come_back() -> None:
    numbers: Any
    for numbers in [array("d", [1, 3]), (ctypes.c_double * 2)(1, 3), [1, 3]]:
        assert PROGRAM.halve(numbers) == list(numbers) == [0.5, 1.5]
    text, shorts = bytearray(b"ahoy"), array("h", [32767])
    assert PROGRAM.shout(text) == PROGRAM.shout(b"ahoy") == PROGRAM.shout("ahoy") == text == b"Ahoy"
    PROGRAM.bump(shorts)
    assert shorts[0] == -32768


def test_a_buffer_that_may_change_must_have_the_arrays_elements() -> None:
    wide = array("q", [1 << 40])
    with pytest.raises(TypeError, match="16-bit integers"):
        PROGRAM.bump(wide)
    assert wide[0] == 1 << 40


def test_wrong_calls() -> None:
    double: Any = ctypes.c_double
    foreign = ((double.__ctype_be__ if sys.byteorder == "little" else double.__ctype_le__) * 2)()
    for arguments in [(), (1,), ([], []), ({},), (["a"],), (None,), (foreign,)]:
        with pytest.raises(TypeError):
            PROGRAM.total(*arguments)
    with pytest.raises(OverflowError):
        PROGRAM.pair(1 << 63, 0)
    assert not hasattr(PROGRAM, "missing")


def test_a_trap_ends_only_the_call() -> None:
    with pytest.raises(seaway.Trap) as caught:
        PROGRAM.pick([1], 1)
    assert (caught.value.cause, caught.value.file, caught.value.line) == ("index", "all.smp", 2)
    with pytest.raises(seaway.Trap) as caught:
        PROGRAM.leave(3)
    assert (caught.value.cause, caught.value.status) == ("exit", 3)
    assert PROGRAM.pick([1], 0) == 1


def test_a_wrong_program_has_its_place() -> None:
    with pytest.raises(seaway.Error) as caught:
        simple.compile("int a = 1;\nreturn b;")
    assert (caught.value.line, caught.value.column) == (2, 8)
    with pytest.raises(seaway.Error, match="does not allow C"):
        simple.compile('{int -> int} labs = "C";')


def test_settings_hold_for_a_copy(tmp_path: Path) -> None:
    (tmp_path / "words.smp").write_text('val greet = { -> sys.io.p("ahoy"); };')
    source = "import words; words.greet(); return new int[arg];"
    program = simple.compile(source, imports=[tmp_path], memory_limit=1 << 20, capture_output=True)
    copy = program.copy()
    with pytest.raises(seaway.Trap, match="memory"):
        copy.run(1 << 24)
    assert (copy.take_output(), program.take_output()) == ((b"ahoy", b""), (b"", b""))
