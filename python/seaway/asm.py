"""Assemblers and disassemblers."""

from dataclasses import dataclass

from ._seaway import Instruction, assemble, assemble_object, disassemble, targets

__all__ = [
    "Effects",
    "Immediate",
    "Instruction",
    "Memory",
    "Operand",
    "Register",
    "Target",
    "assemble",
    "assemble_object",
    "disassemble",
    "targets",
]


@dataclass(frozen=True, slots=True)
class Register:
    """A register, with its number among those of its kind."""

    name: str
    number: int


@dataclass(frozen=True, slots=True)
class Immediate:
    """A number, a mask or a flag."""

    value: int


@dataclass(frozen=True, slots=True)
class Target:
    """The address that a relative operand leads to."""

    address: int


@dataclass(frozen=True, slots=True)
class Memory:
    """An address that an instruction computes, with registers by the numbers that it holds."""

    base: int
    index: int | None
    displacement: int
    length: int | None


Operand = Register | Immediate | Target | Memory


@dataclass(frozen=True, slots=True)
class Effects:
    """What an instruction may do. It has a `target` if it alone says where control goes."""

    branches: bool
    calls: bool
    returns: bool
    traps: bool
    is_conditional: bool
    has_delay_slot: bool
    target: int | None
    loads: bool
    stores: bool
    reads: tuple[Register, ...]
    writes: tuple[Register, ...]
