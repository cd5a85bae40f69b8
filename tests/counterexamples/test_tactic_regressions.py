"""For each tactic that changes no verdict in `benchmarks.ablation`, a claim whose result depends on it.

If a test fails because the claim no longer needs the tactic, delete the tactic or find a claim that does.
"""

import pytest

from counterexamples.portfolio import ValueSearch
from counterexamples.shrinking.shrinker import shrink_instance
from exact.claims.reference.instances import Instance, compute_complexity_key
from exact.tactics import STATISTICS, disable_tactics, reset_statistics
from tests.counterexamples.support import INDEPENDENCE_DEFINITION, build_product_configuration, parse_claim

MAX_SEEDS = 10
VARIABLES = "A: Variable, B: Variable, C: Variable"

# By tactic: the parameters, the steps, the frame sizes and the options of the refuting pass.
FALSE_CLAIMS = {
    "generator.crossing_subsets": (
        "A: Frame, m: Mass[A], R: Subset[A], S: Subset[A], T: Subset[A], U: Subset[A]",
        "assume(all(r & s & t & u for r in [R, ~R] for s in [S, ~S] for t in [T, ~T] for u in [U, ~U]))",
        "assert bel(m, R | S) == bel(m, R) + bel(m, S)",
        {"A": 16},
        {"effort": 2},
    ),
    "generator.cyclic_design": (
        "A: Frame, m: Mass[A]",
        "assume(conflict(m, m) == 0)",
        "assert any(pl(m, x) > 3 / 7 for x in A)",
        {"A": 7},
        {"samples": 800},
    ),
    "generator.derived": (
        "A: Frame, m: Mass[A], n: Mass[A]",
        "assume(len(focal(m)) == len(focal(n)) > 3 and m != n)",
        "assume(all(any(S <= T and m[S] == n[T] and T != everything for T in focal(n)) for S in focal(m)))",
        "assert all(pl(m, x) == pl(n, x) for x in A)",
        {"A": 14},
        {"samples": 150},
    ),
    "generator.equality_propagation": (
        "A: Frame, m: Mass[A], n: Mass[A]",
        "assume(discount(n, 0.37) == m and len(focal(n)) > 2)",
        "assert consonant(m)",
        {"A": 12},
        {"effort": 1},
    ),
    "generator.generic": (
        "A: Frame, p: Potential[A]",
        "assume(all(p[x] != p[y] for x in A for y in A if x != y))",
        "assert p * p == p",
        {"A": 8},
        {"effort": 0},
    ),
    "generator.marginals": (
        f"{VARIABLES}, p: Distribution[A | B], r: Distribution[B | C], s: Distribution[A | C]",
        "assume(transport(p, B) == transport(r, B) and transport(r, C) == transport(s, C))",
        "assume(transport(p, A) == transport(s, A) and positive(p))",
        "assert transport(compose(p, r), A | C) == s",
        {"A": 4, "B": 4, "C": 4},
        {"effort": 2},
    ),
    "generator.mutation": (
        "A: Frame, p: Distribution[A]",
        "assume(positive(p))",
        "assert max(p[x] for x in A) < 1000 * min(p[x] for x in A)",
        {"A": 12},
        {"samples": 600},
    ),
    "generator.network": (
        f"{VARIABLES}, p: Distribution[A | B | C]",
        "assume(positive(p) and ci(p, A, C, B))",
        "assert ci(p, A, C, bottom)",
        {"A": 4, "B": 4, "C": 4},
        {"samples": 300},
    ),
    "generator.parity": (
        f"{VARIABLES}, p: Distribution[A | B | C]",
        "assume(all(9 * transport(p, F)[x] == 1 for F in [A | B, A | C, B | C] for x in F))",
        "assert ci(p, A, B | C, bottom)",
        {"A": 3, "B": 3, "C": 3},
        {"samples": 2000},
    ),
    "generator.special_mass": (
        "A: Frame, m: Mass[A]",
        "assume(consonant(m))",
        "assert len(focal(m)) < 12",
        {"A": 14},
        {"samples": 150},
    ),
    "generator.support_events": (
        "A: Frame, m: Mass[A], n: Mass[A], S: Subset[A], T: Subset[A]",
        "assume(m[S] > 0 and n[T] > 0 and 3 < len(elements(S, A)) < 12 and 3 < len(elements(T, A)) < 12)",
        "assert (m * n)[S & T] > m[S] * n[T]",
        {"A": 16},
        {"effort": 2},
    ),
    "search.small_values": (
        "A: Frame, u: Possibility[A], v: MaxPotential[A], t: Weight, S: Subset[A]",
        "assume(inverse(normalize(v)) == t * v + u)",
        "assert positive(u * u) or not all(t / v[x] >= 1 for x in elements(solutions(u, S), A))",
        {"A": 3},
        {"effort": 1},
    ),
    "search.concolic": (
        "A: Frame, m: Mass[A], n: Mass[A], S: Subset[A]",
        "assert bel(dempster(m, n), S) != 1234 / 5677",
        {"A": 10},
        {"effort": 2},
    ),
}


@pytest.mark.parametrize("name", FALSE_CLAIMS)
def test_a_claim_is_refuted_only_with_the_tactic(name):
    parameters, *steps, sizes, options = FALSE_CLAIMS[name]
    claim = parse_claim(parameters, *steps, definitions=INDEPENDENCE_DEFINITION)
    configuration = build_product_configuration(**sizes)

    def is_refuted(seed):
        return bool(ValueSearch(claim, seed=seed).find_counterexample(configuration, **options).counterexample)

    reset_statistics()
    seed = next(filter(is_refuted, range(MAX_SEEDS)))
    assert STATISTICS[name].successes == 1
    with disable_tactics(name):
        assert not is_refuted(seed)


@pytest.mark.parametrize(
    ("name", "rule", "size"), [("search.rewritten", "yager", 3), ("search.inverse_relaxation", "pcr5", 3)]
)
def test_commutativity_is_decided_only_with_the_tactic(name, rule, size):
    search = ValueSearch(parse_claim("A: Frame, m: Mass[A], n: Mass[A]", f"assert {rule}(m, n) == {rule}(n, m)"))
    configuration = build_product_configuration(A=size)
    assert search.decide_all_values(configuration, effort=1).is_decided
    with disable_tactics(name):
        assert not search.decide_all_values(configuration, effort=1).is_decided


def assert_shrinks_further_with(name, claim, instance):
    complexity = compute_complexity_key(claim, shrink_instance(claim, instance))
    with disable_tactics(name):
        assert complexity < compute_complexity_key(claim, shrink_instance(claim, instance))


@pytest.mark.parametrize("name", ["shrink.delete_worlds", "shrink.merge_worlds"])
def test_a_latin_square_shrinks_further_with_the_pass(name):
    assumption = "assume(independent(A, B) and independent(B, C) and independent(A, C))"
    claim = parse_claim("A: Frame, B: Frame, C: Frame", assumption, "assert independent(A, B, C)")
    square = Instance(9, {"A": (73, 146, 292), "B": (7, 56, 448), "C": (98, 140, 273)})
    assert_shrinks_further_with(name, claim, square)


@pytest.mark.parametrize(
    ("name", "parameters", "steps", "size", "samples"),
    [
        (
            "shrink.repair",
            "m: Mass[A], x: Element[A]",
            ["assert abs(normalize(contour(m))[x] - pignistic(m)[x]) <= 0.3"],
            10,
            600,
        ),
        (
            "shrink.decrease_numbers",
            "p: Distribution[A], r: Distribution[A]",
            ["assume(positive(p * r) and len(A) > 7)", "assert p * p == r * r or total(p * r) * len(A) > 1"],
            9,
            8,
        ),
    ],
)
def test_a_sample_shrinks_further_with_the_pass(name, parameters, steps, size, samples):
    claim = parse_claim(f"A: Frame, {parameters}", *steps)
    result = ValueSearch(claim, seed=1).find_counterexample(build_product_configuration(A=size), samples=samples)
    assert_shrinks_further_with(name, claim, result.counterexample)
