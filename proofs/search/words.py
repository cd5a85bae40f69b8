"""Renders a certificate as a proof in English."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from exact.claims.terms import Claim
from proofs.kernel import check_certificate, check_proof
from proofs.kernel.checker import ProofStep
from proofs.kernel.combination import (
    ASSERTIONS_FORMAT,
    DEFINEDNESS_FORMAT,
    ENTROPY_FORMAT,
    SUMS_FORMAT,
    split_assertions,
)
from proofs.kernel.formulas import FALSE, TRUE, get_conjuncts, negate
from proofs.kernel.terms import Formula
from proofs.kernel.translation import StatementLine as Stated
from proofs.search.notation import PaperFormatter, TermFormatter
from proofs.search.outline import ProofLine
from proofs.search.summary import fold_steps
lazy from proofs.search.entropy.explanation import explain_entropy_proof
lazy from proofs.search.sums.words import explain_definedness, explain_sums

_RULE_PHRASES = {
    "recall": "We know that",
    "unfold": "That is,",
    "greatest": "A lower bound is below the meet:",
    "induct": "By induction along the path that defines the meet:",
    "pull": "Take out a factor that is constant on each element of the condition:",
    "single": "The sum or maximum has one term:",
    "unnest": "Two stages of transport are one:",
    "shift": "The further condition is independent of the domain:",
    "calculate": "So",
    "rewrite": "By the equations above,",
    "supports": "Equal functions have the same zeros:",
    "cancel": "The factors cancel and the zeros agree:",
    "vanish": "It is 0 at every world:",
    "best": "There are finitely many worlds, so",
    "exceeds": "A sum of non-negative terms bounds each of them:",
    "singleton": "Take the subset with just that element:",
    "absorption": "Since a + a = a, a sum absorbs each of its terms:",
    "congruence": "Multiply and add the same on both sides:",
    "idempotence": "Since a + a = a, a sum counts each term once:",
    "expand": "Multiply out:",
    "termwise": "Term by term,",
    "retag": "The masses lie on the same event:",
    "attained": "A maximum bounds its terms and is one of them:",
    "signs": "No factor is negative, so",
    "difference": "A difference is 0 only between equal numbers:",
    "factors": "Name the factors:",
    "exhibit": "Each factor lies on one of the frames, so",
}
_SIDE_CONDITIONS = {"fits": "the events fit their frames", "defined": "the assertions are defined"}
_MAX_QUOTED_CHARACTERS = 60  # of a fact that a concise step repeats
_LEGEND = {
    "↓": "f↓L is the transport of f to the frame L, by maxima if it says so. AB is the join of A and B.",
    "Σ[": "Σ[D → L](f) sums f over the elements of D within each element of L; Σ[X ⊆ D] sums over the subsets of D.",
    "max[": "max[→ L](f) is the greatest value of f within each element of L.",
    "on(": "A set potential is written as the sum of its masses, each on(its set).",
    "t[": "t[A](S) is the transport of the event S to A, ~S is the complement, and A(w) the element of A at w.",
    "· [": "[condition] is 1 where the condition holds and 0 elsewhere.",
    "/ ": "A quotient is 0 where its divisor is 0.",
    "w_": "For an element e, w_e is any world in it.",
}


def explain(claim: Claim, certificate: Any, *, concise: bool = False) -> list[ProofLine]:
    """Check `certificate` against `claim`, and return the proof in English with a legend of its notation.

    With `concise`, it is in the papers' notation, and what concerns only zeros or definedness takes one line.
    """
    format_name = certificate.get("format") if isinstance(certificate, dict) else None
    if format_name == ENTROPY_FORMAT:
        return explain_entropy_proof(claim, certificate)
    if format_name == SUMS_FORMAT:
        return explain_sums(claim, certificate)
    if format_name in (ASSERTIONS_FORMAT, DEFINEDNESS_FORMAT):
        check_certificate(claim, certificate)
        return _explain_parts(claim, format_name, certificate["parts"], concise)
    statement, proofs = check_proof(claim, certificate)
    formatter, remaining = (PaperFormatter if concise else TermFormatter)(claim, statement), iter(proofs)
    lines = []
    goal_counts = Counter(
        id(statement_line.step) for statement_line in statement.lines if statement_line.role == "assert"
    )
    side_conditions: dict[str, None] = {}
    for statement_line in statement.lines:
        proof = next(remaining) if statement_line.is_goal else ()
        if concise and statement_line.role not in ("assume", "assert"):
            side_conditions |= dict.fromkeys(filter(None, [_SIDE_CONDITIONS.get(statement_line.role)]))
            _update_frame_order(formatter, statement_line.fact)
            continue
        proof, folded_count = fold_steps(statement_line.formula, proof) if concise else (proof, 0)
        heading = _format_heading(formatter, statement_line, is_whole_step=goal_counts[id(statement_line.step)] < 2)
        order = formatter.order
        formatter.order = order.fork() if statement_line.is_local else order
        steps = tuple(_iter_sentences(formatter, proof, is_top_level=True))
        if folded_count:
            count_text = f"{folded_count} step{'s' * (folded_count > 1)}"
            steps = (ProofLine(f"Zeros: the kernel checks where the factors below vanish, in {count_text}."), *steps)
        if statement_line.is_goal and not steps:
            steps = (ProofLine("With the definitions written out, this is immediate."),)
        lines.append(ProofLine(heading, steps))
        formatter.order = order
        _update_frame_order(formatter, statement_line.fact)
    if side_conditions:
        lines.append(ProofLine(f"The kernel also checks that {' and that '.join(side_conditions)}."))
    text = " ".join(_iter_texts(lines))
    legend = tuple(
        ProofLine(meaning)
        for sign, meaning in _LEGEND.items()
        if re.search(rf"(?<!\w){re.escape(sign)}" if sign != "↓" else sign, text)
    )
    return lines + [ProofLine("Notation.", legend)] * bool(legend)


def _explain_parts(claim: Claim, format_name: str, parts: list[Any], concise: bool) -> list[ProofLine]:
    if format_name == DEFINEDNESS_FORMAT:
        lines = explain(replace(claim, where_defined=True), parts[0], concise=concise)
        return sorted(lines + explain_definedness(claim, parts[1]), key=lambda line: line.text == "Notation.")
    pairs = enumerate(zip(split_assertions(claim), parts, strict=True), 1)
    return [ProofLine(f"For assertion {number}:", tuple(explain(*pair, concise=concise))) for number, pair in pairs]


def _iter_texts(lines: list[ProofLine] | tuple[ProofLine, ...]) -> Iterator[str]:
    for line in lines:
        yield line.text
        yield from _iter_texts(line.lines)


def _format_heading(formatter: TermFormatter, statement_line: Stated, *, is_whole_step: bool) -> str:
    """Return the sentence that introduces `statement_line` as an assumption or a goal."""
    source_text = statement_line.step.term.text if statement_line.step and is_whole_step else ""
    hypothesis = (
        ""
        if statement_line.hypothesis is TRUE
        else f" where it is defined: {formatter.format_formula(statement_line.hypothesis)}"
    )
    formula = formatter.format_formula(statement_line.formula)
    return {
        "type": f"By the types of the parameters, {formula}.",
        "assume_defined": f"Where the terms are defined, {formula}.",
        "fits": f"Show that the events fit: {formula}.",
        "assume": f"Assume {source_text or formula}.",
        "assert": f"Show {source_text or formula}{hypothesis}.",
        "defined": f"Show that the assertion is defined: {formula}.",
    }[statement_line.role]


def _update_frame_order(formatter: TermFormatter, formula: Formula) -> None:
    """Add the `coarser` conjuncts of `formula` to the order that `formatter` knows."""
    for part in get_conjuncts(formula):
        if part.op == "coarser":
            formatter.order.assume_formula(part)


def _iter_sentences(
    formatter: TermFormatter, steps: tuple[ProofStep, ...], *, is_top_level: bool = False
) -> Iterator[ProofLine]:
    """Yield a sentence for each of `steps`, omitting repeated conclusions and steps that only feed the next one."""
    witness_names: list[str] = []
    seen_texts = set()
    for step, next_step in zip_longest(steps, steps[1:]):
        feeds_next_step = next_step is not None and next_step.operands[:1] == (step.conclusion,)
        if step.rule == "suppose":
            yield _format_lemma(formatter, step)
            if is_top_level and not any(other.rule in ("witness", "mix") for other in steps):
                formatter.reset_witness_names()
        elif step.rule == "witness":
            witness_names.append(formatter.format_name(step.operands[1]))
            if not (feeds_next_step and next_step.rule == "witness"):
                yield ProofLine(
                    f"Take {', '.join(witness_names)} such that {formatter.format_formula(step.conclusion)}."
                )
                witness_names = []
        elif not (step.rule == "unfold" and feeds_next_step and next_step.rule == "witness"):
            text = _format_conclusion(formatter, step)
            is_trivial = isinstance(formatter, PaperFormatter) and _is_trivial(formatter, step)
            is_continued = next_step and step.rule == next_step.rule == "calculate"
            if text and text not in seen_texts and not is_continued and not is_trivial:
                seen_texts.add(text)
                yield ProofLine(_format_step(formatter, step, text), _list_cancelled_equations(formatter, step))
        _update_frame_order(formatter, step.conclusion)


def _is_trivial(formatter: TermFormatter, step: ProofStep) -> bool:
    """Whether `step` only removes a sum of one term, which the papers' notation does not show."""
    if step.rule not in ("pull", "single") or step.operands[0].op != "sum":
        return False
    domain, given, _, _ = step.operands[0].args
    return formatter.order.is_coarser(domain, given)


def _list_cancelled_equations(formatter: TermFormatter, step: ProofStep) -> tuple[ProofLine, ...]:
    """Return, for a concise `cancel` step, each equation that it multiplies, with its exponent."""
    if step.rule != "cancel" or not isinstance(formatter, PaperFormatter):
        return ()
    lines = []
    for left, right, exponent in step.operands[2]:
        equation = " = ".join(map(formatter.format_number, (left, right) if exponent > 0 else (right, left)))
        repeats = f", {abs(exponent)} times" if abs(exponent) > 1 else ""
        lines.append(ProofLine(f"Multiply by {equation}{repeats}."))
    return tuple(lines)


def _format_lemma(formatter: TermFormatter, step: ProofStep) -> ProofLine:
    """Return the `suppose` step `step` as a lemma with its proof by contradiction."""
    text, order = formatter.format_formula(step.conclusion), formatter.order
    formatter.order = order.fork()
    lines = (
        ProofLine(f"Suppose that {formatter.format_formula(negate(step.conclusion))}."),
        *_iter_sentences(formatter, step.steps),
        ProofLine("That is a contradiction."),
    )
    formatter.order = order
    return ProofLine(f"Lemma: {text}.", lines)


def _format_conclusion(formatter: TermFormatter, step: ProofStep) -> str:
    """Format the conclusion of `step`, with the rewritten term on the left. Return "" if both sides print the same."""
    if step.conclusion.op != "equal":
        return formatter.format_formula(step.conclusion)
    sides = sorted(step.conclusion.args, key=lambda side: side is not step.operands[0])
    left, right = map(formatter.format_number, sides)
    return f"{left} = {right}" if left != right else ""


def _format_step(formatter: TermFormatter, step: ProofStep, conclusion: str) -> str:
    """Return the sentence for `step`, given the text of its `conclusion`."""
    is_concise = isinstance(formatter, PaperFormatter)
    match step.rule, step.operands:
        case "instance", (fact, name):
            quoted = f"“{formatter.format_formula(fact)}”"
            quoted = "an earlier fact" if is_concise and len(quoted) > _MAX_QUOTED_CHARACTERS else quoted
            opening = f"Apply {quoted} to {formatter.format_name(name)}"
            return f"{opening}." if step.conclusion is FALSE else f"{opening}: {conclusion}."
        case "mix", (fact, _, name):
            premise, world = formatter.format_formula(fact), formatter.format_name(name)
            return f"As {premise}, there is a world {world} such that {conclusion}."
        case "cycle", (facts,):
            return f"Multiply {'; '.join(map(formatter.format_formula, facts))}. The factors are positive and cancel."
    return f"{_RULE_PHRASES[step.rule]} {conclusion}."
