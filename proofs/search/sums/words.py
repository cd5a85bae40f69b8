"""Renders a certificate of the calculus of sums as a short chain of equations, with a reason for each step."""

from collections.abc import Iterator, Sequence
from typing import Any

from exact.claims.terms import Claim
from proofs.kernel.sums import normal_form as nf
from proofs.kernel.sums.axioms import (
    RELATIONS,
    get_term_witnesses,
    make_alternating_sums,
    make_monotone_conditions,
    sum_parts,
)
from proofs.kernel.sums.checker import GoalProof, Step, check_sum_certificate
from proofs.kernel.sums.normal_form import FALSE
from proofs.kernel.sums.separation import Context, separate_variables
from proofs.kernel.sums.terms import Formula, list_subterms
from proofs.kernel.sums.translation import Goal
from proofs.search.outline import ProofLine
from proofs.search.sums.notation import SumFormatter

MAX_FORMULA_LENGTH = 300  # characters; a longer formula is left to the certificate
MAX_LISTED_CASES = 4

_SIGNS = {"positive": "> 0", "nonnegative": "≥ 0", "zero": "= 0", "nonzero": "≠ 0"}
_LOGIC = ("instance", "witness", "congruence", "mix", "definition", "resolution")
_LEGEND = {
    "Σ[": "Σ[U] sums over the subsets U of a frame, and Σ[x] over its elements x.",
    "]·": "[condition] is 1 where the condition holds and 0 elsewhere.",
    "↓": "S↓A is the projection of S to the frame A.",
    "~": "~S is the complement of S.",
    "b(": "b(m, S) is the mass on the subsets of S, the empty set included.",
}


def explain_sums(claim: Claim, certificate: Any) -> list[ProofLine]:
    """Check `certificate` against `claim`, and return its main steps with a legend of their notation."""
    proofs = check_sum_certificate(claim, certificate)
    lines = []
    for index, step in enumerate(claim.steps):
        own = {proof.goal.role: proof for proof in proofs if proof.goal.step_index == index}
        if "fits" in own:
            lines.append(ProofLine(f"The events in {step.term.text} fit their frames, by the laws of sets."))
        if step.action == "assume":
            lines.append(ProofLine(f"Assume {step.term.text}."))
        elif step.action == "assert":
            reasons = list(_iter_goal_lines(claim, own["assert"])) if "assert" in own else [_IMMEDIATE]
            if "defined" in own:
                reasons.append(_describe_definedness(claim, own["defined"].goal))
            lines.append(ProofLine(f"Show {step.term.text}.", tuple(reasons)))
    text = " ".join(inner.text for line in lines for inner in line.lines)
    legend = tuple(ProofLine(meaning) for sign, meaning in _LEGEND.items() if sign in text)
    return lines + [ProofLine("Notation.", legend)] * bool(legend)


def explain_definedness(claim: Claim, certificate: Any) -> list[ProofLine]:
    """Check `certificate`, which shows that the assertions of `claim` are defined, and return what it shows."""
    proofs = check_sum_certificate(claim, certificate, is_truth_known=True)
    return [_describe_definedness(claim, proof.goal) for proof in proofs if proof.goal.role == "defined"]


def _describe_definedness(claim: Claim, goal: Goal) -> ProofLine:
    condition = SumFormatter(claim, goal.step_index).format_formula(goal.formula)
    return ProofLine(f"The terms are defined, since the assumptions give {_shorten(condition)}.")


_IMMEDIATE = ProofLine("With the definitions written out as sums, both sides have the same normal form.")


def _shorten(text: str) -> str:
    return text if len(text) <= MAX_FORMULA_LENGTH else f"{text[: MAX_FORMULA_LENGTH // 2].rsplit(' ', 1)[0]} …"


def _list_direct_premises(proof: GoalProof) -> set[Formula]:
    """Return formulas that are false wherever the goal holds: its negated conjuncts, with denominators cleared."""
    premises = {nf.make_not(part) for part in nf.list_conjuncts(proof.goal.formula)}
    for step in proof.steps:
        if step.rule == "multiply" and step.operands[1].is_nonnegative:
            number, factor = step.operands
            scaled = nf.multiply(number, factor)
            conditions = nf.list_conjuncts(nf.make_nonzero(factor))
            scaled = nf.substitute(scaled, {nf.make_not(c): FALSE for c in conditions if c.op == "not"})
            premises |= {test(scaled) for test in (nf.make_positive, nf.make_nonzero) if test(number) in premises}
    return premises


def _iter_goal_lines(claim: Claim, proof: GoalProof) -> Iterator[ProofLine]:
    """Yield a chain of equations if each sum that is taken apart is the goal's own, and else an indirect proof."""
    formatter = SumFormatter(claim, proof.goal.step_index)
    yield ProofLine(f"By the definitions, this says: {_shorten(formatter.format_formula(proof.goal.formula))}.")
    steps = [step for step in proof.steps if not _is_sign_bookkeeping(step)]
    premises = _list_direct_premises(proof)
    sums = [step for step in steps if step.rule == "termwise"]
    direct = [step for step in sums if RELATIONS[step.operands[0]](sum_parts(*step.operands[1:])) in premises]
    cases = _list_atoms([case for step in proof.steps if step.rule == "resolution" for case in step.operands])
    is_chain = bool(direct) and all(step in direct or step.rule == "multiply" or step.rule in _LOGIC for step in steps)
    if not is_chain:
        yield ProofLine("Suppose not.")
    texts = [text for step in steps for text in _describe_step(formatter, step, cases, is_chain=is_chain)]
    yield from map(ProofLine, dict.fromkeys(texts))
    if not is_chain:
        yield ProofLine("By the laws of sets, each case gives a contradiction, also where a factor is 0.")


def _is_sign_bookkeeping(step: Step) -> bool:
    """Whether `step` only brings an alternating sum into the form of the axiom `alternation`."""
    is_routine = step.rule in ("termwise", "arithmetic", "variables")
    return is_routine and any(part.op == "odd" for part in list_subterms(step.conclusion))


def _list_atoms(formulas: Sequence[Formula]) -> list[Formula]:
    return list(dict.fromkeys(formula.args[0] if formula.op == "not" else formula for formula in formulas))


def _describe_step(formatter: SumFormatter, step: Step, cases: Sequence[Formula], *, is_chain: bool) -> Iterator[str]:
    """Yield the sentences for `step`, in a proof that splits on `cases`. Steps of pure logic have none."""

    def format_number(number: Any, is_factor: bool = False) -> str:
        return _shorten(formatter.format_number(number, is_factor=is_factor))

    match step.rule, step.operands:
        case "termwise", (relation, variables, summand):
            total, witnesses = sum_parts(variables, summand), get_term_witnesses(relation, variables, summand)
            total_text = format_number(total)
            term = nf.substitute(sum_parts((), summand), witnesses)
            names = formatter.format_range(list(witnesses.values()))
            yield f"{total_text} = Σ[{names}] {format_number(term, True)}  (as one sum)"
            splits = [formatter.format_formula(case) for case in cases if case in list_subterms(term)]
            reason = f", by cases on {'; '.join(splits[:MAX_LISTED_CASES])}" if splits else ""
            if is_chain:
                yield f"{'≤' if relation == 'positive' else '='} 0  (for each {names}{_shorten(reason)})"
            else:
                yield f"If that is {_SIGNS[relation]}, take {names} with a term that is."
        case "multiply", (_, factor):
            yield f"Multiply by {format_number(factor)}, where that is not 0."
        case "alternation", operands:
            _, left, right = make_alternating_sums(*operands)
            yield f"{format_number(left)} = {format_number(right)}  (an alternating sum over an interval of subsets)"
        case "inversion", (_, _, is_upward):
            yield f"By Möbius inversion, it suffices to compare {'commonalities' if is_upward else 'beliefs'}."
        case "monotone", operands:
            inequality = formatter.format_comparison(make_monotone_conditions(*operands)[1], "≤")
            yield f"{_shorten(inequality)}  (specialization)"
        case "separation", _:
            yield "For a specialization, it suffices to compare the expectations of each monotone function (Strassen)."
        case "factorwise", (variables, _, _):
            yield "The products are equal factor by factor."
        case "logarithm", (first, second):
            yield f"Compare the logarithms of the positive numbers {format_number(first)} and {format_number(second)}."
        case "tangent", (number,):
            yield f"ln t ≤ t − 1 at t = {format_number(number)}."
        case "variables", (comparison,):
            separated = separate_variables(comparison.args[0], Context())[0]
            yield f"{format_number(comparison.args[0])} = {format_number(separated)}  (separation of variables)"
        case "arithmetic", (terms,) if any(
            relation not in ("nonzero", "nonnegative") for _, factors in terms for relation, _ in factors
        ):
            rows = dict.fromkeys(row for _, factors in terms for row in factors if len(row[1].args) > 1)
            facts = [
                f"{format_number(n)} {_SIGNS[r]}" if r in _SIGNS else f"{format_number(n, True)}² ≥ 0" for r, n in rows
            ]
            kind = "their products" if any(len(factors) > 1 for _, factors in terms) else "them"
            if len(facts) > 1:
                yield f"These cannot all hold, by a linear combination of {kind}: {_shorten('; '.join(facts))}."
