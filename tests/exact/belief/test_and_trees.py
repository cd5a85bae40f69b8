from fractions import Fraction as F

import pytest
import sympy

import exact
from exact import AndTree, SeparoidError, UndefinedError, dempster


def test_the_closed_form_equals_general_propagation(generator):
    conflicts = 0
    for _ in range(60):
        size, children = generator.randint(2, 6), {}
        for node in range(1, size):
            children.setdefault(generator.randrange(node), []).append(node)
        tree = AndTree(children)
        nodes = generator.choices(range(size), k=size + 1)
        evidence = [(node, generator.draw_mass(tree.frame(node), generator.randint(1, 5))) for node in nodes]
        factors = tree.relations() + [m for _, m in evidence]
        try:
            joint = dempster(*factors)
        except UndefinedError:
            conflicts += 1
            with pytest.raises(UndefinedError, match="total conflict"):
                tree.propagate(evidence)
            continue
        expected = {node: joint.transport(tree.frame(node)) for node in range(size)}
        assert tree.propagate(evidence) == expected
        cover = exact.covering_tree([m.domain for m in factors])
        for marginal in exact.shenoy_shafer(cover, factors).values():
            for name in marginal.domain.names:
                assert marginal.transport(tree.frame(int(name))).normalize() == expected[int(name)]
    assert 0 < conflicts < 40


def test_the_relation_is_the_and_of_the_children():
    ((rows, value),) = AndTree({"X": ["a", "b"]}).relations()[0].items()
    assert (set(rows), value) == ({(a and b, a, b) for a in (True, False) for b in (True, False)}, 1)


def test_propositions_1_and_2_with_symbols():
    x, not_x, a, not_a, b, not_b = sympy.symbols("x not_x a not_a b not_b")
    tree = AndTree({"X": ["A", "B"]})
    up = tree.propagate({"A": (a, not_a), "B": (b, not_b)})["X"]
    assert (up[True], up[False]) == (a * b, sympy.expand(1 - (1 - not_a) * (1 - not_b)))
    down, k = tree.propagate({"X": (x, not_x), "B": (b, not_b)})["A"], 1 - x * not_b
    assert sympy.cancel(down[True] - x * (1 - not_b) / k) == sympy.cancel(down[False] - not_x * b / k) == 0


def test_depth_is_not_limited():
    tree = AndTree({node: [node + 1] for node in range(3000)})
    marginals = tree.propagate({0: (0.5, 0), 3000: (0, 0.5, 0.5)})
    assert {tuple(m.masks().values()) for m in marginals.values()} == {(F(1, 3),) * 3}


@pytest.mark.parametrize(
    ("children", "evidence", "message"),
    [
        ({"X": ["a"], "Y": ["a"]}, {}, "again under"),
        ({"X": ["Y"], "Y": ["X"]}, {}, "cycle"),
        ({"X": "ab"}, {}, "list of sub-objectives"),
        ({"X": None}, {}, "list of sub-objectives"),
        ({"X": ["a"]}, [0.5, 0.5], "with its node"),
        ({"X": [1, "1"]}, {}, "print alike"),
        ({"X": ["stock"]}, {"stok": (1, 0)}, "did you mean stock"),
        ({"X": ["a"]}, {"a": (0.8, 0.4)}, "on 'a'.*negative"),
        ({"X": ["a"]}, {"a": (0.2, 0.4, 0.1)}, "total 7/10"),
        ({"X": ["a"]}, {"a": 0.5}, "for, against"),
    ],
)
def test_invalid_trees_and_evidence_are_rejected(children, evidence, message):
    with pytest.raises(SeparoidError, match=message):
        AndTree(children).propagate(evidence)
