"""The entropy search as a tactic of the proof portfolio, and the claims that it suits."""

from dataclasses import replace
from enum import IntEnum
from itertools import combinations
from math import comb
from typing import NamedTuple

from exact.budget import Budget, BudgetExceeded
from exact.claims.frontend.sorts import BOTTOM
from exact.claims.terms import Claim, Term
from exact.claims.traversal import map_subterms
from exact.errors import ClaimError
from exact.tactics import Tactic
from proofs.kernel.entropy.checker import Branch, check_entropy_proof
from proofs.kernel.entropy.formulas import TRUE, Formula, Inequality
from proofs.kernel.entropy.translation import NEGATED_ASSERTION, POTENTIAL_TYPES
from proofs.kernel.terms import CertificateError
from proofs.search.entropy.copies import read_copies
from proofs.search.entropy.linear_programs import MAX_BLOCKS, TooManyVariablesError, find_blocks, iterate_sets
from proofs.search.entropy.prover import MAX_SOURCES, find_entropy_certificate, iterate_goals
from proofs.search.prover import ProofAttempt

MAX_RESTRICTIONS = 64


class Coverage(IntEnum):
    """How much of a claim the entropy kernel can state."""

    NONE = 0
    ASSERTIONS = 1
    ALL = 2  # the assumptions too, and an assertion is not trivial in it


class EntropyGoal(NamedTuple):
    claim: Claim
    max_sources: int = MAX_SOURCES  # of a copy that is searched for; with 0, no copy is made


def measure_coverage(claim: Claim) -> Coverage:
    """Return how much of `claim` is about the entropies of a potential."""
    if claim.is_schema or not any(parameter.type in POTENTIAL_TYPES for parameter in claim.parameters):
        return Coverage.NONE
    claim, coverage, has_entropy = replace(claim, where_defined=True), Coverage.ALL, False
    for index in _list_assertion_indices(claim):
        goals = [goal for _, goal in iterate_goals(claim, index)]
        if not goals:
            return Coverage.NONE
        if all(("assumption", TRUE) in goal.premises for goal in goals):
            coverage = Coverage.ASSERTIONS
        has_entropy |= any(_mentions_entropy(dict(goal.premises)[NEGATED_ASSERTION]) for goal in goals)
    return coverage if has_entropy else Coverage.ASSERTIONS


def _mentions_entropy(formula: Formula) -> bool:
    pending, seen = [formula], set()
    while pending:
        part = pending.pop()
        if isinstance(part, Inequality):
            if any(isinstance(unknown, int) for unknown in part.form):
                return True
        elif part not in seen:
            seen.add(part)
            pending += part.parts
    return False


def _list_assertion_indices(claim: Claim) -> list[int]:
    return [index for index, step in enumerate(claim.steps) if step.action == "assert"]


def _search_certificates(goal: EntropyGoal, budget: Budget) -> ProofAttempt | None:
    """Prove the claim where it is defined, and then everywhere, for which the same certificate usually serves.

    The kernel has accepted each certificate that is returned.
    """
    claim, deadline = goal.claim, budget.deadline
    restricted = replace(claim, where_defined=True)
    try:
        weaker = find_entropy_certificate(restricted, deadline, max_sources=goal.max_sources)
        if not _is_accepted(claim, weaker):
            if not _is_accepted(restricted, weaker):
                return None
            stronger = find_entropy_certificate(claim, deadline, max_sources=goal.max_sources)
            return ProofAttempt(stronger if _is_accepted(claim, stronger) else None, None, weaker)
    except TooManyVariablesError, BudgetExceeded, ClaimError, RecursionError:
        return None  # `list_obstacles` reports the first and the third
    return ProofAttempt(weaker, None, weaker)


def _is_accepted(claim: Claim, certificate: object) -> bool:
    try:
        check_entropy_proof(claim, certificate)
    except CertificateError:
        return False
    return True


ENTROPY_TACTIC = Tactic("proof.entropy", _search_certificates)


def list_obstacles(claim: Claim) -> list[str]:
    """Return the reasons for which no linear program of `claim` is tried, or its named copies are not."""
    obstacles = []
    for index in _list_assertion_indices(claim):
        for _, goal in iterate_goals(replace(claim, where_defined=True), index):
            branch = Branch.start(goal)
            try:
                for operands in read_copies(claim.doc, goal.names)[0]:
                    branch = branch.apply_rule("copy", operands)
            except (ClaimError, CertificateError) as error:
                obstacles.append(error.cause)
            for reason, disjunction in branch.disjunctions:
                branch = branch.assume(*((reason, part) for part in disjunction.parts))
            if (count := len(find_blocks(iterate_sets(branch)))) > MAX_BLOCKS:
                obstacles.append(f"{TooManyVariablesError(count)}; state the claim for fewer variables or copies")
    return list(dict.fromkeys(obstacles))


def holds_for_few_variables(claim: Claim, count: int, deadline: float) -> bool:
    """Whether the kernel confirms that no assertion is false unless more than `count` frames have several elements."""
    names = [parameter.name for parameter in claim.frames]
    if comb(len(names), count) > MAX_RESTRICTIONS:
        return False
    for trivial_names in combinations(names, len(names) - count):
        restricted = _make_trivial(replace(claim, where_defined=True, doc=""), trivial_names)
        if not ENTROPY_TACTIC.run(EntropyGoal(restricted), Budget(deadline=deadline)):
            return False
    return True


def _make_trivial(claim: Claim, names: tuple[str, ...]) -> Claim:
    """Return `claim` with the bottom for each frame parameter in `names`."""

    def substitute(term: Term) -> Term:
        return map_subterms(term, lambda part: BOTTOM if part.op == "name" and part.value in names else part)

    parameters = tuple(replace(each, frame=each.frame and substitute(each.frame)) for each in claim.parameters)
    return replace(claim, parameters=parameters, steps=tuple(replace(s, term=substitute(s.term)) for s in claim.steps))
