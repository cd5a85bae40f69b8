from random import Random

import pytest

from counterexamples.assignments import AssignmentSpace
from counterexamples.sampling.sampler import AssignmentSampler
from counterexamples.symbolic.rewriting import build_assumption_claim, reduce_branching
from exact.claims.reference.evaluator import Evaluator
from exact.claims.traversal import iter_subterms
from tests.counterexamples.support import build_product_configuration, draw_claim, parse_claim

PARTIAL_DEFINITIONS = """
def ratio(a, b):
    return a / b


def has_unused_quotients(m, n):
    quotients = [m[S] / n[S] for S in focal(m)]
    return True


def has_equal_sums(m, n):
    quotients = [m[S] / n[S] for S in focal(m)]
    return sum(quotients) == sum(quotients)
"""


def has_focal(claim):
    return any(term.op == "focal" for term in iter_subterms(*(step.term for step in claim.steps)))


def draw_instances(claim, random, count):
    space = AssignmentSpace(Evaluator(claim), build_product_configuration(A=random.choice((2, 3))))
    sampler = AssignmentSampler(space, random, is_dense=False)
    return filter(None, (space.build_instance(sampler.draw_assignment()) for _ in range(count)))


def test_a_rewriting_has_the_outcome_of_the_claim():
    random, rewritten_count = Random(1), 0
    for claim in filter(has_focal, (draw_claim(random) for _ in range(80))):
        original_evaluator, rewritten_evaluator = Evaluator(claim), Evaluator(reduce_branching(claim))
        rewritten_count += not has_focal(rewritten_evaluator.claim)
        for instance in draw_instances(claim, random, 10):
            assert rewritten_evaluator.run_claim(instance) == original_evaluator.run_claim(instance), claim.text
    assert rewritten_count > 5


@pytest.mark.parametrize(
    "lines",
    [
        ["assert sum(m[S] / n[S] for S in focal(m)) >= 0"],
        ["assert sum(m[S] * n[T] / (m[T] + n[S]) for S in focal(m) for T in focal(n)) >= 0"],
        ["assert sum(ratio(m[S], n[S]) * n[T] for S in focal(m) for T in focal(n)) >= 0"],
        ["u = sum(m[S] / n[S] for S in focal(m))", "assert defined(u)"],
        ["u = 1 / n[everything]", "assert sum((m - n)[S] * u for S in focal(m - n)) == 0"],
        ["tests = [1 / n[S] < 0 for S in focal(m)]", "assert not all(tests)"],
        ["assert any(a > 0 for a in [1 / n[S] for S in focal(m)])"],
        ["assert has_unused_quotients(m, n)"],
        ["assert has_equal_sums(m, n)"],
    ],
)
def test_a_rewriting_is_undefined_where_the_claim_is(lines):
    claim = parse_claim("A: Frame, m: Mass[A], n: Mass[A]", *lines, definitions=PARTIAL_DEFINITIONS)
    original_evaluator, rewritten_evaluator = Evaluator(claim), Evaluator(reduce_branching(claim))
    pairs = {
        (original_evaluator.run_claim(instance).status, rewritten_evaluator.run_claim(instance).status)
        for instance in draw_instances(claim, Random(1), 150)
    }
    assert len(pairs) > 1 and all(expected == actual for expected, actual in pairs)


@pytest.mark.parametrize(
    ("lines", "keeps_focal"),
    [
        (["assert sum(m[S] * len(elements(S, A)) for S in focal(m)) > 0"], False),
        (["assert sum(m[S] / len(elements(S, A)) for S in focal(m)) > 0"], False),
        (["pairs = [(S, 2 * m[S]) for S in focal(m)]", "assert set_potential(A, pairs + pairs) == m"], False),
        (["pairs = [(S, m[S]) for S in focal(m)]", "assert sum(a * b for S, a in pairs for T, b in pairs) > 0"], False),
        (["pairs = [(1, m[S]) for S in focal(m)]", "assert sum(a for a, b in pairs) > 0"], True),
        (["assert all(S == everything for S in focal(m))"], False),
        (["assert sum(1 for S in focal(m)) > 0"], True),
        (["assert sum(m[S] + 1 for S in focal(m)) > 0"], True),
        (["assert sum(m[S] ** 0 for S in focal(m)) > 0"], True),
        (["assert sum(m[S] / m[S] + n[S] for S in focal(m)) > 0"], True),
        (["assert sum(n[S] for S in focal(m)) > 0"], True),
        (["assert sum(m[S] * min(1 for x in elements(S, A)) for S in focal(m)) > 0"], True),
        (["assert prod(m[S] for S in focal(m)) > 0"], True),
        (["assert defined(sum(m[S] / n[S] for S in focal(m)))"], True),
        (["values = [m[S] for S in focal(m)]", "assert sum(values) < len(values)"], True),
    ],
)
def test_only_sums_of_multiples_of_the_mass_are_extended(lines, keeps_focal):
    assert has_focal(reduce_branching(parse_claim("A: Frame, m: Mass[A], n: Mass[A]", *lines))) == keeps_focal


def test_the_assumption_claim_fails_exactly_where_the_assumptions_hold():
    claim = parse_claim(
        "A: Frame, m: Mass[A]", "assert m == m", "assume(m[everything] > 0)", "assert m[everything] > 0"
    )
    assumption_evaluator = Evaluator(build_assumption_claim(claim))
    pairs = {
        (Evaluator(claim).run_claim(instance).status, assumption_evaluator.run_claim(instance).status)
        for instance in draw_instances(claim, Random(1), 40)
    }
    assert pairs == {("holds", "fails"), ("unmet", "unmet")}
