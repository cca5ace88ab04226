"""The seven tools for PTX."""

import pickle
from pathlib import Path

import pytest

import seaway
from seaway import ptx

KERNELS = Path(__file__).parents[2] / "examples/ptx/kernels"
APP = ptx.Module.from_file(KERNELS / "app.ptx")
LINKED = ptx.link(iter([APP, ptx.Module.from_file(KERNELS / "library.ptx")]))


def names(symbols: list[ptx.Symbol]) -> list[str]:
    return [symbol.name for symbol in symbols]


def test_list() -> None:
    assert APP.list()[:2] == [
        ptx.Symbol("_Z5twicef", "func", "extern", False, None, None, "twice(float)"),
        ptx.Symbol("calls", "variable", "private", True, ".global", 4, None),
    ]


def test_symbols_of_a_link() -> None:
    assert names(LINKED.symbols("scale")) == ["_Z5twicef", "calls", "calls$2"]
    assert names(LINKED.symbols("scale", direct=True)) == ["_Z5twicef", "calls"]


def test_calls() -> None:
    [call] = APP.calls()
    assert (call.caller, call.callee, call.candidates) == ("_Z5scalePf", "_Z5twicef", [])
    assert "call" in str(APP).splitlines()[call.line - 1]


def test_rename_changes_nothing_else() -> None:
    renamed = APP.rename({"scale": "main"})
    assert "main" in names(renamed.list())
    assert bytes(renamed.rename({"main": "_Z5scalePf"})) == (KERNELS / "app.ptx").read_bytes()


def test_extract() -> None:
    assert names(APP.extract("reset").list()) == ["calls", "_Z5resetv"]
    assert "revision" in names(APP.extract({"reset"}, keep=["revision"]).list())


def test_format() -> None:
    module = ptx.Module(".version 8.0 .target sm_80 .entry k(){ret;}")
    assert (module.version, module.target) == ((8, 0), "sm_80")
    assert module.first_unformatted_line() == 1
    assert module.format().first_unformatted_line() is None
    assert "\n    ret;\n" in str(pickle.loads(pickle.dumps(module.format())))


def test_errors() -> None:
    with pytest.raises(seaway.Error) as caught:
        ptx.Module(b".version 8.0\n.target sm_80\n.entry k() {", name="k.ptx")
    assert (caught.value.file, caught.value.line) == ("k.ptx", 3)
    with pytest.raises(seaway.Error, match="missing"):
        APP.symbols("missing")
    with pytest.raises(seaway.Error):
        ptx.link([APP, APP])
    with pytest.raises(seaway.Error):
        ptx.link([])
