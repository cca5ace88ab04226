"""Assembling and disassembling."""

import pytest

import seaway
from seaway import asm


@pytest.mark.parametrize(
    ("target", "text", "code", "mnemonic"),
    [
        ("s390x", "lg %r1, 8(%r15)", "e310f0080004", "lg"),
        ("sparcv9", "add %g1, 5, %g2", "84006005", "add"),
        ("bpfel", "w1 += 5", "0401000005000000", "add32"),
        ("amdgcn", "s_endpgm", "000081bf", "s_endpgm"),
    ],
)
def test_there_and_back(target: str, text: str, code: str, mnemonic: str) -> None:
    assert asm.assemble(text, target=target).hex() == code
    [instruction] = asm.disassemble(bytearray.fromhex(code), target=target)
    assert (str(instruction), instruction.mnemonic) == (text, mnemonic)
    assert (instruction.bytes.hex(), instruction.size) == (code, len(code) // 2)
    assert target in asm.targets()


def test_addresses_and_operands() -> None:
    text = "lg %r1, 8(%r2, %r15); ahi %r1, -1; brasl %r14, helper"
    code = asm.assemble(text, "s390x", 0x2000, symbols={"helper": 0x1000})
    load, add, call = asm.disassemble(code, "s390x", 0x2000)
    assert load.operands == (asm.Register("%r1", 1), asm.Memory(15, 2, 8, None))
    assert (add.address, add.op_str, add.operands[1]) == (0x2006, "%r1, -1", asm.Immediate(-1))
    assert call.operands[1] == asm.Target(0x1000)
    assert call.effects and call.effects.calls and call.effects.target == 0x1000
    assert load.effects and load.effects.loads and not load.effects.stores
    assert asm.assemble(call.text, "s390x", call.address) == call.bytes


def test_the_text_of_operands() -> None:
    code = asm.assemble("be,a .+8; nop", "sparc")
    assert [it.op_str for it in asm.disassemble(code, "sparc")] == [".+8", ""]
    assert asm.disassemble(asm.assemble("r1 = 2", "bpfel"), "bpfel")[0].op_str == "r1 = 2"


def test_much_code() -> None:
    code = asm.assemble(".rept 5000; ar %r1, %r2; .endr", "s390x")
    assert [it.address for it in asm.disassemble(code, "s390x")] == [*range(0, 10_000, 2)]
    assert len(asm.disassemble(code, "s390x", count=3)) == 3
    assert asm.assemble("", "s390x") == b"" and asm.disassemble(b"", "s390x") == []


def test_an_object() -> None:
    assert asm.assemble_object("brasl %r14, outside", "s390x").startswith(b"\x7fELF")


def test_bytes_that_are_no_instruction() -> None:
    code = bytes.fromhex("07fe e310")
    with pytest.raises(seaway.Error, match="at 0x102 are no instruction"):
        asm.disassemble(code, "s390x", 0x100)
    assert [it.text for it in asm.disassemble(code, "s390x", partial=True)] == ["br %r14"]
    with pytest.raises(TypeError):
        asm.disassemble("07fe", "s390x")  # type: ignore[arg-type]


def test_each_bad_line_is_reported() -> None:
    with pytest.raises(seaway.Error, match="and 2 more") as caught:
        asm.assemble("nopr %r7\n" + "l %r1, 4096(%r2)\n" * 12, "s390x")
    assert (caught.value.line, caught.value.column) == (2, 8)
    assert [it.line for it in caught.value.diagnostics] == [*range(2, 14)]


def test_targets_and_cpus_are_checked() -> None:
    with pytest.raises(seaway.Error, match="did you mean `s390x`"):
        asm.assemble("", "s390y")
    with pytest.raises(seaway.Error, match="z13"):
        asm.assemble("vzero %v0", "s390x", cpu="z10")
    with pytest.raises(seaway.Error, match="no feature"):
        asm.disassemble(b"", "amdgcn", features="+other")


def test_no_file_is_read() -> None:
    with pytest.raises(seaway.Error):
        asm.assemble(f'.incbin "{__file__}"', "s390x")
