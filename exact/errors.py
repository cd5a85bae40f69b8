"""The errors that invalid input raises. Each message gives the location, the cause and the remedy."""

from typing import NamedTuple, Self


class SourceLocation(NamedTuple):
    """A position in a file. Lines and columns count from 1, and 0 means unknown."""

    file: str
    line: int = 0
    column: int = 0

    def __str__(self) -> str:
        return ":".join(str(part) for part in self if part)


class SeparoidError(ValueError):
    """The base class of all errors that this project raises deliberately."""

    def __init__(self, cause: str, location: SourceLocation | None = None) -> None:
        super().__init__(cause, location)
        self.cause = cause
        self.location = location

    def __str__(self) -> str:
        return f"{self.location}: {self.cause}" if self.location else self.cause

    def with_context(self, prefix: str = "", location: SourceLocation | None = None) -> Self:
        """Return a copy of this error with `prefix` before its cause, and with `location` if it has none."""
        return type(self)(prefix + self.cause, self.location or location)


class LimitError(SeparoidError):
    """The input exceeds a documented limit."""


class UndefinedError(SeparoidError):
    """The result does not exist: total conflict, impossible evidence, a zero total or a divergent integral."""


class ClaimError(SeparoidError):
    """A claim file is not valid in the claim language, or a claim uses an event with the wrong frame."""


class InternalError(RuntimeError):
    """Two independent parts of this program disagree. The input is not at fault, and no verdict is given."""
