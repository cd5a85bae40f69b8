"""The verdict `bounded` depends on `is_decided`, so it is tested against the reference evaluator and on injected
errors.
"""

from contextlib import suppress
from fractions import Fraction
from itertools import islice
from random import Random

import pytest

from counterexamples.assignments import AssignmentSpace
from counterexamples.portfolio import ValueSearch
from counterexamples.results import CounterexampleFound, InstanceRecorder
from counterexamples.sampling.sampler import AssignmentSampler
from counterexamples.sampling.small_values import iter_small_assignments
from counterexamples.symbolic.decision import decide_configuration
from counterexamples.symbolic.model_finder import ModelFinder, Satisfiable
from counterexamples.symbolic.relaxations import InverseRelaxationExecutor, LinearExecutor
from counterexamples.symbolic.rewriting import reduce_branching
from exact.budget import Budget, WorkLimitExceeded
from exact.claims.reference.evaluator import Evaluator, FrameMismatchError, replay_instance
from tests.counterexamples.support import (
    INDEPENDENCE_DEFINITION,
    RULE_DEFINITIONS,
    build_product_configuration,
    draw_claim,
    parse_claim,
)

PAIR = "A: Frame, m: Mass[A], n: Mass[A]"
MASSES = f"{PAIR}, S: Subset[A]"
POTENTIALS = "A: Frame, p: Potential[A], r: Potential[A], x: Element[A]"
MAXIMA = "A: Frame, p: MaxPotential[A], r: MaxPotential[A]"
THREE_VARIABLES = "A: Variable, B: Variable, C: Variable, p: Distribution[A | B | C]"


def run_decision(parameters, *lines, frames, effort=1):
    claim = parse_claim(parameters, *lines, definitions=RULE_DEFINITIONS + INDEPENDENCE_DEFINITION)
    result = ValueSearch(claim).decide_all_values(frames, effort=effort)
    assert result.is_finished
    assert not result.counterexample or (
        not result.is_decided and replay_instance(claim, result.counterexample).status == "fails"
    )
    assert not result.example or replay_instance(claim, result.example).status in ("holds", "fails")
    return result


def test_no_small_or_random_instance_fails_a_random_claim_that_was_decided():
    random, decided_count = Random(2), 0
    for _ in range(40):
        claim, frames = draw_claim(random), build_product_configuration(A=2)
        if ValueSearch(claim).decide_all_values(frames, effort=1).is_decided:
            decided_count += 1
            evaluator = Evaluator(claim)
            space = AssignmentSpace(evaluator, frames)
            sampler = AssignmentSampler(space, Random(decided_count), is_dense=False)
            for assignment in [
                *islice(iter_small_assignments(space), 150),
                *(sampler.draw_assignment() for _ in range(100)),
            ]:
                instance = space.build_instance(assignment)
                assert not instance or evaluator.run_claim(instance).status != "fails", claim.text
    assert decided_count > 8


@pytest.mark.parametrize(
    ("parameters", "lines", "frames", "effort"),
    [
        (
            PAIR,
            ["assert dempster(dempster(m, n), m) == dempster(m, dempster(n, m))"],
            build_product_configuration(A=3),
            0,
        ),
        (PAIR, ["assert yager_rule(m, n) == yager_rule(n, m)"], build_product_configuration(A=4), 1),
        (
            PAIR,
            [
                "assert proportional_rule(m, n) == proportional_rule(n, m)",
                "assert bel(proportional_rule(m, n), everything) == 1",
            ],
            build_product_configuration(A=3),
            2,
        ),
        (
            MASSES,
            ["assert bel(m, S) <= sum(pignistic(m)[x] for x in elements(S, A)) <= pl(m, S)"],
            build_product_configuration(A=4),
            0,
        ),
        (MASSES, ["assert bel(m, S) + pl(m, ~S) == 1"], build_product_configuration(A=4), 0),
        (PAIR, ["assume(m[everything] > 0)", "assert defined(dempster(m, n))"], build_product_configuration(A=3), 0),
        (
            PAIR,
            ["assume(all(q(m, T) == q(n, T) for T in subsets(A)))", "assert m == n"],
            build_product_configuration(A=4),
            2,
        ),
        (MASSES, ["assume(specializes(m, n))", "assert pl(m, S) <= pl(n, S)"], build_product_configuration(A=2), 1),
        (
            POTENTIALS,
            ["assert p / p == support(p) and p / r * r == p * support(r)"],
            build_product_configuration(A=3),
            0,
        ),
        (POTENTIALS, ["assert total(p * r) ** 2 <= total(p * p) * total(r * r)"], build_product_configuration(A=3), 1),
        (MAXIMA, ["assert total(p * r) <= total(p) * total(r)"], build_product_configuration(A=3), 1),
        (
            "A: Frame, m: SignedMass[A]",
            ["assume(m[everything] != 0)", "assert total(m * m / m) == 1"],
            build_product_configuration(A=1),
            0,
        ),
        (
            PAIR,
            ["assume(conflict_free(m, n))", "assert yager_rule(m, n) == m * n"],
            build_product_configuration(A=3),
            0,
        ),
        (
            "A: Frame, p: Distribution[A], r: Distribution[A]",
            ["assert sum(abs(p[x] - r[x]) for x in A) == 2 - 2 * sum(min(p[x], r[x]) for x in A)"],
            build_product_configuration(A=4),
            2,
        ),
        (
            "A: Frame, u: MinPossibility[A], v: MinPossibility[A], w: MinPossibility[A]",
            ["assert (u * v) * w == u * (v * w)"],
            build_product_configuration(A=4),
            1,
        ),
        ("s: Weight, t: Weight", ["assert s + t - s * t <= 1"], build_product_configuration(), 0),
        (
            THREE_VARIABLES,
            ["assume(positive(p) and ci(p, A, B, C) and ci(p, A, C, B))", "assert ci(p, A, B | C, bottom)"],
            build_product_configuration(A=2, B=2, C=2),
            1,
        ),
        (
            THREE_VARIABLES,
            [
                "assume(ci(p, A, B, bottom) and ci(p, A, B, C))",
                "assert ci(p, A, C, bottom) or ci(p, B, C, bottom)",
            ],
            build_product_configuration(A=2, B=2, C=2),
            1,
        ),
    ],
)
def test_true_claims_are_decided_with_an_instance_that_meets_the_assumptions(parameters, lines, frames, effort):
    result = run_decision(parameters, *lines, frames=frames, effort=effort)
    assert result.is_decided
    assert result.example


@pytest.mark.parametrize(
    ("parameters", "lines"),
    [
        # At one value with a large denominator.
        (PAIR, ["assert (m * n)[empty] != 1234 / 5677"]),
        (MASSES, ["assert defined(1 / (m[S] - 355 / 1131))"]),
        (MASSES, ["assume(m[S] == n[S] + 17 / 9973)", "assert n[S] != 5 / 977"]),
        (MASSES, ["assert not 0.3141592 < pl(dempster(m, n), S) < 0.3141593"]),
        (POTENTIALS, ["assert (289 * p[x] ** 2 - 49) ** 2 + (r[x] - 1e9) ** 2 > 0"]),
        ("A: Frame, m: SignedMass[A]", ["assert m[everything] != -1001 / 7"]),
        # At a tie.
        (MAXIMA, ["assume(positive(p * r))", "assert len(elements(solutions(p * r, everything), A)) == 1"]),
        (POTENTIALS, ["assume(positive(p))", "assert min(p[y] for y in A) < max(p[y] for y in A)"]),
        # At a zero.
        (POTENTIALS, ["assert p / r * r == p"]),
        (PAIR, ["assert len(focal(m)) == 3"]),
        (PAIR, ["assert sum(m[T] / m[T] for T in focal(m)) == 3"]),
        (PAIR, ["assert sum(m[T] * n[T] / (m[T] + n[T]) for T in focal(m)) > 0"]),
        (PAIR, ["assert defined(dempster(m, n))"]),
        (POTENTIALS, ["assert (total(p) * unit(p)) / transport(p, bottom) == unit(p)"]),
        ("A: Frame, t: Weight", ["assert t * (1 - t) > 0"]),
        # Only because a value may be negative, or the empty set may have one.
        ("A: Frame, m: SignedMass[A], S: Subset[A]", ["assert bel(m, S) <= pl(m, S)"]),
        ("A: Frame, m: SetPotential[A]", ["assert q(m, empty) == pl(m, everything)"]),
    ],
)
def test_a_claim_that_fails_only_at_rare_values_is_refuted(parameters, lines):
    assert run_decision(parameters, *lines, frames=build_product_configuration(A=2)).counterexample


@pytest.mark.parametrize("executor_type", [LinearExecutor, InverseRelaxationExecutor])
def test_a_relaxation_alone_never_decides_a_random_claim_that_has_a_counterexample(executor_type):
    random, refuted_count = Random(3), 0
    for _ in range(40):
        claim, frames = draw_claim(random), build_product_configuration(A=2)
        if ValueSearch(claim).find_counterexample(frames, samples=40).counterexample:
            refuted_count += 1
            evaluator = Evaluator(claim)
            model_finder = ModelFinder(InstanceRecorder(evaluator), random, use_solver=True)
            space, executor = AssignmentSpace(evaluator, frames), executor_type(reduce_branching(claim))
            with suppress(CounterexampleFound, Satisfiable, WorkLimitExceeded):
                budget = Budget(30_000)
                assert not decide_configuration(space, executor, model_finder, budget, is_original=False), claim.text
    assert refuted_count > 15


def test_the_single_failing_value_is_found():
    result = run_decision("t: Weight", "assert 289 * t * t != 49", frames=build_product_configuration(), effort=0)
    assert result.counterexample.values["t"] == Fraction(7, 17)


def test_an_irrational_counterexample_is_neither_a_witness_nor_a_decision():
    result = run_decision("t: Weight", "assert 2 * t * t != 1", frames=build_product_configuration())
    assert (result.is_irrational, result.is_decided, result.counterexample) == (True, False, None)


def test_a_rational_point_of_a_circle_is_found():
    result = run_decision(
        "s: Weight, t: Weight", "assume(0 < s < 1)", "assert s * s + t * t != 1", frames=build_product_configuration()
    )
    assert result.counterexample


def test_a_failure_where_the_claim_is_undefined_does_not_count():
    """The rewriting reads x / 0 as 0, and fails where n[T] is 0."""
    result = run_decision(
        MASSES, "assert sum(m[T] * n[T] / n[T] for T in focal(m)) == 1", frames=build_product_configuration(A=2)
    )
    assert result.is_decided
    assert result.undefined_count


def test_an_equation_that_is_defined_on_one_side_only_is_reported():
    result = run_decision(
        "t: Weight", "assert (t - 3 / 11) / (t - 3 / 11) == 1", frames=build_product_configuration(), effort=0
    )
    assert result.is_decided
    assert result.one_sided.values["t"] == Fraction(3, 11)


def test_unsatisfiable_assumptions_are_decided_without_an_example():
    result = run_decision(
        MASSES, "assume(bel(m, S) > pl(m, S))", "assert m != m", frames=build_product_configuration(A=3)
    )
    assert (result.is_decided, result.met_count, result.example) == (True, 0, None)


def test_a_frame_mismatch_at_one_value_is_raised_with_a_concrete_instance():
    with pytest.raises(FrameMismatchError) as raised:
        run_decision(
            POTENTIALS, "assert p[everything if r[x] == 13 / 7 else x] >= 0", frames=build_product_configuration(A=2)
        )
    assert Fraction(13, 7) in raised.value.instance.values["r"].values.values()


def test_a_search_that_reaches_its_work_limit_decides_nothing():
    assert not run_decision(
        MASSES, "assert len(focal(m * n)) <= len(focal(m)) * len(focal(n))", frames=build_product_configuration(A=4)
    ).is_decided


def test_an_inequality_that_needs_z3_is_not_decided_without_it():
    line = "assert total(p * r) ** 2 <= total(p * p) * total(r * r)"
    assert not run_decision(POTENTIALS, line, frames=build_product_configuration(A=3), effort=0).is_decided
