"""Symbolic execution: the evaluator runs on unknowns, and forks at each comparison that can have either result."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from counterexamples.symbolic.path_conditions import Infeasible, PathCondition, SignConstraint, constrain_sign
from counterexamples.symbolic.polynomials import FactorProduct, PolynomialRing
from counterexamples.symbolic.rational_functions import DivisorTable, RationalFunction, to_rational_function
from counterexamples.symbolic.rewriting import iter_claim_terms
from counterexamples.symbolic.signs import (
    ANY_SIGN,
    NEGATIVE,
    NON_NEGATIVE,
    NON_POSITIVE,
    NON_ZERO,
    POSITIVE,
    ZERO,
    Signs,
)
from exact.budget import WorkLimitExceeded
from exact.claims.operators import Backend, is_declined
from exact.claims.reference.arithmetic import Arithmetic, FrameMismatchError, Number
from exact.claims.reference.evaluator import Evaluator, Outcome
from exact.claims.reference.instances import Instance
from exact.claims.terms import Claim

Alternatives = dict[
    int, list[SignConstraint]
]  # each possible result of a comparison, with the constraints under which it occurs


class ExecutionPath(NamedTuple):
    """All values that satisfy `condition` have `outcome`, which is None if they cause a frame mismatch."""

    condition: PathCondition
    outcome: Outcome | None


class _PendingPath(NamedTuple):
    """A path still to run: the `decisions` that lead to it, and the `constraints` that its last decision adds."""

    decisions: list[int]
    condition: PathCondition
    constraints: list[SignConstraint]


class SymbolicExecutor(Arithmetic):
    """An arithmetic that decides each comparison of `claim` for a whole path, and queues the alternatives.

    A queued path is run from the start with its recorded decisions. It reaches the same comparisons, because a
    `RationalFunction` cannot be inspected outside this class.
    """

    is_relaxation = False  # if it reaches its work limit, the next executor is tried
    is_exact = True  # all values that satisfy the condition of a path have its outcome
    evaluator_type = Evaluator
    substitutes_zeros = True  # unknowns that the path condition forces to 0 may be replaced by 0
    condition: PathCondition
    _divisors: DivisorTable

    def __init__(self, claim: Claim) -> None:
        self.evaluator = self.evaluator_type(claim, self)
        self._path_work = 30 + sum(1 for _ in iter_claim_terms(claim))
        self._is_declined = any(is_declined(term, Backend.SYMBOLIC) for term in iter_claim_terms(claim))
        self._decisions: list[int] = []
        self._decision_index = self._used_auxiliary_count = 0
        self._pending_paths: list[_PendingPath] = []

    def count_auxiliary_variables(self, entry_count: int) -> int:
        """Return how many auxiliary variables this executor needs for `entry_count` unknown entries."""
        return 0

    def get_normalizing_arithmetic(self) -> Arithmetic:
        """Return the arithmetic that normalizes the parameters."""
        return self

    def iter_paths(
        self,
        ring: PolynomialRing,
        initial_constraints: list[SignConstraint],
        build_instance: Callable[[PathCondition], Instance | None],
    ) -> Iterator[ExecutionPath]:
        """Yield paths that cover all values that satisfy `initial_constraints`.

        `build_instance` returns the claim's instance in the unknowns of `ring`, for a path condition. For a claim with
        an operator that this backend declines, `WorkLimitExceeded` is raised at once, so nothing is decided.
        """
        if self._is_declined:
            raise WorkLimitExceeded
        self.evaluator.operations.deadline = ring.budget.deadline
        self._pending_paths = [_PendingPath([], PathCondition(ring), initial_constraints)]
        while self._pending_paths:
            self._decisions, condition, constraints = self._pending_paths.pop()
            self._decision_index, self._used_auxiliary_count, self._divisors = 0, 0, DivisorTable(ring)
            try:
                self.condition = condition.with_constraints(*constraints)
                ring.budget.charge_work(self._path_work)
                if instance := build_instance(self.condition):
                    outcome = self.evaluator.run_claim(instance)
                    yield ExecutionPath(self.condition, outcome)
            except FrameMismatchError:
                yield ExecutionPath(self.condition, None)
            except Infeasible:
                continue

    def is_equal(self, a: Number, b: Number) -> bool:
        if type(b) is int and b == 0:  # a divisor or a focal set, which is not 0 in general
            return not self._decide_signs([a], NON_ZERO)
        return self._decide_signs([a - b], ZERO)

    def are_all_equal(self, pairs: Iterable[tuple[Number, Number]]) -> bool:
        return self._decide_signs([a - b for a, b in pairs], ZERO)

    def is_less(self, a: Number, b: Number) -> bool:
        return self._decide_signs([a - b], NEGATIVE)

    def is_at_most(self, a: Number, b: Number) -> bool:
        return self._decide_signs([a - b], NON_POSITIVE)

    def find_maximum(self, values: list[Number]) -> Number:
        return values[self._make_decision(lambda: self._list_maximum_alternatives(values))]

    def divide(self, a: Number, b: Number) -> Number:
        if type(b) is not RationalFunction:
            return a * super().divide(1, b)
        return self._divisors.divide(to_rational_function(b.ring, a), b)

    def _decide_signs(self, numbers: list[Number], expected_signs: Signs) -> bool:
        """Decide whether all `numbers` have one of `expected_signs`.

        If both results are possible, True is explored first.
        """

        def list_alternatives() -> Alternatives:
            undecided = []
            for value in map(self._factor_number, numbers):
                signs = self.condition.infer_signs(value)
                if not signs & expected_signs:
                    return {False: []}
                if signs & ~expected_signs:
                    undecided.append(value)
            if not undecided:
                return {True: []}
            constraints = [constrain_sign(value, expected_signs) for value in undecided]
            return {True: constraints, False: [SignConstraint(tuple(undecided), ANY_SIGN & ~expected_signs)]}

        return bool(self._make_decision(list_alternatives))

    def _list_maximum_alternatives(self, values: list[Number]) -> Alternatives:
        """Map the index of each of `values` that can be the first maximum to the constraints under which it is."""
        get_difference = cache(lambda i, j: self._factor_number(values[i] - values[j]))
        candidates: list[int] = []
        for i in range(len(values)):
            if all(self.condition.infer_signs(get_difference(j, i)) & NEGATIVE for j in candidates):
                candidates = [
                    *(j for j in candidates if self.condition.infer_signs(get_difference(j, i)) & POSITIVE),
                    i,
                ]
        return {
            i: [
                constrain_sign(get_difference(j, i), NEGATIVE)
                if j < i
                else constrain_sign(get_difference(i, j), NON_NEGATIVE)
                for j in candidates
                if j != i
            ]
            for i in candidates
        }

    def _factor_number(self, number: Number) -> FactorProduct:
        """Return a factored polynomial in the remaining unknowns that has the sign of `number`."""
        return self.condition.apply_substitutions(
            self._divisors.factor_number(to_rational_function(self.condition.ring, number))
        )

    def _make_decision(self, list_alternatives: Callable[[], Alternatives]) -> int:
        """Return the next recorded decision, or else fork on the result of `list_alternatives`."""
        if self._decision_index == len(self._decisions):
            self._decisions.append(self._fork_path(list(list_alternatives().items())))
        self._decision_index += 1
        return self._decisions[self._decision_index - 1]

    def _fork_path(self, alternatives: list[tuple[int, list[SignConstraint]]]) -> int:
        """Take the first feasible of `alternatives` and queue those after it.

        Raises `Infeasible` if none is feasible.
        """
        condition = self.condition
        while alternatives:
            decision, constraints = alternatives.pop(0)
            with suppress(Infeasible):
                self.condition = condition.with_constraints(*constraints) if constraints else condition
                self._pending_paths += [
                    _PendingPath([*self._decisions, other], condition, other_constraints)
                    for other, other_constraints in reversed(alternatives)
                ]
                return decision
        raise Infeasible
