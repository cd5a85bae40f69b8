"""Rules for the meet of two partitions. The initial facts of a proof say that it is coarser than both."""

from proofs.kernel.branch import Branch
from proofs.kernel.formulas import agree, coarser, conjoin, for_all_pairs, implies
from proofs.kernel.terms import Formula, Frame, evaluate_at, require


def _get_meet_operands(branch: Branch, meet: Frame) -> tuple[Frame, Frame]:
    require(meet in branch.meets, "the frame is not a meet")
    return branch.meets[meet]


def bound_meet_below(branch: Branch, meet: Frame, bound: Frame) -> Formula:
    """Conclude `bound` ≤ `meet` if `bound` is coarser than both operands of `meet`."""
    for operand in _get_meet_operands(branch, meet):
        branch.require_premise(coarser(bound, operand), "the frame is a lower bound")
    return coarser(bound, meet)


def make_invariance_formula(event: Formula, frame: Frame) -> Formula:
    """Return the formula that `event` is a union of elements of `frame`."""
    return for_all_pairs(
        lambda u, v: implies(conjoin(agree(frame, u, v), evaluate_at(event, u)), evaluate_at(event, v))
    )


def induct_on_meet(branch: Branch, meet: Frame, event: Formula) -> Formula:
    """Conclude that `event` is a union of elements of `meet` = A ∧ B, if it is one of A and of B.

    Worlds that agree on A ∧ B are linked by a path whose steps agree on A or on B; the induction is on its length.
    """
    for operand in _get_meet_operands(branch, meet):
        branch.require_premise(make_invariance_formula(event, operand), "one step keeps the property")
    return make_invariance_formula(event, meet)
