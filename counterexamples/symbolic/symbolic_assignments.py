"""Assignments in which some entries are unknowns."""

from collections.abc import Iterator, Sequence

from counterexamples.assignments import Assignment, AssignmentSpace
from counterexamples.symbolic.execution import ExecutionPath, SymbolicExecutor
from counterexamples.symbolic.path_conditions import PathCondition, constrain_sign
from counterexamples.symbolic.polynomials import FactorProduct, PolynomialRing
from counterexamples.symbolic.rational_functions import RationalFunction, to_rational_function
from counterexamples.symbolic.signs import NON_NEGATIVE, POSITIVE, ZERO
from exact.budget import Budget
from exact.claims.reference.arithmetic import EXACT_ARITHMETIC, Arithmetic, Number
from exact.claims.reference.instances import Instance
from exact.claims.terms import MAX

EntryId = tuple[str, int]  # the name of a parameter, and the key of one of its entries

SPARE_SYMBOL_COUNT = 24


class SymbolicAssignment:
    """`assignment` with one unknown for each of `unknown_groups`, which are lists of entries of one parameter.

    A total of 1 is not a constraint: a normalized parameter is its entries divided by their sum, so signs follow from
    coefficients.
    """

    def __init__(
        self,
        space: AssignmentSpace,
        assignment: Assignment,
        unknown_groups: Sequence[Sequence[EntryId]],
        executor: SymbolicExecutor,
        budget: Budget,
    ) -> None:
        self.space, self.assignment, self.unknown_groups, self.executor = space, assignment, unknown_groups, executor
        auxiliary_count = executor.count_auxiliary_variables(len(unknown_groups))
        self.ring = ring = PolynomialRing(
            len(unknown_groups) + auxiliary_count, SPARE_SYMBOL_COUNT, budget, auxiliary_count=auxiliary_count
        )
        signed_names = {parameter.name for parameter in space.numeric_parameters if parameter.kind.is_signed}
        self._constraints = [
            constrain_sign(ring.unknowns[i], NON_NEGATIVE)
            for i, group in enumerate(unknown_groups)
            if group[0][0] not in signed_names
        ]
        self._normalization_equations: list[FactorProduct] = []  # total - 1, for each scale-invariant parameter
        symbolic_entries = self._fill_unknowns(self._build_symbols(0))
        constant_entries = self._fill_unknowns([0] * len(unknown_groups))
        for parameter in space.numeric_parameters:
            name, kind = parameter.name, parameter.kind
            if kind.is_scale_invariant:
                total = to_rational_function(ring, sum(symbolic_entries[name].values())).numerator
                self._constraints.append(constrain_sign(ring.factor(total), POSITIVE))
                if kind.sort != MAX and not any(constant_entries[name].values()):
                    self._normalization_equations.append(ring.factor(total - 1))

    def iter_paths(self) -> Iterator[ExecutionPath]:
        """Return the executor's paths, which cover all values of the unknowns that the parameter types allow."""

        def build_symbolic_instance(condition: PathCondition) -> Instance | None:
            return self.build_instance(
                self._build_symbols(condition.zero_mask if self.executor.substitutes_zeros else 0),
                self.executor.get_normalizing_arithmetic(),
            )

        return self.executor.iter_paths(self.ring, self._constraints, build_symbolic_instance)

    def build_instance(self, values: Sequence[Number], arithmetic: Arithmetic = EXACT_ARITHMETIC) -> Instance | None:
        """Return the instance with `values` for the unknowns, or None if a parameter to be normalized has total 0."""
        return self.space.build_instance(self._fill_unknowns(values), arithmetic)

    def constrain_totals(self, condition: PathCondition) -> PathCondition:
        """Return `condition` with all totals fixed at 1. It has the same instances, and often a lower degree."""
        return condition.with_constraints(
            *(
                constrain_sign(condition.apply_substitutions(normalization_equation), ZERO)
                for normalization_equation in self._normalization_equations
            )
        )

    def _build_symbols(self, zero_mask: int) -> list[RationalFunction]:
        ring = self.ring
        return [
            RationalFunction(ring, ring.zero if zero_mask >> i & 1 else ring.symbols[i], ring.one)
            for i in range(ring.unknown_count)
        ]

    def _fill_unknowns(self, values: Sequence[Number]) -> Assignment:
        assignment = {
            name: dict(value) if isinstance(value, dict) else value for name, value in self.assignment.items()
        }
        for group, value in zip(self.unknown_groups, values, strict=False):
            for name, key in group:
                assignment[name][key] = value
        return assignment
