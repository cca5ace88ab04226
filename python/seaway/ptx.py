"""Tools for NVIDIA PTX modules."""

from dataclasses import dataclass
from typing import Literal

from ._seaway import Module, link

__all__ = ["Call", "Module", "Symbol", "link"]


@dataclass(frozen=True, slots=True)
class Symbol:
    """A kernel, a function or a variable. The size of a function is that of its text."""

    name: str
    kind: Literal["entry", "func", "variable"]
    linkage: Literal["private", "visible", "weak", "common", "extern"]
    defined: bool
    space: str | None
    size: int | None
    demangled: str | None


@dataclass(frozen=True, slots=True)
class Call:
    """A `call` instruction. An indirect one has no `callee`, and may have `candidates`."""

    caller: str
    line: int
    callee: str | None
    target: str
    candidates: list[str]
    arguments: list[str]
    returns: list[str]
