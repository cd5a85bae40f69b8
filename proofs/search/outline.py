"""The outline of a proof for people."""

from typing import NamedTuple


class ProofLine(NamedTuple):
    """A sentence, and the steps that justify it."""

    text: str
    lines: tuple[ProofLine, ...] = ()
