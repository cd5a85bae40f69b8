"""The two existential operators, `factorizes` and `specializes`, decided without a search."""

from fractions import Fraction
from functools import lru_cache
from math import lcm, prod

from exact.claims.reference import partitions
from exact.claims.reference.arithmetic import Arithmetic, Number
from exact.claims.reference.limits import check_item_count
from exact.claims.reference.partitions import Partition
from exact.claims.reference.tables import DeadlineCheck, Table


def factorizes(p: Table, frames: list[Partition], arithmetic: Arithmetic, check_deadline: DeadlineCheck) -> bool:
    """Whether p is a product of non-negative real potentials, one on each frame.

    That is so when its domain is their join, each of its zeros lies in an element of some frame on which p
    vanishes throughout, and on its support log p is a sum of functions on the frames (Geiger, Meek and
    Sturmfels, 2006).
    """
    if p.frame != partitions.join_all(frames, sum(p.frame)):
        return False
    if any(arithmetic.is_less(a, 0) for a in p.values.values()):
        return False
    support = tuple(x for x in p.frame if not arithmetic.is_equal(p.values[x], 0))
    blocks = tuple(block for frame in frames for block in frame)
    vanishing = [block for block in blocks if not block & sum(support)]
    if not all(x in support or any(x & block for block in vanishing) for x in p.frame):
        return False

    def evaluate_monomial(exponents: dict[int, int], sign: int) -> Number:
        check_deadline()
        return prod(p.values[x] for x, exponent in exponents.items() for _ in range(sign * exponent))

    return arithmetic.are_all_equal(
        [
            (evaluate_monomial(relation, 1), evaluate_monomial(relation, -1))
            for relation in _compute_kernel_basis(support, blocks)
        ]
    )


@lru_cache(maxsize=1024)
def _compute_kernel_basis(support: tuple[int, ...], blocks: tuple[int, ...]) -> list[dict[int, int]]:
    """Return a basis of the integer vectors on `support` that sum to 0 inside each of `blocks`, by Gaussian
    elimination.
    """
    basis = [{x: Fraction(1)} for x in support]
    for block in blocks:
        sums = [sum(weight for x, weight in vector.items() if x & block) for vector in basis]
        pivot = next((i for i, block_sum in enumerate(sums) if block_sum), None)
        if pivot is not None:
            pivot_vector, scale = basis.pop(pivot), sums.pop(pivot)
            for vector, block_sum in zip(basis, sums, strict=True):
                if block_sum:
                    vector.update(
                        {x: vector.get(x, 0) - weight * block_sum / scale for x, weight in pivot_vector.items()}
                    )
    multiples = [lcm(*(weight.denominator for weight in vector.values())) for vector in basis]
    return [{x: int(weight * k) for x, weight in vector.items()} for vector, k in zip(basis, multiples, strict=True)]


def specializes(m: Table, n: Table, arithmetic: Arithmetic, check_deadline: DeadlineCheck) -> bool:
    """Whether `m` arises from `n` by moving mass to subsets.

    By Hall's theorem: both are non-negative with the same sum, and no group of sets of `n` has less mass than the sets
    of `m` that only this group can supply.
    """
    demands, supplies = list(m.values.values()), list(n.values.values())
    if not arithmetic.is_equal(sum(demands), sum(supplies)) or any(
        arithmetic.is_less(a, 0) for a in demands + supplies
    ):
        return False
    suppliers = [sum(1 << i for i, source in enumerate(n.values) if source & event == event) for event in m.values]
    groups = {0}
    for group in suppliers:
        check_deadline()
        groups |= {group | other for other in groups}
        check_item_count(len(groups))
    for group in sorted(groups):
        check_deadline()
        demand = sum(
            a for a, supplier_mask in zip(demands, suppliers, strict=True) if supplier_mask & group == supplier_mask
        )
        if not arithmetic.is_at_most(demand, sum(supplies[i] for i in partitions.list_worlds(group))):
            return False
    return True
