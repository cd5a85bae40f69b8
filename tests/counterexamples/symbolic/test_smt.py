import _thread
import threading
from time import monotonic

import pytest

from counterexamples.symbolic import smt
from counterexamples.symbolic.budgets import create_budget
from counterexamples.symbolic.path_conditions import PathCondition, constrain_sign
from counterexamples.symbolic.polynomials import PolynomialRing
from counterexamples.symbolic.signs import NEGATIVE, POSITIVE, ZERO
from exact.budget import DeadlineExceeded, WorkLimitExceeded


def build_condition(unknown_count, *constraints):
    """Return the path condition of `constraints`: pairs of a function of the unknowns and its allowed signs."""
    ring = PolynomialRing(unknown_count, 0, create_budget(10**7))
    return PathCondition(ring).with_constraints(
        *(constrain_sign(ring.factor(make(*ring.symbols)), signs) for make, signs in constraints)
    )


def build_hard_condition():
    """The Cauchy-Schwarz inequality in eight dimensions fails nowhere, which z3 cannot show."""

    def compute_difference(*x):
        pairs = list(zip(x[:8], x[8:], strict=True))
        return sum(a * b for a, b in pairs) ** 2 - sum(a * a for a, _ in pairs) * sum(b * b for _, b in pairs)

    return build_condition(16, (compute_difference, POSITIVE))


def test_z3_answers_unsat_sat_and_unknown():
    solver, budget = smt.FeasibilitySolver(), create_budget(30_000)
    assert (
        solver.check_feasibility(build_condition(2, (lambda x, y: x * x + y * y - x * y, NEGATIVE)), budget).status
        == "unsat"
    )
    root = solver.check_feasibility(build_condition(1, (lambda x: x * x - 2, ZERO), (lambda x: x, POSITIVE)), budget)
    assert (root.status, root.rounded_indices, round(root.point[0] * 1000)) == ("sat", (0,), 1414)
    assert solver.check_feasibility(build_hard_condition(), budget).status == "unknown"


def test_the_deadline_stops_z3():
    with pytest.raises(DeadlineExceeded):
        smt.FeasibilitySolver().check_feasibility(build_hard_condition(), create_budget(10**9, monotonic() + 0.2))


def test_work_that_z3_does_not_count_is_stopped(monkeypatch):
    monkeypatch.setattr(smt, "STEPS_PER_UNIT", 10**4)
    with pytest.raises(WorkLimitExceeded):
        smt.FeasibilitySolver().check_feasibility(build_hard_condition(), create_budget(10**5))


def test_ctrl_c_stops_z3():
    condition, solver = build_hard_condition(), smt.FeasibilitySolver()
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.2, _thread.interrupt_main).start()
        solver.check_feasibility(condition, create_budget(10**9))
