"""Trees, architectures and most probable configurations, against brute force on sets of worlds."""

import math
import operator
import random
from collections import Counter
from fractions import Fraction
from functools import cache, reduce
from itertools import islice, product
from xml.etree import ElementTree

import mpmath
import pytest

from exact import (
    MarkovTree,
    collect,
    covering_tree,
    divide_at_parent,
    hugin,
    is_join_tree,
    is_markov_tree,
    lauritzen_spiegelhalter,
    most_probable,
    shenoy_shafer,
)
from exact.belief.potentials import SetPotential
from exact.errors import LimitError, SeparoidError, UndefinedError
from exact.frames.frame import Frame
from exact.local.most_probable import MAX_SCORE_ERROR, compute_fixed_point_log
from exact.valuations.potentials import MaxPotential, Potential
from exact.valuations.semirings import MinPossibility, Ranking, semiring

ARCHITECTURES = [shenoy_shafer, lauritzen_spiegelhalter, hugin, divide_at_parent]
Signed = semiring(plus=sum, times=operator.mul, zero=0, one=1, divide=operator.truediv, name="Signed")
Gcd = semiring(plus=lambda xs: Fraction(math.gcd(*map(int, xs))), times=operator.mul, zero=0, one=1, name="Gcd")
HALF, THIRD, TINY = Fraction(1, 2), Fraction(1, 3), Fraction(1, 10**30)
ALGEBRAS = {
    Potential: (sum, operator.mul, [0, 1, 2, THIRD, 2**40 + 1]),
    MaxPotential: (max, operator.mul, [0, 1, 2, 2, HALF, 2 + TINY]),
    Ranking: (min, operator.add, [math.inf, 0, 1, 1, 2, 1 + TINY]),
    MinPossibility: (max, min, [0, THIRD, HALF, 1, 1]),
    Gcd: (lambda xs: math.gcd(*xs), operator.mul, [0, 2, 3, 4, 6]),
}


def join(partitions):
    return reduce(lambda a, b: [x & y for x in a for y in b if x & y], partitions)


def is_markov_by_definition(partitions, edges):
    def join_branch(node, origin):
        onward = [a + b - node for a, b in edges if node in (a, b) and origin not in (a, b)]
        return join([partitions[node], *(join_branch(other, node) for other in onward)])

    for node, blocks in enumerate(partitions):
        branches = [join_branch(a + b - node, node) for a, b in edges if node in (a, b)]
        for block in blocks:
            for choice in product(*([x for x in frame if x & block] for frame in branches)):
                if not block.intersection(*choice):
                    return False
    return True


def draw_partition_tree(rng):
    worlds = Frame(range(rng.randint(3, 6)))
    partitions = []
    for _ in range(rng.randint(1, 4)):
        codes = [rng.randrange(4) for _ in worlds.labels]
        partitions.append([frozenset(w for w in worlds.labels if codes[w] == code) for code in set(codes)])
    edges = [(rng.randrange(node), node) for node in range(1, len(partitions))]
    return partitions, [worlds.coarsen([sorted(block) for block in blocks]) for blocks in partitions], edges


def draw_product_tree(rng):
    whole = Frame.product({name: range(rng.choice([1, 2, 2, 3])) for name in "WXYZ"})
    frames = [whole.on(*rng.sample(whole.names, rng.randint(0, 3))) for _ in range(rng.randint(1, 5))]
    partitions = [
        [
            frozenset(w for w in whole.labels if tuple(w[whole.axes[name]] for name in frame.names) == states)
            for states in product(*(variable.labels for variable in frame.variables))
        ]
        for frame in frames
    ]
    return partitions, frames, [(rng.randrange(node), node) for node in range(1, len(frames))]


@cache
def sample_markov_trees():
    rng = random.Random(1)
    drawn = [draw(rng) for draw in [draw_partition_tree] * 200 + [draw_product_tree] * 70]
    return [(blocks, MarkovTree(frames, edges)) for blocks, frames, edges in drawn if is_markov_tree(frames, edges)]


def list_applicable_architectures(tree, kind):
    if not kind.divisible:
        return [shenoy_shafer]
    return ARCHITECTURES if tree.is_commutative else [shenoy_shafer, divide_at_parent]


def compute_joint_table(partitions, values, times):
    return {
        atom: reduce(
            times,
            (v for blocks, row in zip(partitions, values) for b, v in zip(blocks, row) if atom <= b),  # noqa: B905
        )
        for atom in join(partitions)
    }


def test_the_random_trees_are_varied():
    kinds = Counter((len(tree) > 2, tree.is_commutative) for _, tree in sample_markov_trees())
    assert len(kinds) == 4 and min(kinds.values()) >= 10


@pytest.mark.parametrize("draw", [draw_partition_tree, draw_product_tree])
def test_the_markov_check_is_the_definition(draw):
    rng, answers = random.Random(2), Counter()
    for _ in range(200):
        partitions, frames, edges = draw(rng)
        answers[expected := is_markov_by_definition(partitions, edges)] += 1
        assert is_markov_tree(frames, edges) == expected
        assert is_join_tree(frames, edges) or not expected
    assert min(answers[True], answers[False]) >= 20


@pytest.mark.parametrize("kind", ALGEBRAS)
def test_architectures_equal_the_joint(kind):
    plus, times, pool = ALGEBRAS[kind]
    rng = random.Random(3)
    for partitions, tree in sample_markov_trees():
        values = [rng.choices(pool, k=len(blocks)) for blocks in partitions]
        joint = compute_joint_table(partitions, values, times)
        expected = [[plus([v for atom, v in joint.items() if atom <= b]) for b in blocks] for blocks in partitions]
        factors = {node: kind(tree[node], values[node]) for node in tree}
        for architecture in list_applicable_architectures(tree, kind):
            marginals = architecture(tree, factors)
            assert [marginals[node].values() for node in tree] == expected, architecture
        assert collect(tree, factors, 0).values() == expected[0]


def test_architectures_equal_the_joint_of_set_potentials():
    rng = random.Random(4)
    for partitions, tree in sample_markov_trees():
        masses = [{rng.randrange(2 ** len(blocks)): rng.randint(1, 3) for _ in range(3)} for blocks in partitions]
        expected = [Counter() for _ in partitions]
        for choice in product(*(mass.items() for mass in masses)):
            sets = [
                frozenset().union(*(block for i, block in enumerate(blocks) if mask >> i & 1))
                for blocks, (mask, _) in zip(partitions, choice, strict=True)
            ]
            common, weight = frozenset.intersection(*sets), math.prod(value for _, value in choice)
            for blocks, marginal in zip(partitions, expected, strict=True):
                marginal[sum(1 << i for i, block in enumerate(blocks) if block & common)] += weight
        factors = {node: SetPotential.from_masks(tree[node], masses[node]) for node in tree}
        for architecture in list_applicable_architectures(tree, SetPotential):
            marginals = architecture(tree, factors)
            assert [marginals[node].masks() for node in tree] == expected, architecture


def test_division_with_signed_values_is_correct_or_rejected():
    rng, outcomes = random.Random(5), Counter()
    for partitions, tree in sample_markov_trees():
        values = [rng.choices([-1, 0, 1, 2], k=len(blocks)) for blocks in partitions]
        joint = compute_joint_table(partitions, values, operator.mul)
        expected = [[sum(v for atom, v in joint.items() if atom <= b) for b in blocks] for blocks in partitions]
        for architecture in list_applicable_architectures(tree, Signed):
            try:
                marginals = architecture(tree, {node: Signed(tree[node], values[node]) for node in tree})
            except SeparoidError as error:
                assert "cancel" in str(error) and architecture is not shenoy_shafer
                outcomes["refused"] += 1
            else:
                assert [marginals[node].values() for node in tree] == expected
                outcomes["right"] += 1
    assert outcomes["right"] > outcomes["refused"] > 10


@pytest.mark.parametrize("kind", [MaxPotential, Potential, Ranking])
def test_most_probable_lists_exactly_the_optima(kind):
    best_of, times, pool = ALGEBRAS[Ranking if kind is Ranking else MaxPotential]
    rng, tied = random.Random(6), 0
    for partitions, tree in sample_markov_trees():
        values = [rng.choices(pool, k=len(blocks)) for blocks in partitions]
        joint = compute_joint_table(partitions, values, times)
        best = best_of(joint.values())
        factors = {node: kind(tree[node], values[node]) for node in tree}
        if best == kind.zero:
            with pytest.raises(UndefinedError, match="every configuration is impossible"):
                most_probable(tree, factors)
            continue
        found = most_probable(tree, factors)
        atoms = [
            frozenset.intersection(
                *(partitions[n][found.frame[[label]].transport(tree[n]).mask.bit_length() - 1] for n in tree)
            )
            for label in found
        ]
        assert found.value == best and found.count == len(atoms) == len(set(atoms))
        assert set(atoms) == {atom for atom, value in joint.items() if value == best}
        tied += found.count > 1
    assert tied > 20


W = Frame([1, 2, 3])
LEFT, RIGHT = W.coarsen([[1, 2], [3]]), W.coarsen([[1, 3], [2]])
NON_COMMUTING_TREE = MarkovTree({"left": LEFT, "right": RIGHT}, [("left", "right")])
F = Frame.product(A=[0, 1], B=[0, 1], C=[0, 1])


def test_solutions_are_not_the_intersection_of_the_nodes_sets():
    found = most_probable(NON_COMMUTING_TREE, [MaxPotential(LEFT, [1, 2]), MaxPotential(RIGHT, [1, 2])])
    assert {found.frame[[label]].transport(W).labels for label in found} == {(2,), (3,)}


def test_score_rounding_preserves_ties():
    primes = [3, 5, 7, 11, 13, 17, 19, 23] * 5
    factors = [Potential(F.on("A"), [prime, 1]) for prime in primes]
    for last, solutions in (0, [0, 1]), (1, [1]), (-1, [0]):
        rival = Potential(F.on("A"), [1, math.prod(primes) + last])
        assert list(most_probable(covering_tree(factors), [*factors, rival])) == solutions


def test_a_score_is_the_logarithm_rounded_down():
    rng = random.Random(8)
    with mpmath.workprec(200):
        for n in [1, 2, 3, 2**64 - 1, 2**64 + 1, *(rng.getrandbits(rng.randint(1, 300)) + 1 for _ in range(300))]:
            assert -1e-40 <= mpmath.log(n, 2) * 2**24 - compute_fixed_point_log(n) < MAX_SCORE_ERROR


def test_ties_are_counted_without_listing_them():
    whole = Frame.product({f"X{i}": ["ab", "c"] for i in range(300)})
    factors = [Potential(whole.on(f"X{i}", f"X{i + 1}"), [1] * 4) for i in range(299)]
    found = most_probable(covering_tree(factors), factors)
    assert found.count == 2**300 and len(set(islice(found, 5))) == 5


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_zeros_under_division(architecture):
    tree = MarkovTree([F.on("B"), F.on("A", "B"), F.on("A")], [(0, 1), (1, 2)])
    factors = {2: Potential(F.on("A"), [1, 0]), 1: Potential(F.on("A", "B"), [0.25, 0.75, 0.5, 0.5])}
    assert architecture(tree, factors)[0].values() == [Fraction(1, 4), Fraction(3, 4)]


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_chain_deeper_than_the_recursion_limit(architecture):
    whole = Frame.product({f"X{i}": [0, 1] for i in range(1101)})
    steps = [Potential(whole.on(f"X{i}", f"X{i + 1}"), [2, 1, 1, 2]) for i in range(1100)]
    tree = MarkovTree([step.domain for step in steps], [(i, i + 1) for i in range(1099)])
    marginals = architecture(tree, [Potential(whole.on("X0"), [1, 0]), *steps])
    assert marginals[1099].transport(whole.on("X1100")).values() == [(3**1100 + 1) // 2, (3**1100 - 1) // 2]
    assert marginals[0].total() == 3**1100


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_symbolic_entries(architecture):
    import sympy

    t = sympy.Symbol("t", positive=True)
    factors = [Potential(F.on("A", "B"), [t, 1, 0, 2]), Potential(F.on("B", "C"), [1, t, 3, 0])]
    tree = covering_tree(factors)
    for node, marginal in architecture(tree, factors).items():
        assert marginal == (factors[0] * factors[1]).transport(tree[node])


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_gaussian_random_walk(architecture):
    import sympy

    from exact.valuations.densities import Density

    def normal(value, variance):
        return sympy.exp(-(value**2) / (2 * variance)) / sympy.sqrt(2 * sympy.pi * variance)

    x, y, z = sympy.symbols("x y z")
    factors = [Density(x, normal(x, 1)), Density([x, y], normal(y - x, 2)), Density([y, z], normal(z - y, 3))]
    tree = MarkovTree({"xy": factors[1].domain, "yz": factors[2].domain}, [("xy", "yz")])
    marginals = architecture(tree, factors)
    assert marginals["xy"] == Density([x, y], normal(x, 1) * normal(y - x, 2))
    assert marginals["yz"] == Density([y, z], normal(y, 3) * normal(z - y, 3))


def test_a_tree_drawing_escapes_its_names():
    drawing = ElementTree.fromstring(MarkovTree({"<b>": LEFT, "&": RIGHT}, [("<b>", "&")])._repr_svg_())
    assert [text.text.partition(":")[0] for text in drawing.findall("{*}text")] == ["<b>", "&"]


def test_a_variable_and_its_refining():
    coarse = Frame(["a", "b"], name="X")
    fine = coarse.refine({"a": ["a1", "a2"]})
    assert not is_markov_tree([fine, coarse, fine], [(0, 1), (1, 2)])
    factors = [Potential(coarse | F.on("A"), [1, 2, 3, 1]), Potential(fine | F.on("B"), [1, 2, 3, 4, 1, 0])]
    for tree in covering_tree(factors), MarkovTree([factor.domain for factor in factors], [(0, 1)]):
        for node, marginal in hugin(tree, factors).items():
            assert marginal == (factors[0] * factors[1]).transport(tree[node])
        found = most_probable(tree, factors)
        assert [dict(zip(found.frame.names, label, strict=True)) for label in found] == [{"X": "a2", "A": 1, "B": 1}]


def test_a_covering_tree_covers_each_frame():
    rng = random.Random(7)
    whole = Frame.product({f"X{i}": range(2 + i % 2) for i in range(14)})
    for _ in range(100):
        frames = [whole.on(*rng.sample(whole.names, rng.randint(0, 3))) for _ in range(rng.randint(1, 16))]
        tree = covering_tree(frames)
        assert all(any(frame <= node for node in tree.values()) for frame in frames)
        assert not any(tree[a] <= tree[b] or tree[b] <= tree[a] for a, b in tree.edges)


def test_a_join_tree_need_not_be_a_markov_tree():
    worlds = Frame([1, 2, 3, 4])
    frames = [worlds.coarsen(blocks) for blocks in ([[1, 2], [3, 4]], [[1, 3], [2, 4]], [[1, 4], [2, 3]])]
    path = [(0, 1), (1, 2)]
    assert is_join_tree(frames, path) and not is_markov_tree(frames, path)
    assert not is_join_tree([frames[0], frames[1], frames[0]], path)
    with pytest.raises(SeparoidError, match="at the node 1"):
        MarkovTree(frames, path)


@pytest.mark.parametrize(
    ("frames", "edges", "message"),
    [
        ([F.on("A"), F.on("B"), F.on("A")], [(0, 1), (1, 2)], r"variable A is in the nodes \{0, 2\}"),
        ([F, F, F], [(0, 1)], "no path leads"),
        ([F, F, F], [(0, 1), (1, 2), (2, 0)], "cycle"),
        ([F, F], [(0, 1), (1, 1)], "cycle"),
        ([F, F], [(0, 2)], "2 is not one of the nodes"),
        ([F, F], [0, 1], "not a pair"),
        ([F, W], [(0, 1)], "no common refinement"),
        ([F, "B"], [(0, 1)], "a frame is needed"),
        ([], [], "needs frames"),
    ],
)
def test_invalid_trees_are_rejected(frames, edges, message):
    with pytest.raises(SeparoidError, match=message):
        MarkovTree(frames, edges)


@pytest.mark.parametrize(
    ("method", "factors", "message"),
    [
        (hugin, [Potential(LEFT, [1, 2])], "'left' and 'right' do not commute"),
        (lauritzen_spiegelhalter, [Potential(LEFT, [1, 2])], "do not commute"),
        (divide_at_parent, [Gcd(LEFT, [1, 2])], "needs division"),
        (most_probable, [MinPossibility(LEFT, [1, 0])], "would miss ties"),
        (most_probable, [SetPotential.unit(LEFT)], "would miss ties"),
        (shenoy_shafer, [Potential(W, [1, 2, 3])], "no node of the tree covers"),
        (shenoy_shafer, {"left": Potential(RIGHT, [1, 2])}, "does not cover"),
        (shenoy_shafer, {"lefft": Potential(LEFT, [1, 2])}, "did you mean left"),
        (shenoy_shafer, [Potential(LEFT, [1, 2]), MaxPotential(RIGHT, [1, 2])], "different algebras"),
        (most_probable, [-1 * Potential(LEFT, [1, 2])], "0 or more"),
        (shenoy_shafer, [], "no factors"),
        (shenoy_shafer, [LEFT], "must be a valuation"),
    ],
)
def test_unsuitable_factors_are_rejected(method, factors, message):
    with pytest.raises(SeparoidError, match=message):
        method(NON_COMMUTING_TREE, factors)


def test_oversized_tables_are_rejected_with_their_size():
    whole = Frame.product({f"X{i}": [0, 1] for i in range(40)})
    factors = [Potential(whole.on(a, b), [1, 2, 3, 4]) for a, b in product(whole.names, repeat=2) if a < b]
    with pytest.raises(LimitError, match="1,099,511,627,776 entries"):
        covering_tree(factors)
    tree = covering_tree(factor.domain for factor in factors)
    with pytest.raises(LimitError, match=r"about .* GiB"):
        shenoy_shafer(tree, factors)
    with pytest.raises(LimitError, match="1,099,511,627,776 entries"):
        shenoy_shafer(tree, [SetPotential.unit(factors[0].domain)])
