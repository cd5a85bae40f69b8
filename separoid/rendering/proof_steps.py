"""Renders a proof in English."""

from collections.abc import Iterable, Iterator
from textwrap import wrap

from proofs.methods.proof import Proof
from proofs.search.outline import ProofLine
from proofs.search.words import explain

MAX_SHOWN_PARTS = 12
LINE_WIDTH = 116  # the commands indent the lines by 4


def build_proof_outline(proof: Proof) -> list[ProofLine]:
    """Return the steps of each part of `proof` under its title, for at most `MAX_SHOWN_PARTS` parts."""
    lines: list[ProofLine] = []
    for obligation, certificate, _ in proof.parts[:MAX_SHOWN_PARTS]:
        steps = explain(obligation.claim, certificate, concise=True)
        lines += [ProofLine(f"For {obligation.title}:", tuple(steps))] if obligation.title else steps
    if omitted_parts := proof.parts[MAX_SHOWN_PARTS:]:
        lines.append(
            ProofLine(f"The kernel checked {len(omitted_parts)} more cases; a saved record holds them all.", ())
        )
    return lines


def iter_proof_lines(proof: Proof) -> Iterator[str]:
    """Return the outline of `proof` as indented lines of at most `LINE_WIDTH` characters."""

    def indent_lines(lines: Iterable[ProofLine], indent: str) -> Iterator[str]:
        for line in lines:
            continuation = indent + "    "
            yield from wrap(
                line.text, LINE_WIDTH, initial_indent=indent, subsequent_indent=continuation, break_on_hyphens=False
            )
            yield from indent_lines(line.lines, indent + "  ")

    return indent_lines(build_proof_outline(proof), "")
