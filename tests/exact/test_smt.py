import subprocess
import sys
from fractions import Fraction

import pytest
import z3

from exact.smt import Query, Solver, declare_variables, format_number

# Cauchy-Schwarz in eight dimensions fails nowhere, which z3 cannot show.
NAMES = [f"{letter}{index}" for letter in "ab" for index in range(8)]
AB, AA, BB = ("(+ " + " ".join(f"(* {x}{i} {y}{i})" for i in range(8)) + ")" for x, y in ("ab", "aa", "bb"))
HARD = Query(f"{declare_variables(NAMES)} (assert (> (* {AB} {AB}) (* {AA} {BB})))", [], "qfnra-nlsat", 2**31)


def solve(constraint):
    query = Query(f"{declare_variables('x')} (assert {constraint})", ["x"], "qfnra-nlsat", 10**8)
    return Solver().solve(query, lambda: None)


def test_a_long_negative_number_makes_the_round_trip():
    assert solve(f"(= x {format_number(-3, 10**5000)})").values == {"x": Fraction(-3, 10**5000)}


def test_an_irrational_solution_is_satisfiable_and_has_an_exact_term():
    constraint = "(> x 0.0) (= (* x x) 2.0)"
    solution = solve(f"(and {constraint})")
    assert solution.status == "sat" and float(solution.values["x"]) == pytest.approx(2**0.5)
    assert solve(f"(and {constraint} (distinct x {solution.irrational['x']}))").status == "unsat"


def test_a_malformed_script_raises_in_the_caller():
    with pytest.raises(z3.Z3Exception, match="unknown constant y"):
        solve("(= x y)")


def test_a_call_that_ignores_the_interrupt_is_abandoned_and_the_process_exits_cleanly():
    program = f"""
import threading
from exact import smt
from exact.smt import Query
smt._Job.interrupt = lambda _: None
polls = iter(range(20))
solver = smt.Solver()
try:
    solver.solve({HARD!r}, lambda: next(polls))
except StopIteration:
    print(threading.active_count(), solver.solve(Query("(assert false)", [], "smt", 1000), lambda: None).status)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (0, "2 unsat\n", "")
