"""The Simple compiler."""

from ._seaway import Program, compile

__all__ = ["Program", "compile"]
