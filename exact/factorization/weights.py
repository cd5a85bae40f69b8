"""The masses of two factors whose supports are given, by z3.

With no forbidden pair, a combination equals the mass exactly when their tables of the F-measure agree. At each level
that table is the product of the factors' own tables. So the left factor's is λ times the margin of the rows, and the
right factor's 1/λ times the distribution of the columns. Once the scales λ are known, the rest is linear.
"""

from collections import defaultdict
from collections.abc import Sequence
from enum import Enum, auto
from fractions import Fraction
from itertools import count, islice
from typing import NamedTuple

from exact.budget import Budget, BudgetExceeded
from exact.factorization.levels import LevelTable
from exact.factorization.split import BlockMasks, MassByMask
from exact.smt import Query, Solution, Solver, declare_variables, format_number, format_sum

_FIRST_STEPS = 50_000
_TACTICS = ("smt", "qfnra")
_MAX_ROUNDINGS = 12
_ROUNDING_DIGITS = (2, 8, 30)


class SolveFailure(Enum):
    """The reason why no rational masses were found."""

    IMPOSSIBLE = auto()
    IRRATIONAL = auto()
    UNDECIDED = auto()


class _MarginEquation(NamedTuple):
    """The masses of `sets` add up to `share` times the factor's scale at `level`."""

    level: int
    share: Fraction
    sets: list[int]


class _System:
    """Real variables, and z3's solutions of constraints on them within `budget`. Both are SMT-LIB text."""

    def __init__(self, budget: Budget) -> None:
        self._budget, self._solver = budget, Solver()
        self._variables: list[str] = []

    def add_variable(self) -> str:
        self._variables.append(f"x{len(self._variables)}")
        return self._variables[-1]

    def solve(
        self, constraints: Sequence[str], outputs: Sequence[str], *, attempts: int | None = None
    ) -> Solution | None:
        """Return values of `outputs` in a solution, or None if there is none.

        z3's two tactics alternate with growing limits, since each stalls on systems that the other solves at once.
        Raises `BudgetExceeded` when the time or the `attempts` are used up.
        """
        script = "\n".join([declare_variables(self._variables), *(f"(assert {each})" for each in constraints)])
        for attempt in islice(count(), attempts):
            tactic, steps = _TACTICS[attempt % 2], _FIRST_STEPS * 2 ** (attempt // 2)
            query = Query(script, outputs, tactic, steps, seed=attempt, digits=max(_ROUNDING_DIGITS))
            solution = self._solver.solve(query, self._budget.check_deadline)
            if solution.status != "unknown":
                return solution if solution.status == "sat" else None
        raise BudgetExceeded("z3 gave no answer")

    def make_rational(self, solution: Solution, constraints: Sequence[str]) -> Solution | None:
        """Return a solution with rational outputs, if moving those of `solution` a few times finds one."""
        for _ in range(_MAX_ROUNDINGS):
            if not solution.irrational:
                return solution
            name, root = next(iter(solution.irrational.items()))
            roundings = (_format_fraction(round(solution.values[name], digits)) for digits in _ROUNDING_DIGITS)
            for move in (*(f"(= {name} {value})" for value in roundings), f"(distinct {name} {root})"):
                if moved := self.solve([*constraints, move], list(solution.values)):
                    constraints, solution = [*constraints, move], moved
                    break
            else:
                break
        return None


def _format_fraction(value: Fraction) -> str:
    return format_number(*value.as_integer_ratio())


class _FactorEquations:
    """The linear equations of one factor."""

    def __init__(self, side: int, tables: Sequence[LevelTable], projections: dict[int, int], system: _System) -> None:
        self._system = system
        self.scales = [system.add_variable() for _ in tables]
        self._masses = {event: system.add_variable() for event in projections}
        self._equations = []
        for level, table in enumerate(tables):
            margin, total = table.compute_margin(side), sum(table.cells.values()) if side else 1
            covering: dict[int, list[int]] = {part: [] for part in margin}
            for event, projection in projections.items():
                if projection & table.level == table.level:
                    covering.setdefault(event & table.level, []).append(event)
            self._equations += [
                _MarginEquation(level, margin.get(p, Fraction()) / total, s) for p, s in covering.items()
            ]
        self._multipliers = [system.add_variable() for _ in self._equations]

    def build_constraints(self, scales: Sequence[str]) -> list[str]:
        """Return the linear constraints on the masses, given the factor's `scales` at each level."""
        return [f"(>= {mass} 0.0)" for mass in self._masses.values()] + [
            f"(= {format_sum(self._masses[event] for event in sets)} (* {_format_fraction(share)} {scales[level]}))"
            for level, share, sets in self._equations
        ]

    def solve_masses(self, scales: Sequence[str]) -> MassByMask | None:
        """Return non-negative masses for the rational `scales`, or None if there are none."""
        if (solution := self._system.solve(self.build_constraints(scales), list(self._masses.values()))) is None:
            return None
        return {event: value for event, name in self._masses.items() if (value := solution.values[name])}

    def derive_cut(self, scales: Sequence[str]) -> str:
        """Return a linear inequality that all feasible scales satisfy and `scales` violate.

        Farkas's lemma gives one.
        """
        columns = defaultdict(list)
        for multiplier, equation in zip(self._multipliers, self._equations, strict=True):
            for event in equation.sets:
                columns[event].append(multiplier)

        def combine_equations(multipliers: Sequence[str], scales: Sequence[str]) -> str:
            pairs = zip(multipliers, self._equations, strict=True)
            return format_sum(f"(* {y} {_format_fraction(share)} {scales[level]})" for y, (level, share, _) in pairs)

        constraints = [f"(>= {format_sum(column)} 0.0)" for column in columns.values()]
        constraints.append(f"(= {combine_equations(self._multipliers, scales)} (- 1.0))")
        solution = self._system.solve(constraints, self._multipliers)
        assert solution is not None
        return f"(>= {combine_equations([_format_fraction(y) for y in solution.values.values()], self.scales)} 0.0)"


def find_masses(
    tables: Sequence[LevelTable], supports: Sequence[Sequence[int]], common: BlockMasks, budget: Budget
) -> list[MassByMask] | SolveFailure:
    """Return unnormalised rational masses on the two `supports` that reproduce `tables`, or the reason for having none.

    One pair of supports may use half of the remaining `budget`, so that other pairs are tried too.
    """
    system = _System(Budget.from_timeout(budget.remaining_seconds / 2))
    projections = [{event: common.saturate(event) for event in support} for support in supports]
    try:
        return _solve_bilinear_system(
            system, *(_FactorEquations(side, tables, projections[side], system) for side in (0, 1))
        )
    except BudgetExceeded:
        return SolveFailure.UNDECIDED


def _solve_bilinear_system(
    system: _System, left: _FactorEquations, right: _FactorEquations
) -> list[MassByMask] | SolveFailure:
    """Solve the equations `left` and `right`, whose scales are reciprocal, for rational masses.

    Most systems are solved directly. For the others, scales are proposed and excluded by cuts in turn (Benders, 1962).
    """
    scale_constraints = [f"(= {left.scales[0]} 1.0)"]
    for scale, inverse in zip(left.scales, right.scales, strict=True):
        scale_constraints += [f"(> {scale} 0.0)", f"(> {inverse} 0.0)", f"(= (* {scale} {inverse}) 1.0)"]
    equations = [*left.build_constraints(left.scales), *right.build_constraints(right.scales)]
    try:
        solution = system.solve([*scale_constraints, *equations], left.scales, attempts=1)
    except BudgetExceeded:
        solution = system.solve(scale_constraints, left.scales)
    while solution is not None:
        rational = system.make_rational(solution, scale_constraints)
        if rational is None:
            if (solution := system.solve([*scale_constraints, *equations], left.scales)) is None:
                break
            if (rational := system.make_rational(solution, [*scale_constraints, *equations])) is None:
                return SolveFailure.IRRATIONAL
        factor_masses = []
        for factor, exponent in ((left, 1), (right, -1)):
            scales = [_format_fraction(rational.values[scale] ** exponent) for scale in left.scales]
            if masses := factor.solve_masses(scales):
                factor_masses.append(masses)
            else:
                scale_constraints.append(factor.derive_cut(scales))
        if len(factor_masses) == 2:
            return factor_masses
        solution = system.solve(scale_constraints, left.scales)
    return SolveFailure.IMPOSSIBLE
