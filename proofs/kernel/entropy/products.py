"""What an equation between products of marginals of one potential says about entropies.

Write p_S for the marginal of p on the frame S, and p_∅ for its total. If p is 0, all entropies are taken to be 0.

Necessary: on the support of p every marginal is positive. Taking logarithms and expectations there turns
Π p_S^k(S) = 1 into Σ k(S) H(S) = 0, provided that Σ k(S) = 0 or the total is 1.

Sufficient: let q = Π p_Ci / p_Si, where each Si lies inside Ci and inside C1 ∪ ... ∪ Ci−1, and let T be the union.
Summing over the last factor first shows that q totals at most 1 on T. By Gibbs's inequality
Σ (H(Ci) − H(Si)) − H(T) = E log(p_T / q) is not negative, and it is 0 only if q = p_T everywhere. The conditional
independence of A and B given C is the case q = p_AC · p_BC / p_C.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import reduce
from operator import or_
from typing import NamedTuple

from proofs.kernel.entropy.formulas import TRUE, Form, Formula, conjoin, make_inequality, subtract_forms


class Product(NamedTuple):
    """Π p_S^k over the (S, k) `factors`, of which there is at least one. It is 0 wherever one of these p_S is."""

    factors: tuple[tuple[int, int], ...]

    @property
    def domain(self) -> int:
        return join_frames(frame for frame, _ in self.factors)


def join_frames(frames: Iterable[int]) -> int:
    return reduce(or_, frames, 0)


def translate_equation(
    left: Product, right: Product, close: Callable[[int], int], *, is_normalized: bool
) -> tuple[Formula, Formula]:
    """Return a consequence of `left` = `right` at every world, and a consequence of its negation.

    `close` adds to a frame the generators that are known to be coarser. `is_normalized` says that p totals 1.
    """
    exponents = Counter[int]()
    for side, sign in ((left, 1), (right, -1)):
        for frame, exponent in side.factors:
            exponents[close(frame)] += sign * exponent
    if exponents.total() != 0 and not is_normalized:
        return TRUE, TRUE
    form: dict[int, int] = {frame: k for frame, k in exponents.items() if k and frame != close(0)}
    top = close(join_frames(form))
    supports = [[close(frame) for frame, _ in side.factors] for side in (left, right)]
    whole = close(left.domain | right.domain)
    for sign in (-1, 1) if form.get(top, 0) > 0 else (1, -1):
        quotient = Counter({frame: sign * k for frame, k in form.items()})
        quotient[top] += 1
        # The sides agree on the support of p_whole. Off it, a side is 0 if it has the factor p_whole or is 0 with q.
        if _is_factorization(quotient, top, close) and all(
            whole in support or (top == whole and all(_is_covered(frame, support) for frame in +quotient))
            for support in supports
        ):
            divergence: Form = {frame: sign * k for frame, k in form.items()}
            return make_inequality(subtract_forms({}, divergence)), make_inequality(divergence, is_strict=True)
    difference: Form = dict(form.items())
    return conjoin(make_inequality(difference), make_inequality(subtract_forms({}, difference))), TRUE


def _is_covered(frame: int, support: list[int]) -> bool:
    return any(frame & ~finer == 0 for finer in support)


def _is_factorization(exponents: Counter[int], top: int, close: Callable[[int], int]) -> bool:
    """Whether Π p_S^k is a product q of conditionals whose frames join to `top`, as the module describes."""
    numerators, denominators = list((+exponents).elements()), list((-exponents).elements())
    denominators += [0] * (len(numerators) - len(denominators))
    if len(numerators) != len(denominators) or close(join_frames(numerators)) != top:
        return False
    while numerators:
        candidates = []
        for index, frame in enumerate(numerators):
            shared = frame & close(join_frames(numerators[:index] + numerators[index + 1 :]))
            candidates += [
                ((shared & ~given).bit_count(), frame, given) for given in denominators if not given & ~shared
            ]
        if not candidates:
            return False
        _, frame, given = min(candidates)
        numerators.remove(frame)
        denominators.remove(given)
    return True
