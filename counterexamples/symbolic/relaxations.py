"""Two symbolic executors that avoid forks with auxiliary variables. Each is far faster on some claims only."""

from typing import cast

from counterexamples.symbolic.elimination import iter_branches
from counterexamples.symbolic.execution import Alternatives, SymbolicExecutor
from counterexamples.symbolic.path_conditions import Infeasible, SignConstraint, constrain_sign
from counterexamples.symbolic.polynomials import FactorProduct
from counterexamples.symbolic.rational_functions import RationalFunction, to_rational_function
from counterexamples.symbolic.rewriting import GUARDED_INVERSE, iter_claim_terms
from counterexamples.symbolic.signs import NON_NEGATIVE, NON_ZERO, ZERO
from exact.budget import WorkLimitExceeded
from exact.claims.reference.arithmetic import Arithmetic, Number, UndefinedTermError
from exact.claims.reference.compiler import CompiledTerm, TermCompiler
from exact.claims.reference.evaluator import Evaluator
from exact.claims.terms import MAX, Claim, Term

MAX_AUXILIARY_VARIABLES = 200
_AUXILIARY_DECISION = -1  # the decision to represent a maximum by an auxiliary variable


def has_maxima(claim: Claim) -> bool:
    """Whether `claim` takes a minimum or a maximum, or has a max-product potential."""
    return any(term.op in ("min", "max") or term.sort == MAX for term in iter_claim_terms(claim))


class LinearExecutor(SymbolicExecutor):
    """Leaves case splits to z3, and gives up at the first comparison that is not linear.

    A total of 1 is a constraint, so comparisons of masses stay linear. A maximum is an auxiliary variable that is at
    least each operand and equal to one of them.
    """

    is_relaxation = True

    def count_auxiliary_variables(self, entry_count: int) -> int:
        return min(16 + 6 * entry_count, MAX_AUXILIARY_VARIABLES) if has_maxima(self.evaluator.claim) else 0

    def get_normalizing_arithmetic(self) -> Arithmetic:
        return _UnitTotalArithmetic(self)

    def require_unit_total(self, total: Number) -> None:
        self._make_decision(lambda: {True: [constrain_sign(self._factor_number(total - 1), ZERO)]})

    def find_maximum(self, values: list[Number]) -> Number:
        """Return an auxiliary variable constrained to be the maximum of `values`, unless only one of them can be."""
        ring = self.condition.ring
        if self._used_auxiliary_count == ring.auxiliary_count:
            return super().find_maximum(values)
        unknown = RationalFunction(ring, ring.symbols[ring.unknown_count - 1 - self._used_auxiliary_count], ring.one)

        def list_alternatives() -> Alternatives:
            candidates = self._list_maximum_alternatives(values)
            if len(candidates) == 1:
                return candidates
            differences = tuple(self._factor_number(unknown - values[i]) for i in candidates)
            return {
                _AUXILIARY_DECISION: [
                    *(constrain_sign(difference, NON_NEGATIVE) for difference in differences),
                    SignConstraint(differences, ZERO),
                ]
            }

        decision = self._make_decision(list_alternatives)
        self._used_auxiliary_count += decision == _AUXILIARY_DECISION
        return unknown if decision == _AUXILIARY_DECISION else values[decision]

    def divide(self, a: Number, b: Number) -> Number:
        is_one = self._make_decision(lambda: {self.condition.infer_signs(self._factor_number(b - 1)) == ZERO: []})
        return a if is_one else super().divide(a, b)

    def _factor_number(self, number: Number) -> FactorProduct:
        value = super()._factor_number(number)
        if not all(atom.is_linear for atom, _ in value.factors):
            raise WorkLimitExceeded
        return value


class _UnitTotalArithmetic(Arithmetic):
    """Makes normalization add the constraint that the total is 1, in place of its test for 0 and its division."""

    def __init__(self, executor: LinearExecutor) -> None:
        self._executor = executor

    def find_maximum(self, values: list[Number]) -> Number:
        return self._executor.find_maximum(values)

    def is_equal(self, a: Number, b: Number) -> bool:
        self._executor.require_unit_total(a)
        return False

    def divide(self, a: Number, b: Number) -> Number:
        return a


class _RelaxationCompiler(TermCompiler):
    """Compiles a call of `GUARDED_INVERSE` to `InverseRelaxationExecutor.invert_guarded`."""

    def compile_term(self, term: Term, *, asserted: bool = False) -> CompiledTerm:
        if term.value is not GUARDED_INVERSE:
            return super().compile_term(term, asserted=asserted)
        executor = cast(InverseRelaxationExecutor, self.operations.arithmetic)
        divisor, masses = map(self.compile_term, term.args)
        return lambda names: executor.invert_guarded(divisor(names), masses(names))


class _RelaxationEvaluator(Evaluator):
    compiler_type = _RelaxationCompiler


class InverseRelaxationExecutor(SymbolicExecutor):
    """Represents the inverse of a non-negative number by an auxiliary variable, which avoids a fork on 0.

    The variable is only known to be non-negative and to cancel, so a path may have an outcome that no real values have.
    """

    is_relaxation, is_exact = True, False
    evaluator_type = _RelaxationEvaluator
    substitutes_zeros = False  # auxiliary variables are keyed by the polynomial that they invert, which must not change

    def count_auxiliary_variables(self, entry_count: int) -> int:
        return min(entry_count * (entry_count + 8) // 8, MAX_AUXILIARY_VARIABLES)

    def invert_guarded(self, divisor: Number, masses: list[Number]) -> Number:
        """Return `inverse(divisor)`. Fork an undefined path for where `divisor` is 0 and none of `masses` is."""

        def list_alternatives() -> Alternatives:
            value = SymbolicExecutor._factor_number(self, divisor)
            if not self.condition.infer_signs(value) & ZERO:
                return {False: []}
            constraints = [
                *(constrain_sign(SymbolicExecutor._factor_number(self, mass), NON_ZERO) for mass in masses),
                constrain_sign(value, ZERO),
            ]
            try:
                is_possible = next(iter_branches(self.condition.with_constraints(*constraints)), None) is not None
            except Infeasible:
                is_possible = False
            return {False: [], True: constraints} if is_possible else {False: []}

        if self._make_decision(list_alternatives):
            raise UndefinedTermError
        return self.inverse(divisor)

    def inverse(self, a: Number) -> Number:
        is_unknown = type(a) is RationalFunction and not a.numerator.is_zero()
        inverse = (
            self._divisors.build_auxiliary_inverse(a) if is_unknown and self._decide_signs([a], NON_NEGATIVE) else None
        )
        if inverse is None:
            return super().inverse(a)
        self.condition = self.condition.with_constraints(constrain_sign(self._factor_number(inverse), NON_NEGATIVE))
        return inverse

    def _factor_number(self, number: Number) -> FactorProduct:
        return super()._factor_number(
            self._divisors.cancel_inverses(
                to_rational_function(self.condition.ring, number), self._is_zero_with_divisor
            )
        )

    def _is_zero_with_divisor(self, number: RationalFunction, divisor: RationalFunction) -> bool:
        """Whether `number` is 0 wherever `divisor` is 0 under the path condition."""
        value, factored_divisor = super()._factor_number(number), super()._factor_number(divisor)
        try:
            condition = self.condition.with_constraints(constrain_sign(factored_divisor, ZERO))
            return all(
                not branch.infer_signs(branch.apply_substitutions(value)) & NON_ZERO
                for branch in iter_branches(condition)
            )
        except Infeasible:
            return True
