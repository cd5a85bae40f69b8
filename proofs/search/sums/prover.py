"""From a claim to a certificate of the calculus of sums."""

from collections import deque
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from exact.budget import Budget, BudgetExceeded
from exact.claims.terms import Claim
from proofs.kernel.combination import SUMS_FORMAT
from proofs.kernel.sums.checker import list_initial_facts
from proofs.kernel.sums.terms import Formula, Node, clear_caches, list_subterms, work_hook
from proofs.kernel.sums.translation import Goal, translate_claim
from proofs.kernel.terms import CertificateError
from proofs.search.sums import logarithms, simplifiers, tactics
from proofs.search.sums.branch import Branch, Lemma, Reason, resolve_conflict
from proofs.search.sums.model import list_parts
from proofs.search.sums.tableau import Tableau, Tactic
from proofs.search.sums.work import WorkMeter

SIMPLIFIERS = (
    simplifiers.derive_certainties,
    simplifiers.drop_implied_guards,
    logarithms.separate_sums,
    simplifiers.cancel_alternating_sums,
    simplifiers.collapse_pinned_sums,
    simplifiers.compare_factorwise,
    simplifiers.take_logarithms,
    simplifiers.extract_denominators,
    simplifiers.merge_denominators,
)
TACTICS = (
    logarithms.compare_logarithms,
    tactics.invert_mobius,
    tactics.weight_hypotheses,
    tactics.compare_termwise,
    logarithms.bound_by_tangent,
    tactics.combine_termwise,
    tactics.derive_events,
    simplifiers.collapse_sums,
    tactics.compare_termwise_speculatively,
    simplifiers.bound_probabilities,
)


class SumAttempt(NamedTuple):
    """A certificate, or else what stopped the proof."""

    certificate: dict[str, Any] | None
    obstacle: str = ""


class Pass(NamedTuple):
    """One attempt at a goal, with `work` units at first.

    The hypotheses about sums of entries are used fully, or are `passive`: no tactic takes them apart, or `omitted`.
    """

    effort: int
    hypotheses: Literal["used", "passive", "omitted"]
    work: int
    simplifiers: tuple[Tactic, ...] = SIMPLIFIERS


# A unit of work takes about 10 microseconds.
PASSES = (
    Pass(0, "passive", 60_000),
    Pass(0, "used", 25_000),
    Pass(1, "passive", 25_000),
    Pass(0, "passive", 25_000, ()),
    Pass(1, "used", 25_000),
    Pass(2, "used", 25_000),
)
# After many lemmas, a goal often needs none of them, or follows from them by substitution.
LEMMA_PASSES = Pass(0, "omitted", 25_000), Pass(0, "used", 25_000)
MIN_LEMMA_COUNT = 3
PASS_WORK_GROWTH = 4


def _has_sums_of_entries(formula: Formula) -> bool:
    return any(list_parts(part, "entry") for part in list_parts(formula, "sum"))


def _run_pass(hypotheses: list[Lemma], attempt: Pass, meter: WorkMeter) -> Reason | None:
    """Try to refute `hypotheses`, of which the last is the negated goal."""
    branch = Branch()
    for hypothesis in hypotheses:
        if (
            attempt.hypotheses != "omitted"
            or hypothesis is hypotheses[-1]
            or not _has_sums_of_entries(hypothesis.conclusion)
        ):
            branch.add(hypothesis)
    if attempt.hypotheses != "used":
        branch.stale.update(part for hypothesis in hypotheses[:-1] for part in list_subterms(hypothesis.conclusion))
        branch.stale -= list_subterms(hypotheses[-1].conclusion)
    return Tableau(attempt.simplifiers, TACTICS, meter, attempt.effort).close(branch)


def _prove_goal(goal: Goal, meter: WorkMeter) -> list[Lemma] | None:
    """Return the hypotheses of `goal` and then the steps that refute them, or None.

    The passes take turns, and each that runs out of work is repeated with more.
    """
    hypotheses = [Lemma("hypothesis", (), fact) for fact in list_initial_facts(goal)]
    has_lemmas = sum(map(_has_sums_of_entries, goal.hypotheses)) >= MIN_LEMMA_COUNT
    passes = dict.fromkeys([*(LEMMA_PASSES if has_lemmas else ()), *PASSES])
    has_sums = any(list_parts(hypothesis, "sum") for hypothesis in goal.hypotheses)
    queue = deque((attempt, attempt.work) for attempt in passes if has_sums or attempt != PASSES[1])
    while queue:
        attempt, units = queue.popleft()
        conflict, interruption_count = None, meter.interruption_count
        with meter.limit_attempt(units):
            conflict = _run_pass(hypotheses, attempt, meter)
        if conflict is not None:
            used, stack = set(hypotheses), [resolve_conflict(conflict)]
            while stack:
                if (lemma := stack.pop()) not in used:
                    used.add(lemma)
                    stack += lemma.premises
            return hypotheses + sorted(used.difference(hypotheses), key=lambda lemma: lemma.serial_number)
        if meter.interruption_count > interruption_count:
            queue.append((attempt, units * PASS_WORK_GROWTH))
    return None


def _encode_certificate(proofs: list[list[Lemma]]) -> dict[str, Any]:
    terms: list[Any] = []
    indices: dict[Node, int] = {}

    def encode(operand: Any) -> Any:
        if isinstance(operand, tuple):
            return [encode(part) for part in operand]
        if not isinstance(operand, Node):
            return operand
        if operand not in indices:
            data = [str(item) if operand.op == "polynomial" else item for item in operand.data]
            terms.append([operand.op, encode(operand.args), data])
            indices[operand] = len(terms) - 1
        return indices[operand]

    encoded = []
    for lemmas in proofs:
        positions: dict[Node, int] = {}
        steps, fact_count = [], 0
        for lemma in lemmas:
            if lemma.rule == "resolution":
                steps.append([lemma.rule, encode(lemma.operands), [positions[p.conclusion] for p in lemma.premises]])
            elif lemma.conclusion in positions and lemma.rule != "hypothesis":
                continue
            elif lemma.rule != "hypothesis":
                steps.append([lemma.rule, *encode(lemma.operands)])
            positions[lemma.conclusion] = fact_count
            fact_count += 1
        encoded.append(steps)
    return {"format": SUMS_FORMAT, "terms": terms, "proofs": encoded}


def _describe_goal(claim: Claim, goal: Goal) -> str:
    text = f"`{claim.steps[goal.step_index].term.text}`"
    return {"fits": f"that the events in {text} fit", "defined": f"that {text} is defined", "assert": f"of {text}"}[
        goal.role
    ]


def find_sum_certificate(
    claim: Claim, budget: Budget, *, is_truth_known: bool = False, is_refuted: Callable[[], bool] = lambda: False
) -> SumAttempt:
    """Search for a proof of `claim` within `budget`; if `is_truth_known`, only that its assertions are defined.

    If no proof is found quickly, `is_refuted` is called, and the search ends if it returns True.
    """
    clear_caches()
    meter, proofs, subject = WorkMeter(budget, is_refuted), [], "of the claim"
    try:
        with work_hook.set(meter.charge_unit):
            for goal in translate_claim(claim, is_truth_known=is_truth_known):
                subject = _describe_goal(claim, goal)
                if (proof := _prove_goal(goal, meter)) is None:
                    return SumAttempt(None, f"no tactic found a proof {subject}")
                proofs.append(proof)
    except CertificateError as error:
        return SumAttempt(None, error.cause)
    except BudgetExceeded, RecursionError:
        return SumAttempt(None, f"the search for a proof {subject} reached its limit")
    return SumAttempt(_encode_certificate(proofs))
