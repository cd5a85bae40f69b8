"""Counterexamples whose weights are not small integers: optimize on each support, then find a rational point.

The unknowns are the logarithms of the weights of binary tuples. Gauss-Newton steps keep the assumed equations true,
and gradient steps along them make the assertion fail. Then ratios of weights are fixed at simple fractions until no
freedom is left. If the remaining weights are rational too, continued fractions recover them.
"""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from math import lcm

import numpy as np

from counterexamples.supports.generators import Array, Outcomes, list_binary_supports, make_classes, make_grid
from counterexamples.supports.prefilter import FloatEvaluator, UnsupportedTermError, Valuation, make_scope
from counterexamples.supports.search import SupportSearch
from exact.claims.terms import SUM, Term
from exact.claims.traversal import flatten_operands

MAX_FRAMES = 5
MAX_ENUMERATED_FRAMES = 4
START_COUNT = 384  # on 16 tuples; fewer on more
STEP_SIZES = [0.7] * 10 + [0.2] * 3 + [0.0] * 3
MAX_LOG_RATIO = 9.0  # between two weights
DIFFERENCE_STEP = 1e-6
DAMPING = 1e-7
MAX_RESIDUAL = 1e-5
MIN_VIOLATION = 1e-4
ROUNDED_POINTS = 6
ROUNDINGS_PER_POINT = 48
NEWTON_STEPS = 9
MAX_DENOMINATOR = 10**6


def optimize_weights(search: SupportSearch, seed: int) -> None:
    """Try to improve `search.best`, for each assertion that compares two numbers or two valuations."""
    claim = search.claim
    if (
        len(claim.frames) > MAX_FRAMES
        or search.subject.kind.sort != SUM
        or any(p.size not in (None, 2) for p in claim.frames)
    ):
        return
    assumptions: list[Term] = []
    for step in claim.steps:
        for term in flatten_operands("and", step.term) if step.action != "let" else ():
            if step.action == "assume":
                assumptions.append(term)
            elif search.best is None:
                with suppress(UnsupportedTermError), np.errstate(all="ignore"):
                    _Optimizer(search, assumptions, term, np.random.default_rng(seed)).run()


class _Optimizer:
    def __init__(self, search: SupportSearch, assumptions: list[Term], goal: Term, random: np.random.Generator) -> None:
        self.search, self.assumptions, self.goal, self.random = search, assumptions, goal, random
        self.scope = make_scope(search.claim)
        self.frame_count = len(search.claim.frames)
        self.size = 1 << self.frame_count
        self.classes = make_classes(make_grid(self.frame_count))[:, None, :]
        self.equations = []
        for term in assumptions:
            with suppress(UnsupportedTermError):
                if self._make_evaluator(np.ones((1, self.size))).compare(term, self.scope).op == "equal":
                    self.equations.append(term)

    def run(self) -> None:
        supports = self._list_supports()
        if not len(supports):
            return
        masks = np.resize(self.random.permutation(supports), (START_COUNT * 16 // max(16, self.size), self.size))
        points = self.random.normal(scale=1.5, size=masks.shape)
        for step_size in STEP_SIZES:
            points = self._step(points, masks, step_size)
            points = np.clip(points - np.where(masks, points, -np.inf).max(axis=1, keepdims=True), -MAX_LOG_RATIO, 0)
        residuals, margins = self._measure(points, masks)
        is_feasible = (np.abs(residuals).max(axis=1) < MAX_RESIDUAL) & self._admit(np.exp(points) * masks)
        found = np.flatnonzero(is_feasible & (margins < -MIN_VIOLATION))
        for row in sorted(found, key=lambda row: (masks[row].sum(), margins[row]))[:ROUNDED_POINTS]:
            for weights in sorted(self._round(points[row], masks[row]), key=sum)[:ROUNDED_POINTS]:
                if self.search.try_candidate(self.classes[:, 0].tolist(), weights):
                    return

    def _make_evaluator(self, weights: Array) -> FloatEvaluator:
        self.search.evaluator.operations.check_deadline()
        outcomes = Outcomes(self.classes, np.full((self.frame_count, 1), 2), weights)
        return FloatEvaluator(self.search.claim, self.search.subject, outcomes)

    def _list_supports(self) -> Array:
        """Return masks of the tuples with a weight, such that both sides of each equation have the same zeros."""
        if self.frame_count <= MAX_ENUMERATED_FRAMES:
            listed = [list_binary_supports(count, self.frame_count) for count in range(2, self.size + 1)]
            masks = np.concatenate([(supports[:, :, None] == np.arange(self.size)).any(axis=1) for supports in listed])
        else:
            masks = self.random.random((8192, self.size)) < self.random.random((8192, 1)) * 0.9 + 0.2
            masks = np.unique(masks[masks.sum(axis=1) > 1], axis=0)
        evaluator = self._make_evaluator(masks)
        is_admitted = self._admit(masks * (1 + self.random.random(masks.shape)), only_supports=True)
        for term in self.equations:
            _, left, right = evaluator.compare(term, self.scope)
            if isinstance(left, Valuation):
                is_admitted &= ((left.values > 0) == (right.values > 0)).all(axis=1)
        return masks[is_admitted]

    def _admit(self, weights: Array, *, only_supports: bool = False) -> Array:
        """Return the rows of `weights` that meet the assumptions other than equations."""
        evaluator = self._make_evaluator(weights)
        others = [term for term in self.assumptions if term not in self.equations]
        verdicts = [
            evaluator.judge(term, self.scope)[0] for term in others if term.op == "positive" or not only_supports
        ]
        return np.asarray(np.all([evaluator.always, *verdicts], axis=0))

    def _measure(self, points: Array, masks: Array) -> tuple[Array, Array]:
        """Return the residuals of the equations, and a margin that is negative where the assertion fails."""
        evaluator = self._make_evaluator(np.exp(points) * masks)
        residuals = [np.zeros((len(points), 1))]
        for term in self.equations:
            _, left, right = evaluator.compare(term, self.scope)
            if isinstance(left, Valuation):
                residuals.append(np.log(left.values / right.values))
            else:
                residuals.append(np.broadcast_to(left - right, len(points))[:, None])
        op, left, right = evaluator.compare(self.goal, self.scope)
        if isinstance(left, Valuation):
            margins = -np.abs(left.values - right.values).sum(axis=1) / left.values.sum(axis=1)
        else:
            margins = (right - left) / (np.abs(left) + np.abs(right) + 1e-3)
            margins = -np.abs(margins) if op == "equal" else margins
        finite = np.nan_to_num(np.concatenate(residuals, axis=1), posinf=0, neginf=0)
        return finite, np.nan_to_num(np.broadcast_to(margins, len(points)), posinf=0, neginf=0)

    def _differentiate(self, points: Array, masks: Array) -> tuple[Array, Array, Array]:
        """Return the residuals, their derivatives by each unknown, and the derivatives of the margin."""
        shifted = points[:, None, :] + DIFFERENCE_STEP * np.eye(self.size + 1, self.size)
        residuals, margins = self._measure(shifted.reshape(-1, self.size), np.repeat(masks, self.size + 1, axis=0))
        residuals, margins = residuals.reshape(len(points), self.size + 1, -1), margins.reshape(len(points), -1)
        jacobian = (residuals[:, :-1] - residuals[:, -1:]) / DIFFERENCE_STEP
        return residuals[:, -1], jacobian, (margins[:, :-1] - margins[:, -1:]) / DIFFERENCE_STEP

    def _solve(self, jacobian: Array, vectors: Array) -> Array:
        normal = jacobian @ jacobian.transpose(0, 2, 1)
        damping = DAMPING * (1 + 1e-6 * normal.trace(axis1=1, axis2=2))[:, None, None]
        return np.asarray(np.linalg.solve(normal + damping * np.eye(self.size), vectors))

    def _step(self, points: Array, masks: Array, step_size: float) -> Array:
        residuals, jacobian, gradient = self._differentiate(points, masks)
        solved = self._solve(
            jacobian, np.concatenate([jacobian @ residuals[:, :, None], DAMPING * gradient[:, :, None]], axis=2)
        )
        correction, tangent = solved[:, :, 0], solved[:, :, 1]
        correction /= np.maximum(1, np.linalg.norm(correction, axis=1, keepdims=True) / 2)
        return np.asarray(
            points - correction - step_size * tangent / (np.linalg.norm(tangent, axis=1, keepdims=True) + 1e-6)
        )

    def _round(self, point: Array, mask: Array) -> Iterator[list[int]]:
        """Yield integer weights near `point` that seem to satisfy the equations and to fail the assertion."""
        support = np.flatnonzero(mask)
        rank = np.linalg.matrix_rank(self._differentiate(point[None], mask[None])[1][0], tol=1e-4)
        constraints = np.zeros((ROUNDINGS_PER_POINT, self.size, max(0, len(support) - 1 - rank)))
        targets = np.zeros((ROUNDINGS_PER_POINT, constraints.shape[2]))
        for row in range(ROUNDINGS_PER_POINT):
            order, max_denominator = self.random.permutation(support), 1 << row % 6
            for column in range(constraints.shape[2]):
                pair = [order[column + 1], self.random.choice(order[: column + 1])]
                low, high = sorted(pair, key=lambda index: point[index])
                constraints[row, [high, low], column] = 1, -1
                ratio = Fraction(np.exp(point[high] - point[low])).limit_denominator(max_denominator)
                targets[row, column] = np.log(float(ratio))
        points, masks = np.tile(point, (ROUNDINGS_PER_POINT, 1)), np.tile(mask, (ROUNDINGS_PER_POINT, 1))
        for _ in range(NEWTON_STEPS):
            residuals, jacobian, _ = self._differentiate(points, masks)
            residuals = np.concatenate([residuals, (points[:, None, :] @ constraints)[:, 0] - targets], axis=1)
            jacobian = np.concatenate([jacobian, constraints], axis=2)
            points = points - np.clip(self._solve(jacobian, jacobian @ residuals[:, :, None])[:, :, 0], -2, 2)
        for row in np.flatnonzero(self._measure(points, masks)[1] < 0).tolist():
            ratios = np.exp(points[row] - points[row, support].max()) * mask
            fractions = [Fraction(ratio).limit_denominator(MAX_DENOMINATOR) for ratio in ratios.tolist()]
            if np.allclose(np.array(fractions, float), ratios, rtol=1e-11, atol=0):
                denominator = lcm(*(fraction.denominator for fraction in fractions))
                yield [int(fraction * denominator) for fraction in fractions]
