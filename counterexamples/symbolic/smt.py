"""Deciding with z3 whether a path condition is feasible."""

from time import monotonic, process_time
from typing import Literal, NamedTuple

import exact.smt as smt
from counterexamples.symbolic.path_conditions import PathCondition, SignConstraint
from counterexamples.symbolic.points import Point
from counterexamples.symbolic.polynomials import AtomicFactor, FactorProduct
from counterexamples.symbolic.signs import NEGATIVE, NON_NEGATIVE, NON_POSITIVE, NON_ZERO, POSITIVE, ZERO
from exact.budget import Budget, DeadlineExceeded, WorkLimitExceeded

_RELATIONS = {NEGATIVE: "<", ZERO: "=", POSITIVE: ">", NON_POSITIVE: "<=", NON_ZERO: "distinct", NON_NEGATIVE: ">="}
STEPS_PER_UNIT = 2  # of z3's resource count, for one unit of work
QUERY_SETUP_WORK = 1500
# z3 does not count its work on algebraic numbers. It is stopped this many CPU seconds after its work limit.
GRACE_CPU_SECONDS = 0.3


class FeasibilityResult(NamedTuple):
    """z3's answer.

    `point` is in the remaining unknowns, and is rounded at `rounded_indices`, where it is irrational.
    """

    status: Literal["sat", "unsat", "unknown"]
    point: Point | None = None
    rounded_indices: tuple[int, ...] = ()


class FeasibilitySolver:
    """Checks path conditions with z3, and charges z3's own resource count to the budget."""

    def __init__(self) -> None:
        self._solver = smt.Solver()

    def check_feasibility(self, condition: PathCondition, budget: Budget) -> FeasibilityResult:
        """Try two z3 tactics on `condition` in turn. The first gets half of the remaining work of `budget`."""
        names = [f"x{i}" for i in range(condition.ring.unknown_count)]
        lines = [smt.declare_variables(names)]
        for atom in condition.list_atoms():
            budget.charge_work(
                len(atom.polynomial) * (6 + len(condition.ring.symbols) // 10) * condition.ring.cost_factor
            )
            lines.append(f"(define-fun a{atom.serial} () Real {_format_polynomial(atom)})")
        lines += [f"(assert {_format_constraint(c)})" for c in condition.list_constraints()]
        # Cylindrical decomposition is complete. Linearisation is not, but copes with many more unknowns.
        tactics = ["smt", "qfnra-nlsat"] if condition.is_linear() else ["qfnra-nlsat", "smt"]
        for index, tactic in enumerate(tactics):
            budget.charge_work(QUERY_SETUP_WORK)
            steps = 1 + STEPS_PER_UNIT * budget.remaining_work // (len(tactics) - index)
            solution = self._solve_query(smt.Query("\n".join(lines), names, tactic, steps), budget)
            if solution.status == "sat":
                rounded_indices = tuple(i for i, name in enumerate(names) if name in solution.irrational)
                return FeasibilityResult("sat", [solution.values[name] for name in names], rounded_indices)
            if solution.status == "unsat":
                return FeasibilityResult("unsat")
        return FeasibilityResult("unknown")

    def _solve_query(self, query: smt.Query, budget: Budget) -> smt.Solution:
        """Solve `query` and charge `budget`.

        Raises if its deadline passes, or the CPU time that its work stands for.
        """
        cpu_deadline = process_time() + GRACE_CPU_SECONDS + budget.remaining_work / 1e6

        def check_budget() -> None:
            if monotonic() > budget.deadline:
                raise DeadlineExceeded
            if process_time() > cpu_deadline:
                budget.record_work(budget.remaining_work)
                raise WorkLimitExceeded

        solution = self._solver.solve(query, check_budget)
        budget.record_work(solution.steps // STEPS_PER_UNIT)
        return solution


def _format_polynomial(atom: AtomicFactor) -> str:
    terms = []
    for powers, coefficient in atom.polynomial.terms():
        unknowns = "".join(f" x{i}" * int(powers[i]) for i in atom.degrees)
        terms.append(f"(* {smt.format_number(int(coefficient.p), int(coefficient.q))} 1.0{unknowns})")
    return smt.format_sum(terms)


def _format_product(value: FactorProduct) -> str:
    factors = "".join(f" a{atom.serial}" * (1 if is_odd else 2) for atom, is_odd in value.factors)
    return f"(* {'1.0' if value.sign == POSITIVE else '(- 1.0)'}{factors})"


def _format_constraint(constraint: SignConstraint) -> str:
    disjuncts = (f"({_RELATIONS[constraint.signs]} {_format_product(value)} 0.0)" for value in constraint.products)
    return f"(or false {' '.join(disjuncts)})"
