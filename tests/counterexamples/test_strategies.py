from fractions import Fraction

import pytest
from hypothesis import find, given, settings

from counterexamples import strategies
from exact.belief.potentials import Mass, SignedMass
from exact.errors import SeparoidError
from exact.frames.frame import Frame
from exact.frames.independence import commute, independent
from exact.local.trees import is_join_tree, is_markov_tree
from exact.valuations.potentials import MaxPotential

few_examples = settings(max_examples=30)


def find_simplest(strategy, condition=lambda _: True):
    return find(strategy, condition, settings=settings(max_examples=2000))


@few_examples
@given(strategies.commutative_families())
def test_a_commutative_family_is_closed_under_the_meet_and_commutes(family):
    assert all(a & b in family and commute(a, b) for a in family for b in family)


@few_examples
@given(strategies.non_commuting_pairs())
def test_non_commuting_pairs_do_not_commute(pair):
    assert not commute(*pair)


@few_examples
@given(strategies.non_distributive_lattices(max_worlds=5))
def test_the_distributive_law_fails(lattice):
    meet = lattice.meet
    assert any(meet(a, b | c) != meet(a, b) | meet(a, c) for a in lattice for b in lattice for c in lattice)


@few_examples
@given(strategies.non_markov_join_trees())
def test_the_join_trees_are_not_markov_trees(tree):
    assert is_join_tree(*tree) and not is_markov_tree(*tree)


@few_examples
@given(strategies.variables("X", "Y", "Z"))
def test_variables_are_independent(variables):
    assert independent(*variables)


@few_examples
@given(
    strategies.potentials(zeros=True),
    strategies.potentials(Frame(["a", "b"]), kind=MaxPotential, zeros=False),
    strategies.distributions(strategies.frames(), zeros=True),
)
def test_the_zeros_option_forces_or_forbids_a_zero(with_zeros, without, distribution):
    assert 0 in list(with_zeros.values()) and 0 in list(distribution.values()) and distribution.total() == 1
    assert isinstance(without, MaxPotential) and without.positive()


@few_examples
@given(strategies.masses(dogmatic=True), strategies.masses(dogmatic=False), strategies.signed_masses())
def test_masses_are_of_the_requested_class(dogmatic, other, signed):
    assert dogmatic.domain.full_mask not in dogmatic.masks() and other.domain.full_mask in other.masks()
    assert isinstance(dogmatic, Mass) and isinstance(signed, SignedMass)
    assert min(signed.masks().values()) < 0 and sum(signed.masks().values()) == 1


def test_strategies_shrink_to_the_smallest_known_examples():
    a, b = find_simplest(strategies.partitions(2), lambda pair: not commute(*pair))
    assert (a.size, b.size, (a | b).size) == (2, 2, 3)
    assert [frame.size for frame in find_simplest(strategies.non_distributive_lattices())] == [1, 2, 2, 2, 3]
    assert [frame.size for frame in find_simplest(strategies.non_markov_join_trees()).frames] == [2, 1, 2]
    assert find_simplest(strategies.signed_masses()).masks() == {1: -1, 2: 2}
    halves = find_simplest(strategies.masses(), lambda m: len(m.masks()) > 1)
    assert halves.masks() == {1: Fraction(1, 2), 2: Fraction(1, 2)}


def test_a_commutative_family_need_not_be_distributive():
    family = find_simplest(strategies.commutative_families(), lambda family: not family.is_distributive)
    assert [frame.size for frame in family] == [1, 2, 2, 2, 4]


def test_unsatisfiable_bounds_are_rejected():
    with pytest.raises(SeparoidError, match="max_worlds=2; allow at least 3"):
        find_simplest(strategies.non_commuting_pairs(max_worlds=2))
    with pytest.raises(SeparoidError, match="one element"):
        find_simplest(strategies.masses(Frame(["a"]), dogmatic=True))
