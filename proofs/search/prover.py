"""The entry point of the proof search: it proves the goals of a claim in order."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any, NamedTuple

from exact.budget import Budget, BudgetExceeded
from exact.claims.reference.partitions import Partition
from exact.claims.terms import Claim
from proofs.kernel import check_proof
from proofs.kernel.branch import Branch
from proofs.kernel.formulas import TRUE, get_conjuncts
from proofs.kernel.rules import logic
from proofs.kernel.terms import CertificateError, Formula, KernelTerm
from proofs.kernel.translation import KernelStatement, StatementLine, translate_claim
from proofs.search.equality_reasoner import THOROUGH_TABLEAU, EqualityReasoner
from proofs.search.heuristics import register_tactic
from proofs.search.portfolio import prove_formula
from proofs.search.recorder import ProofRecorder, RecordedStep, SharedSearchState, build_certificate, prune_steps
from proofs.search.semirings import prove_in_semiring

WORK_PER_GOAL = 50_000  # per conjunct of a goal
HYPOTHESIS_WORK_DIVISOR = 5  # the hypothesis of a lemma gets this many times less


class ChaseModel(NamedTuple):
    """The frames of a saturated chase. They often refute the claim, but are not minimal."""

    worlds: int
    frames: dict[str, Partition]


class ProofAttempt(NamedTuple):
    """The result of `prove`: a certificate for `proofs.kernel.certify` as JSON data, or else an optional model.

    `where_defined_certificate` is for the claim with `where_defined=True`, which has no definedness goals.
    """

    certificate: Any = None
    model: ChaseModel | None = None
    where_defined_certificate: Any = None
    obstacle: str = ""  # what stopped the proof, if that is known


def prove(claim: Claim, deadline: float | None = None, *, work_per_goal: int = WORK_PER_GOAL) -> ProofAttempt:
    """Search for a proof of `claim` with at most `work_per_goal` work units for each conjunct of a goal.

    `deadline`, a value of `time.monotonic`, only stops the search early.
    """
    try:
        statement = translate_claim(claim)
        recorder = statement.create_branch(ProofRecorder)
        recorder.budget = Budget(work_per_goal, deadline)
        recorder.shared = SharedSearchState(name_indices=count(len(claim.parameters) + 1))
        proofs = _prove_goals(statement, recorder, work_per_goal)
        if proofs is None:
            branch = recorder.shared.saturated_branch
            return ProofAttempt(model=_extract_model(statement, branch) if branch else None)
        goals = [line for line in statement.lines if line.is_goal]
        assertion_proofs = [proofs[index] for index, line in enumerate(goals) if line.role != "defined"]
        where_defined = build_certificate(statement.drop_definedness_goals(), assertion_proofs)
        # Pruning may have removed a necessary step, so each result is checked.
        if len(proofs) < len(goals):
            check_proof(replace(claim, where_defined=True), where_defined)
            return ProofAttempt(where_defined_certificate=where_defined)
        is_same = len(assertion_proofs) == len(goals)
        certificate_data = (
            where_defined if is_same else build_certificate(statement, [proofs[index] for index in range(len(goals))])
        )
        check_proof(claim, certificate_data)
    except CertificateError, BudgetExceeded, RecursionError:
        return ProofAttempt()
    return ProofAttempt(certificate_data, None, where_defined)


class _GoalState(NamedTuple):
    """A goal line, the branch on which it is proved, and the earlier assertions, which are its lemmas."""

    line: StatementLine
    recorder: ProofRecorder
    lemmas: tuple[StatementLine, ...]
    semiring_type: str | None


def _prove_goals(
    statement: KernelStatement, recorder: ProofRecorder, work_limit: int
) -> dict[int, list[RecordedStep]] | None:
    """Prove the goals of `statement` on its initial branch `recorder`, with `work_limit` units for each conjunct.

    Return the pruned steps of each goal by its index, or None on failure. Only a definedness goal may be missing.
    """
    goals: list[_GoalState] = []
    proofs: dict[int, list[RecordedStep]] = {}
    required_facts, lemmas = set[KernelTerm](), tuple[StatementLine, ...]()
    for line in statement.lines:
        if line.is_goal:
            goals.append(
                _GoalState(line, recorder.fork() if line.is_local else recorder, lemmas, statement.semiring_type)
            )
        if line.is_goal and line.role != "defined":
            if (proof := _prove_goal(goals[-1], required_facts, work_limit)) is None:
                return None
            proofs[len(goals) - 1] = proof
        recorder.facts_read = set()
        recorder.is_evident(line.fact)
        recorder.add_fact(line.fact, active=not line.is_goal)
        required_facts |= recorder.facts_read
        if line.role == "assert":
            lemmas += (line,)
    with suppress(CertificateError, BudgetExceeded):
        for index, goal in enumerate(goals):
            if index not in proofs:
                if (proof := _prove_goal(goal, required_facts, work_limit)) is None:
                    break
                proofs[index] = proof
    kept_ids = set(map(id, prune_steps(recorder.steps, required_facts)[0]))
    return {i: [step for step in proofs[i] if goals[i].line.is_local or id(step) in kept_ids] for i in proofs}


def _prove_goal(goal: _GoalState, required_facts: set[KernelTerm], work_limit: int) -> list[RecordedStep] | None:
    """Return the steps that prove `goal`, or None, and add the facts that they read to `required_facts`.

    A lemma goes on the agenda only after the goal has failed without it.
    """
    line, recorder, lemmas, semiring_type = goal
    prove_goal = partial(prove_in_semiring, semiring_type) if semiring_type else prove_formula
    start = len(recorder.steps)
    recorder.facts_read = set()
    recorder.add_fact(line.hypothesis)
    hypothesis_reads = recorder.facts_read
    recorder.facts_read = set()
    inactive: dict[Formula, None] = {}
    for lemma in lemmas:
        is_unconditional = lemma.hypothesis is TRUE or recorder.is_closed
        if not is_unconditional:
            recorder.budget = Budget(work_limit // HYPOTHESIS_WORK_DIVISOR, recorder.budget.deadline)
            is_unconditional = bool(_discharge_hypothesis(recorder, lemma))
        for part in get_conjuncts(lemma.formula if is_unconditional else lemma.fact):
            if part.op == "independent" and part not in recorder.independences:
                recorder.independences.append(part)
            elif part.op != "independent" and part in recorder.facts:
                inactive[part] = None
    while not prove_goal(recorder, line.formula, work_limit):
        if inactive.keys() <= recorder.agenda.keys():
            return None
        recorder.agenda |= inactive
    if not line.is_local:
        return recorder.steps[start:]
    recorder.facts_read = hypothesis_reads
    recorder.is_evident(line.formula)
    steps, facts_read = prune_steps(recorder.steps, recorder.facts_read)
    required_facts |= facts_read
    return steps


@register_tactic("proof.lemma_hypothesis")
def _discharge_hypothesis(recorder: ProofRecorder, lemma: StatementLine) -> bool:
    """Try to prove the hypothesis of `lemma` on `recorder`, and return whether its conclusion is now a fact."""
    with suppress(BudgetExceeded):
        is_proved = EqualityReasoner(recorder).prove_side_condition(lemma.hypothesis, tableau=THOROUGH_TABLEAU)
        if is_proved and recorder.is_evident(lemma.fact):
            recorder.apply_rule(logic.recall_fact, lemma.fact, active=False)
            return recorder.is_evident(lemma.formula)
    return False


def _extract_model(statement: KernelStatement, branch: Branch) -> ChaseModel | None:
    """Return the partitions of the worlds of `branch` for the frame parameters of `statement`, or None."""
    named = [(g, name) for g, name in enumerate(statement.generators) if isinstance(name, str)]
    worlds = list(dict.fromkeys(tuple(labels[g] for g, _ in named) for labels in branch.labels.values()))
    frames = {}
    for index, (_, name) in enumerate(named):
        blocks: dict[int, int] = {}
        for bit, labels in enumerate(worlds):
            blocks[labels[index]] = blocks.get(labels[index], 0) | 1 << bit
        frames[name] = tuple(sorted(blocks.values()))
    return ChaseModel(len(worlds), frames) if worlds else None
