import pickle
import subprocess
import sys
from time import monotonic

import pytest

from counterexamples.portfolio import ValueSearch
from exact.claims.reference.evaluator import is_valid_instance, replay_instance
from exact.errors import LimitError
from exact.tactics import STATISTICS, disable_tactics, reset_statistics
from tests.counterexamples.support import INDEPENDENCE_DEFINITION, build_product_configuration, parse_claim

THREE_VARIABLES = "A: Variable, B: Variable, C: Variable, p: Distribution[A | B | C]"
WEAK_TRANSITIVITY = parse_claim(
    THREE_VARIABLES,
    "assume(positive(p) and ci(p, A, B, bottom) and ci(p, A, B, C))",
    "assert ci(p, A, C, bottom) or ci(p, B, C, bottom)",
    definitions=INDEPENDENCE_DEFINITION,
)


@pytest.mark.parametrize("seed", range(3))
def test_weak_transitivity_is_refuted_by_solving_its_assumptions(seed):
    result = ValueSearch(WEAK_TRANSITIVITY, seed=seed).find_counterexample(
        build_product_configuration(A=2, B=2, C=3), effort=3
    )
    assert replay_instance(WEAK_TRANSITIVITY, result.counterexample).status == "fails"


@pytest.mark.parametrize(
    ("parameters", "lines", "worlds"),
    [
        ("m: Mass[A], n: Mass[A], S: Subset[A]", ["assert bel(dempster(m, n), S) != 1234 / 5677"], 8),
        ("m: Mass[A], n: Mass[A], S: Subset[A]", ["assert bel(pcr5(m, n), S) != 1234 / 5677"], 2),
        ("m: Mass[A], x: Element[A]", ["assert abs(normalize(contour(m))[x] - pignistic(m)[x]) <= 0.4"], 9),
        ("m: Mass[A]", ["assume(conflict(m, m) == 0)", "assert any(pl(m, x) > 3 / 7 for x in A)"], 7),
        ("m: Mass[A]", ["assume(consonant(m))", "assert len(focal(m)) < 7"], 7),
        ("m: Mass[A], n: Mass[A]", ["assume(contour(m) == contour(n) and positive(m))", "assert m == n"], 3),
        ("m: SignedMass[A], n: SignedMass[A]", ["assume(m * m == n * n)", "assert m == n"], 2),
        (
            "p: MaxPotential[A], r: MaxPotential[A]",
            [
                "assume(positive(p * r) and all(p[x] != p[y] for x in A for y in A if x != y))",
                "assert solutions(p * r, everything) != everything",
            ],
            6,
        ),
    ],
)
def test_the_portfolio_finds_what_uniform_random_values_miss(parameters, lines, worlds):
    claim = parse_claim(f"A: Frame, {parameters}", *lines)
    result = ValueSearch(claim).find_counterexample(build_product_configuration(A=worlds), effort=3)
    assert replay_instance(claim, result.counterexample).status == "fails"


@pytest.mark.parametrize(
    "assumption",
    [
        "bayesian(m) and consonant(n) and len(focal(n)) > 1",
        "simple(m) and nondogmatic(n) and not categorical(m)",
        "specializes(m, n) and m != n",
        "pignistic(m) == pignistic(n) and m != n",
        "m[everything] == 0.37 and bel(n, ~S) == 0.21",
    ],
)
def test_assumptions_are_met_and_a_sample_never_decides(assumption):
    claim = parse_claim("A: Frame, m: Mass[A], n: Mass[A], S: Subset[A]", f"assume({assumption})", "assert m == m")
    result = ValueSearch(claim).find_counterexample(build_product_configuration(A=3), effort=2)
    assert 0 < result.met_count < result.tried_count
    assert replay_instance(claim, result.example).status == "holds"
    assert not result.is_decided


@pytest.mark.parametrize(
    "assumption",
    [
        "m[S] == 0.37 and m[~S] == 0.21 and t == 1 / 7",
        "m == set_potential(A, [(S, 0.37), (everything, 0.63)])",
        "discount(n, t) == m and m != n",
    ],
)
def test_an_assumed_value_is_propagated_where_there_are_too_many_entries_to_solve_for(assumption):
    parameters = "A: Frame, m: Mass[A], n: Mass[A], S: Subset[A], t: Weight"
    claim = parse_claim(parameters, f"assume({assumption})", "assert m == m")
    assert is_valid_instance(claim, ValueSearch(claim).find_counterexample(build_product_configuration(A=12)).example)


def test_a_claim_on_events_alone_is_decided_by_enumeration():
    parameters = "A: Frame, S: Subset[A], T: Subset[A], x: Element[A]"
    assert (
        ValueSearch(parse_claim(parameters, "assert ~(S | T) == ~S & ~T"))
        .decide_all_values(build_product_configuration(A=4))
        .is_decided
    )
    rare = parse_claim(parameters, "assert not (len(elements(S - T, A)) == 3 and T - S == x)")
    assert is_valid_instance(rare, ValueSearch(rare).decide_all_values(build_product_configuration(A=4)).counterexample)


@pytest.mark.parametrize("method", ["find_counterexample", "decide_all_values"])
def test_a_result_depends_neither_on_the_process_nor_on_earlier_calls(method):
    search, configuration = ValueSearch(WEAK_TRANSITIVITY, seed=5), build_product_configuration(A=2, B=2, C=2)
    copy = pickle.loads(pickle.dumps(search))
    search.find_counterexample(build_product_configuration(A=2, B=3, C=1), effort=1)
    result = getattr(search, method)(configuration, effort=1)
    assert result.met_count
    assert getattr(copy, method)(configuration, effort=1) == pickle.loads(pickle.dumps(result))


@pytest.mark.parametrize("method", ["find_counterexample", "decide_all_values"])
def test_past_the_deadline_nothing_is_finished_or_decided(method):
    result = getattr(ValueSearch(WEAK_TRANSITIVITY), method)(
        build_product_configuration(A=2, B=2, C=2), effort=5, deadline=monotonic() - 1
    )
    assert (result.is_finished, result.is_decided) == (False, False)


def test_a_frame_with_too_many_subsets_is_sampled_unless_the_claim_lists_them():
    parameters = "A: Frame, m: Mass[A], S: Subset[A]"
    search = ValueSearch(parse_claim(parameters, "assert bel(m, S) <= pl(m, S)"))
    assert search.find_counterexample(build_product_configuration(A=40), effort=1).met_count
    assert not search.decide_all_values(build_product_configuration(A=40)).is_decided
    with pytest.raises(LimitError, match="40 worlds"):
        ValueSearch(parse_claim(parameters, "assert all(bel(m, T) <= 1 for T in subsets(A))")).find_counterexample(
            build_product_configuration(A=40)
        )


def test_a_small_counterexample_loads_no_solver():
    script = """
import sys
from counterexamples.shrinking.shrinker import shrink_instance
from counterexamples.portfolio import ValueSearch
from exact.claims.reference.instances import Instance
from exact.claims.reader import read_claims

[claim] = read_claims("@claim\\ndef c(A: Frame, m: Mass[A]):\\n    assert dempster(m, m) == m")
shrink_instance(claim, ValueSearch(claim).find_counterexample(Instance(2, {"A": (1, 2)})).counterexample)
assert not {"z3", "sympy"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_counters_credit_the_tactic_and_the_generator_that_found_the_counterexample():
    claim = parse_claim("A: Frame, m: Mass[A]", "assume(m[everything] == 0.37)", "assert m != m")
    search, configuration = ValueSearch(claim), build_product_configuration(A=3)
    reset_statistics()
    assert search.find_counterexample(configuration).counterexample
    assert STATISTICS["search.local_search"].successes == STATISTICS["generator.equality_propagation"].successes == 1
    assert STATISTICS["search.concolic"].calls == 0
    with disable_tactics("generator.equality_propagation"):
        assert not search.find_counterexample(configuration).counterexample


@pytest.mark.parametrize("name", [name for name in STATISTICS if name.startswith(("generator.", "search."))])
def test_a_disabled_tactic_is_not_called_and_leaves_the_results_sound(name):
    claim = parse_claim("A: Frame, B: Frame, m: Mass[A], p: Potential[A | B], S: Subset[A]", "assert bel(m, S) < 2")
    search = ValueSearch(claim)
    reset_statistics()
    with disable_tactics(name):
        result = search.find_counterexample(build_product_configuration(A=3, B=2), effort=1)
    assert not result.counterexample and not result.is_decided and is_valid_instance(claim, result.example)
    assert STATISTICS[name].calls == 0
