import random
from fractions import Fraction as F

import pytest

from exact import Argumentation, Event, Frame, SeparoidError, UndefinedError, dempster, subsets, transport

W = Frame([1, 2, 3, 4])
A, B = W.coarsen([[1, 2], [3], [4]]), W.coarsen([[1], [2, 3], [4]])


def test_two_witnesses():
    ann = Argumentation(W, {"sure": (0.8, [1, 2]), "guessing": (0.2, W.labels)})
    bob = Argumentation(W, {"honest": (0.5, [2, 3]), "lying": (0.5, 4)})
    both = dempster(ann, bob)
    assert both.arguments([2, 3]) == (("sure", "honest"), ("guessing", "honest"))
    assert (both.support(2), both.plausibility(3), both.plausibility(1)) == (F(2, 3), F(1, 6), 0)
    assert (ann * bob).total() == F(3, 5)
    assert (ann * bob).support(2) == F(2, 3)
    assert (ann * bob) * ann == ann * (bob * ann)


def test_a_precise_structure_may_become_general_by_transport():
    precise = Argumentation(A, {"x": ("1/4", [1, 2]), "y": ("3/4", 3)})
    assert precise.is_precise
    assert precise.likelihood().values() == [F(1, 4), F(3, 4), 0]
    assert not transport(precise, B).is_precise
    assert transport(precise, B).likelihood() == transport(precise.likelihood(), B)


def test_structures_map_to_their_masses():
    rng = random.Random(4)
    for _ in range(20):
        a, b = (
            Argumentation(frame, {i: (F(i, 6), Event(frame, rng.randrange(1, 8) if i > 1 else 7)) for i in (1, 2, 3)})
            for frame in (A, B)
        )
        assert dempster(a, b).mass() == dempster(a.mass(), b.mass())
        assert transport(a, B).mass() == transport(a.mass(), B)
        for hypothesis in subsets(B):
            assert a.support(hypothesis) == a.mass().bel(hypothesis)
            assert a.plausibility(hypothesis) == a.mass().pl(hypothesis)


def test_contradictory_structures():
    a, b = Argumentation(W, {"x": (1, 1)}), Argumentation(W, {"y": (1, 2)})
    with pytest.raises(UndefinedError, match="total conflict"):
        dempster(a, b)
    with pytest.raises(UndefinedError, match="contradictory"):
        (a * b).support(1)


@pytest.mark.parametrize(
    ("assumptions", "message"),
    [
        ({"x": (0.5, 1)}, "total 1/2"),
        ({"x": (2, 1), "y": (-1, 2)}, "assumption y: the probability -1"),
        ({"x": (1, [])}, "empty set"),
        ({"x": (1, 9)}, "9 is not an element"),
        ({"x": 1}, "map each assumption"),
    ],
)
def test_invalid_assumptions_name_the_cause(assumptions, message):
    with pytest.raises(SeparoidError, match=message):
        Argumentation(W, assumptions)
