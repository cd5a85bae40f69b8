import random
from fractions import Fraction
from itertools import count

import pytest

from exact.claims.reader import read_claims
from exact.claims.reference.evaluator import Evaluator
from exact.claims.reference.instances import Instance
from exact.claims.terms import NUMBER, Term
from exact.claims.traversal import (
    BINDERS,
    find_free_names,
    inline_calls,
    iter_subterms,
    make_fold,
    map_subterms,
    substitute,
)

CLAIM_TEXT = """
def add_squares(a, b):
    square = a * a
    return sum(x * x for x in [b]) + square

@claim
def c(s: Weight, t: Weight):
    assert sum(add_squares(s, y) * add_squares(y, t) for y in [s, t]) == sum(z + s for z in [t, 1])
"""
(CLAIM,) = read_claims(CLAIM_TEXT)
LEFT, RIGHT = CLAIM.steps[0].term.args


def evaluate(term, s, t):
    return Evaluator(CLAIM).evaluate_term(term, Instance(1, {"s": s, "t": t}))


def make_name_generator():
    counter = count()
    return lambda name: f"{name}:{next(counter)}"


def replace_products(term):
    return Term("add", NUMBER, term.args) if term.op == "multiply" else term


def list_bound_names(term):
    return [term.value] * (term.op in BINDERS) + [name for arg in term.args for name in list_bound_names(arg)]


def test_shared_subterms_are_visited_once():
    term = Term("name", NUMBER, value="s")
    for _ in range(60):
        term = Term("add", NUMBER, (term, term))
    visited = []
    mapped = map_subterms(term, lambda node: visited.append(node.op) or node)
    assert len(visited) == len(list(iter_subterms(term))) == len(list(iter_subterms(mapped))) == 61
    assert make_fold(lambda _, sizes: 1 + sum(sizes))(term) == 2**61 - 1
    assert find_free_names(term) == {"s"}


def test_iteration_enters_calls_and_free_names_do_not():
    assert {term.value for term in iter_subterms(LEFT) if term.op == "name"} >= {"a", "square", "x", "y"}
    assert find_free_names(LEFT) == {"s", "t"}


def test_map_subterms_rewrites_every_node_outside_called_bodies():
    assert evaluate(LEFT, 2, 3) == 8 * 13 + 13 * 18
    assert evaluate(map_subterms(LEFT, replace_products), 2, 3) == 8 + 13 + 13 + 18


@pytest.mark.parametrize("copy", [substitute, inline_calls])
def test_substitution_equals_evaluation_at_the_replacement(copy):
    result, rng = copy(LEFT, {"s": RIGHT}, make_name_generator(), lambda term: term), random.Random(0)
    bound_names = list_bound_names(result)
    assert len(bound_names) == len(set(bound_names)) >= 3
    assert any(term.op in ("call", "let") for term in iter_subterms(result)) == (copy is substitute)
    for _ in range(20):
        s, t = (Fraction(rng.randint(0, 9), 9) for _ in range(2))
        assert evaluate(result, s, t) == evaluate(LEFT, evaluate(RIGHT, s, t), t)


def test_inlining_passes_an_unused_bound_term_to_the_transform():
    text = "def f(a):\n    unused = 1 / a\n    return a\n@claim\ndef c(t: Weight):\n    assert f(t) == t"
    visited = []
    result = inline_calls(read_claims(text)[0].steps[0].term, {}, str, lambda term: visited.append(term.op) or term)
    assert "divide" in visited
    assert {term.op for term in iter_subterms(result)} == {"equal", "name"}
