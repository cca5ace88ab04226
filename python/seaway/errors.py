"""What Seaway raises, and what it warns with."""

from collections.abc import Iterable
from dataclasses import dataclass

__all__ = [
    "Diagnostic",
    "Error",
    "InternalError",
    "LimitError",
    "ParseError",
    "SourceWarning",
    "Trap",
]


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """One problem with an input. Lines and columns count from 1."""

    message: str
    file: str | None = None
    line: int | None = None
    column: int | None = None
    help: str | None = None
    is_warning: bool = False


class Error(Exception):
    """An input was refused. The message and the place are those of its first error."""

    def __init__(self, text: str, diagnostics: Iterable[Diagnostic] = ()) -> None:
        super().__init__(text)
        self.diagnostics = list(diagnostics) or [Diagnostic(text)]
        first = min(self.diagnostics, key=lambda it: it.is_warning)
        self.message = first.message
        self.file = first.file
        self.line = first.line
        self.column = first.column


class ParseError(Error):
    """A text does not match a grammar.

    The parse got as far as `offset`, inside `rules`, and could have gone on with any of `expected`.
    """

    def __init__(
        self,
        text: str,
        diagnostics: Iterable[Diagnostic] = (),
        offset: int = 0,
        expected: Iterable[str] = (),
        rules: Iterable[str] = (),
    ) -> None:
        super().__init__(text, diagnostics)
        self.offset = offset
        self.expected = list(expected)
        self.rules = list(rules)


class LimitError(Error):
    """A text is too long to match, nests too deeply, or needs too much memory."""


class Trap(Error):
    """A run of a Simple program ended early. If the `cause` is `"exit"`, there is a `status`."""

    def __init__(
        self,
        text: str,
        diagnostics: Iterable[Diagnostic] = (),
        cause: str = "",
        status: int | None = None,
    ) -> None:
        super().__init__(text, diagnostics)
        self.cause = cause
        self.status = status


class InternalError(Error):
    """A fault in Seaway itself."""


class SourceWarning(UserWarning):
    """An input was taken, but may not mean what its writer thinks."""
