"""Regexes and grammars, with assemblers in `asm`, PTX tools in `ptx` and a compiler in `simple`."""

from . import asm, ptx, simple
from ._seaway import VERSION, Grammar, Match, Node, Regex
from .errors import Diagnostic, Error, InternalError, LimitError, ParseError, SourceWarning, Trap

__version__ = VERSION
__all__ = [
    "Diagnostic",
    "Error",
    "Grammar",
    "InternalError",
    "LimitError",
    "Match",
    "Node",
    "ParseError",
    "Regex",
    "SourceWarning",
    "Trap",
    "asm",
    "ptx",
    "simple",
]
