"""Networks against the sum over all configurations, and against the general architectures."""

import math
import random
from fractions import Fraction
from itertools import combinations, islice, product

import pytest

from exact import Model, covering_tree, hugin, most_probable, read_model
from exact.errors import LimitError, SeparoidError, UndefinedError
from exact.frames.frame import Frame
from exact.local import contraction, lazy_propagation
from exact.valuations.potentials import Potential

F = Frame.product({name: [0, 1] for name in "ABCD"})


def draw_conditional(rng, frame, pool):
    rows = []
    for _ in range(frame.size // frame.shape[-1]):
        weights = rng.choices(pool, k=frame.shape[-1])
        weights[0] += not any(weights)
        rows += [Fraction(weight, sum(weights)) for weight in weights]
    return Potential(frame, rows)


def draw_model(rng, bayesian):
    names = [f"X{i}" for i in range(rng.randint(1, 7))]
    whole = Frame.product({name: range(rng.choice([1, 2, 2, 2, 3])) for name in names})
    pool = rng.choice([[0, 1, 1], [0, 1, 2, 3, 5], [1, 2**31, 2**21 - 1], [1, 3, 2**70], [0, 1, 3**300]])
    rng.shuffle(names)
    if bayesian:
        families = [whole.on(*rng.sample(names[:i], min(i, rng.randint(0, 3))), name) for i, name in enumerate(names)]
        return Model([draw_conditional(rng, family, pool) for family in families], frame=whole)
    scopes = [whole.on(*rng.sample(names, min(len(names), rng.randint(0, 3)))) for _ in range(rng.randint(0, 9))]
    return Model([Potential(scope, rng.choices(pool, k=scope.size)) for scope in scopes], frame=whole)


def iter_joint_values(model):
    tables = [(factor.domain.names, factor.values()) for factor in model.factors]
    tables = [(names, dict(zip(product(*map(model.variables.get, names)), row, strict=True))) for names, row in tables]
    for states in product(*model.variables.values()):
        world = dict(zip(model.variables, states, strict=True))
        yield world, math.prod(table[tuple(world[name] for name in names)] for names, table in tables)


@pytest.mark.parametrize("bayesian", [True, False])
@pytest.mark.parametrize("small", [256, 0], ids=["einsum", "matmul"])
def test_answers_equal_the_sum_over_all_configurations(bayesian, small, monkeypatch):
    monkeypatch.setattr(contraction, "_MAX_EINSUM_ENTRIES", small)
    monkeypatch.setattr(lazy_propagation, "_MAX_UNMERGED_FACTORS", 24 if small else 1)
    rng, impossible = random.Random(small), 0
    for _ in range(120):
        model = draw_model(rng, bayesian)
        assert model.is_bayesian or not bayesian
        evidence = {name: rng.choice(states) for name, states in model.variables.items() if rng.random() < 0.25}
        worlds = list(iter_joint_values(model))
        agreeing = [(world, value) for world, value in worlds if evidence.items() <= world.items()]
        weight = sum(value for _, value in agreeing)
        assert model.partition_function(evidence) == weight
        if not weight:
            impossible += 1
            for query in model.marginals, model.most_probable:
                with pytest.raises(UndefinedError, match=r"impossible|contradict"):
                    query(evidence)
            continue
        assert model.evidence_probability(evidence) == weight / sum(value for _, value in worlds)
        assert model.marginals(evidence) == {
            name: {state: sum(v for world, v in agreeing if world[name] == state) / weight for state in states}
            for name, states in model.variables.items()
        }
        best, found = max(value for _, value in agreeing), model.most_probable(evidence)
        expected = [list(world.items()) for world, value in agreeing if value == best]
        assert (found.value, found.count) == (best, len(expected))
        assert sorted(list(world.items()) for world in found) == expected
    assert 0 < impossible < 60


@pytest.mark.parametrize("small", [256, 0])
@pytest.mark.parametrize("top", [2**31 - 1, 2**31, 2**31 + 1, 3037000499, 3037000500, 2**62, 2**63 - 1, 2**63])
def test_the_int64_boundary(top, small, monkeypatch):
    monkeypatch.setattr(contraction, "_MAX_EINSUM_ENTRIES", small)
    one = Potential(F.on("A"), [top, top])
    assert Model([one]).partition_function() == 2 * top
    assert Model([one, one]).partition_function() == 2 * top**2
    row = [Fraction(top - 1, top), Fraction(1, top)]
    chain = Model([Potential(F.on("A"), row), Potential(F.on("A", "B"), row + row[::-1])])
    assert chain.marginals()["B"][0] == row[0] ** 2 + row[1] ** 2


@pytest.mark.parametrize("name", ["alarm", "child", "win95pts"])
def test_lazy_propagation_equals_hugin(shared, name):
    model = read_model(shared / "data" / f"{name}.bif.gz")
    evidence = dict(random.Random(1).sample(list(next(iter(model.most_probable())).items()), 6))
    factors = [*model.factors, *(Potential(model.frame.on(x), {state: 1}) for x, state in evidence.items())]
    tree = covering_tree(factors)
    cliques = hugin(tree, factors)
    for variable, marginal in model.marginals(evidence).items():
        frame = model.frame.on(variable)
        assert marginal == dict(cliques[tree.covering(frame)].transport(frame).normalize().items())


@pytest.mark.parametrize("name", ["hailfinder", "pigs"])
def test_most_probable_configurations_have_their_value(shared, name):
    model = read_model(shared / "data" / f"{name}.bif.gz")
    found = model.most_probable()
    for configuration in islice(found, 3):
        entries = [factor[{x: configuration[x] for x in factor.domain.names}] for factor in model.factors]
        assert math.prod(entries) == found.value


def test_impossible_evidence_is_an_error_even_when_independent_of_the_query():
    copy, noise = Potential(F.on("A", "B"), [1, 0, 0, 1]), Potential(F.on("B", "C"), [0.5] * 4)
    model = Model([Potential(F.on("A"), [0.5, 0.5]), copy, noise])
    with pytest.raises(UndefinedError, match=r"\{A = 0, B = 1\} is impossible"):
        model.marginals({"A": 0, "B": 1}, variables=["C"])
    assert model.evidence_probability({"A": 0, "B": 1}) == 0


def test_equal_factors_both_count():
    factor = Potential(F.on("A", "B"), [1, 1, 2, 2])
    assert Model([factor, factor]).marginals()["A"] == {0: Fraction(1, 5), 1: Fraction(4, 5)}


def test_a_network_in_two_parts():
    link = [0.9, 0.1, 0.2, 0.8]
    model = Model(Potential(F.on(*names), link if len(names) > 1 else [0.5, 0.5]) for names in ["A", "AB", "C", "CD"])
    assert model.evidence_probability({"B": 0, "D": 1}) == Fraction(11, 20) * Fraction(9, 20)
    marginals = model.marginals({"B": 0, "D": 1})
    assert (marginals["A"][0], marginals["C"][0]) == (Fraction(9, 11), Fraction(1, 9))


def test_most_probable_lists_all_ties():
    found = Model([Potential(F.on("A", "B"), [0, 1, 1, 0])]).most_probable()
    assert list(found) == [{"A": 0, "B": 1}, {"A": 1, "B": 0}]


def test_conditionals_in_a_cycle_are_only_factors():
    model = Model([Potential(F.on("A", "B"), [1, 0, 0, 1]), Potential(F.on("B", "A"), [1, 0, 0, 1])])
    assert not model.is_bayesian and model.partition_function() == 2


def test_a_hub_with_many_neighbours():
    leaves = Frame.product({f"L{i}": [0, 1] for i in range(300)})
    model = Model(Potential(F.on("A") | leaves.on(name), [1, 1, 1, 2]) for name in leaves.names)
    total = 2**300 + 3**300
    marginals = model.marginals()
    assert marginals["A"][1] == Fraction(3**300, total)
    assert marginals["L7"][0] == marginals["L299"][0] == Fraction(2**299 + 3**299, total)


def make_dense_network():
    """Every pair of 30 causes has an effect, so that a join tree for all needs a table of 2**30 entries."""
    causes = [f"C{i}" for i in range(30)]
    whole = Frame.product({name: [0, 1] for name in causes + [a + b for a, b in combinations(causes, 2)]})
    both = [Potential(whole.on(a, b, a + b), [1, 0, 1, 0, 1, 0, 0, 1]) for a, b in combinations(causes, 2)]
    return Model([*(Potential(whole.on(name), ["2/3", "1/3"]) for name in causes), *both])


def test_a_dense_bayesian_network_is_queried_in_parts():
    marginals = make_dense_network().marginals({"C0C1": 1})
    assert [marginals[name][1] for name in ("C0", "C1C9", "C8C9")] == [1, Fraction(1, 3), Fraction(1, 9)]


def test_an_oversized_model_is_rejected_with_its_size():
    model = make_dense_network()
    evidence = {name: 0 for name in model.variables if name.count("C") == 2}
    for query in model.marginals, model.most_probable, model.evidence_probability:
        with pytest.raises(LimitError, match="1,073,741,824 entries"):
            query(evidence)


def test_oversized_marginals_are_rejected_but_a_single_one_is_computed():
    whole, rare = Frame.product({f"X{i}": [0, 1] for i in range(1001)}), Fraction(1, 2**9000)
    steps = [Potential(whole.on(f"X{i}", f"X{i + 1}"), [1 - rare, rare, 0, 1]) for i in range(1000)]
    model = Model([Potential(whole.on("X0"), [1, 0]), *steps])
    with pytest.raises(LimitError, match=r"about .* GiB"):
        model.marginals()
    assert model.marginals(variables=["X2"])["X2"][0] == (1 - rare) ** 2


def test_a_table_of_many_unrelated_denominators():
    frame = Frame.product(X=range(600))
    values = [Fraction(1, 10**6 + i) for i in range(600)]
    factor = Potential(frame, values)
    assert Model([factor]).partition_function() == sum(values)
    assert most_probable(covering_tree([factor]), [factor]).value == values[0]


def test_long_numbers_count_towards_the_size():
    whole = Frame.product({f"X{i}": [0, 1] for i in range(25)})
    model = Model(Potential(whole.on(*pair), [1, 10**90, 3, 1]) for pair in combinations(whole.names, 2))
    with pytest.raises(LimitError, match=r"about .* GiB"):
        model.marginals()


@pytest.mark.parametrize(
    ("evidence", "message"),
    [
        ({"E": 0}, r"'E' is not one of the variables \{A\}"),
        ({"A": 2}, r"2 is not a state of A, which has \{0, 1\}"),
        ({"A": [0]}, "not a state of A"),
        (["A"], "as a mapping"),
    ],
)
def test_invalid_evidence_is_rejected(evidence, message):
    with pytest.raises(SeparoidError, match=message):
        Model([Potential(F.on("A"), [1, 2])]).marginals(evidence)


@pytest.mark.parametrize("factors", [[F], 3, [-1 * Potential(F, [1] * 16)], [Potential(Frame([0, 1]), [1, 2])]])
def test_invalid_factors_are_rejected(factors):
    with pytest.raises(SeparoidError, match="a model needs"):
        Model(factors)
