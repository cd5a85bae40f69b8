"""The enumeration of finite commutative semirings, against a brute force over all tables."""

from itertools import combinations_with_replacement, permutations, product

import pytest

from counterexamples.semirings.enumeration import list_semirings
from exact.finite_semirings import FiniteSemiring, tabulate


def iter_monoids(order, neutral):
    others = [a for a in range(order) if a != neutral]
    pairs = list(combinations_with_replacement(others, 2))
    for values in product(range(order), repeat=len(pairs)):
        table = {(neutral, a): a for a in range(order)} | dict(zip(pairs, values, strict=True))
        table |= {(b, a): value for (a, b), value in table.items()}
        if all(table[table[a, b], c] == table[a, table[b, c]] for a, b, c in product(others, repeat=3)):
            yield [[table[a, b] for b in range(order)] for a in range(order)]


def get_canonical_form(plus, times):
    return min(
        tuple(labels.index(table[a][b]) for table in (plus, times) for a in labels for b in labels)
        for labels in ((0, 1, *others) for others in permutations(range(2, len(plus))))
    )


@pytest.mark.parametrize("order", [2, 3, 4])
def test_enumeration_equals_brute_force(order):
    products = [times for times in iter_monoids(order, 1) if not any(times[0])]
    expected = {
        get_canonical_form(plus, times)
        for plus, times in product(iter_monoids(order, 0), products)
        if all(times[a][plus[b][c]] == plus[times[a][b]][times[a][c]] for a, b, c in product(range(order), repeat=3))
    }
    assert sorted(get_canonical_form(*semiring) for semiring in list_semirings(order)) == sorted(expected)


@pytest.mark.parametrize("order", [2, 3, 4, 5])
def test_semirings_are_lawful_and_distinct(order):
    semirings = list_semirings(order)
    assert not any(semiring.find_violation() for semiring in semirings)
    assert len({get_canonical_form(*semiring) for semiring in semirings}) == len(semirings)
    assert set(list_semirings(order, is_idempotent=True)) == {each for each in semirings if each.is_idempotent}


@pytest.mark.parametrize(
    ("semiring", "expected_message"),
    [
        (tabulate(3, max, min), "a · one = a fails for a = 2: the sides are 1 and 2"),
        (tabulate(3, lambda a, b: (a + b) % 3, lambda a, b: min(a * b, 2)), "a · (b + c) = a · b + a · c fails"),
        (FiniteSemiring(((0, 1), (1, 2)), ((0, 0), (0, 1))), "entries from 0 to 1"),
        (FiniteSemiring(((0,),), ((0,),)), "from 2 to"),
    ],
)
def test_violation_is_named(semiring, expected_message):
    assert expected_message in semiring.find_violation()
