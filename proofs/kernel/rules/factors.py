"""Rules that eliminate and introduce `factorizes`."""

from proofs.kernel.arithmetic import equal, make_factor, multiply
from proofs.kernel.branch import Branch
from proofs.kernel.formulas import coarser
from proofs.kernel.terms import HERE, Formula, Number, get_frame, require


def eliminate_factorization(branch: Branch, fact: Formula) -> Formula:
    """From the `factorizes` formula `fact`, conclude that its function is the product of its factors."""
    require(fact.op == "factorizes", "a factorization is needed")
    branch.require_premise(fact, "the function factorizes")
    function, frames = fact.args
    return equal(function, multiply(*(make_factor(fact, index, HERE) for index in range(len(frames)))))


def introduce_factorization(branch: Branch, goal: Formula, parts: tuple[Number, ...]) -> Formula:
    """Conclude the `factorizes` formula `goal` from `parts`: non-negative factors, one on each of its frames."""
    require(goal.op == "factorizes" and len(goal.args[1]) == len(parts), "one factor for each frame is needed")
    function, frames = goal.args
    for part, frame in zip(parts, frames, strict=True):
        require(not part.signed, "a factor may be negative")
        branch.require_premise(coarser(get_frame(part), frame), "the factor is a function on its frame")
    branch.require_premise(equal(function, multiply(*parts)), "the factors multiply to the function")
    return goal
