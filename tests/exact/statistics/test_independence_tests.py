import random
from collections import Counter
from itertools import product

import pytest

from exact.errors import LimitError, SeparoidError
from exact.statistics.independence_tests import independence_tests
from exact.statistics.records import Records

NESTED = ["a", "ab", "abc", "abcd"]
OVERLAPPING = ["ab", "bc", "cd", "abc"]
XY = {("p", "r"): 6, ("p", "st"): 4, ("q", "r"): 3, ("q", "st"): 2}


def make_records(weights):
    """Return the records with the counts `weights`, in which each letter of a cell is a value."""
    return Records("XYZ", {tuple(map(frozenset, row)): count for row, count in weights.items()})


def run_tests(weights, **options):
    return independence_tests(make_records(weights), "X", "Y", given="Z", **options)


def measure_rejection_rates(weights, size, runs=200, **options):
    rng = random.Random(0)
    tests = [
        run_tests(Counter(rng.choices(list(weights), list(weights.values()), k=size)), **options) for _ in range(runs)
    ]
    return sum(t.joint.rejected for t in tests) / runs, sum(t.conditional.rejected for t in tests) / runs


def make_independent_weights(sets, shares=(1, 1, 1, 1)):
    return {(x, y, z): w * share for (x, y), w in XY.items() for z, share in zip(sets, shares, strict=True)}


@pytest.mark.parametrize(
    ("weights", "size"),
    [
        (make_independent_weights(NESTED), 400),
        (make_independent_weights(OVERLAPPING), 400),
        (make_independent_weights(NESTED, (30, 10, 2, 1)), 40),
    ],
)
def test_a_true_null_is_rejected_at_about_the_nominal_rate(weights, size):
    joint, conditional = measure_rejection_rates(weights, size)
    assert 0.04 <= joint <= 0.15
    assert conditional <= 0.14


def test_the_level_holds_with_structural_zeros_in_a_sparse_table():
    weights = make_independent_weights(NESTED, (4, 3, 2, 1))
    zeros = {cell: weights.pop(cell) for cell in [("p", "r", "a"), ("q", "r", "ab"), ("q", "st", "abc")]}
    assert 0.03 <= measure_rejection_rates(weights, 50, runs=120, impossible=make_records(zeros))[0] <= 0.16


def test_the_tests_of_the_paper_miss_their_level():
    joint, conditional = measure_rejection_rates(make_independent_weights(NESTED, (1, 1, 1, 5)), 400, method="paper")
    assert joint < 0.01
    assert measure_rejection_rates(make_independent_weights(list("abcd")), 400, method="paper")[1] > 0.25 > conditional


def test_a_planted_dependence_is_detected():
    weights = make_independent_weights(NESTED) | {("p", "r", "abcd"): 2, ("q", "st", "abcd"): 1, ("q", "r", "abcd"): 8}
    assert min(measure_rejection_rates(weights, 600, runs=40)) > 0.9


def test_conditional_independence_is_not_model_7():
    """Independent given Z, though neither given the exact set of Z nor of Z itself."""
    weights = {("p", "r", "ab"): 200, ("q", "r", "ab"): 100, ("q", "r", "bc"): 100, ("q", "s", "bc"): 100}
    tests = run_tests(weights | {("p", "s", "b"): 300, ("q", "s", "b"): 200})
    assert tests.joint.rejected
    assert tests.conditional.p_value == 1
    assert [(level.level, level.records) for level in tests.conditional.levels] == [
        ((("a", "b"),), 300),
        ((("b",),), 1000),
        ((("b", "c"),), 200),
    ]


def test_only_the_papers_method_misses_a_dependence_at_an_intersection():
    weights = {("p", "r", "ab"): 50, ("q", "s", "bc"): 50}
    assert run_tests(weights).conditional.rejected
    assert not run_tests(weights, method="paper").conditional.rejected


def test_degrees_of_freedom_with_a_cell_that_is_impossible():
    weights = {cell: 10 * w for cell, w in make_independent_weights(NESTED).items() if cell[:2] != ("q", "r")}
    impossible = Records(["Y", "X"], [("r", "q")])
    calibrated = run_tests(weights, impossible=impossible)
    assert (calibrated.joint.table.degrees_of_freedom, calibrated.conditional.rejected) == (6, False)
    assert run_tests(weights, impossible=impossible, method="paper").joint.table.degrees_of_freedom == 5
    assert run_tests(weights).conditional.rejected


def test_recoding_separates_sets_that_differ():
    weights = {cell: 20 * w for cell, w in make_independent_weights(list("abcd")).items()}
    tests = run_tests(weights | {("p", "r", "b"): 10, ("p", "r", "d"): 10})
    assert [group.sets for group in tests.recoding] == [((("a",),), (("c",),)), ((("b",),), (("d",),))]
    assert run_tests(weights).recoding == ()


def test_recoding_pools_sets_below_the_window():
    tests = run_tests(make_independent_weights(list("abcd"), (1, 1, 2, 10)))
    window = tests.joint.window
    assert (window.low, window.high) == (24, 100)
    assert [window.classify_count(size) for size in tests.joint.sizes.values()] == ["below", "below", "inside", "above"]
    assert [group.records for group in tests.recoding] == [30, 30, 150]


def test_several_variables_in_a_group():
    rows = [(0, 0, {0, 1}, {0}), (1, 1, {1, 2}, {0, 1}), (0, 1, {0, 1}, {1})]
    tests = independence_tests(Records("XYUV", rows), "X", "Y", given=["U", "V"])
    sizes = {level.level: level.records for level in tests.conditional.levels}
    assert len(sizes) == 5
    assert sizes[("1",), ("0",)] == sizes[("1",), ("1",)] == 2


def test_the_order_of_the_records_does_not_matter():
    rows = [(x, y, z) for x, y, z in product("pq", "rs", ["a", "b"])] + [("p", "r", "a")] * 5
    one, other = (independence_tests(Records("XYZ", order), "X", "Y", given="Z") for order in (rows, rows[::-1]))
    assert one == other
    assert one.joint.table.simulated


def test_invalid_input_is_rejected():
    data = make_records(make_independent_weights(NESTED))
    for call, message in [
        (lambda: independence_tests(data, "X", "X"), "named twice"),
        (lambda: independence_tests(data, "X", "y"), "did you mean Y"),
        (lambda: independence_tests(data, "X", ()), "at least one variable"),
        (lambda: independence_tests(data, "X", "Y", alpha=10), "between 0 and 1"),
        (lambda: independence_tests(data, "X", "Y", method="exact"), "calibrated or paper"),
        (lambda: independence_tests(data, "X", "Y", impossible=Records("X", [["p"]])), "listed as impossible"),
        (lambda: independence_tests(data, "X", "Y", impossible=Records("W", [["p"]])), "not among"),
        (lambda: independence_tests(Records("XY", []), "X", "Y"), "no records"),
        (lambda: Records("XY", [("p",)]), "one cell for each"),
        (lambda: Records("XY", [("p", ())]), "empty set"),
        (lambda: Records("XY", [("p", float("nan"))]), "not known"),
        (lambda: Records("XY", {("p", "r"): -1}), "whole number"),
    ]:
        with pytest.raises(SeparoidError, match=message):
            call()
    with pytest.raises(LimitError, match="500,000"):
        independence_tests(Records("XYZ", [(i, i, i) for i in range(100)]), "X", "Y", given="Z")
