"""The claim language's built-in functions on set potentials, as library functions."""

from itertools import pairwise
from typing import Any

from exact.belief.potentials import SetPotential, require_set_potentials
from exact.belief.rules import align_sources
from exact.belief.weights import Weights
from exact.frames.frame import Event
from exact.numbers import Number, is_positive


def bel(m: SetPotential, event: object) -> Number:
    """Return the belief of `event`: the mass of `m` on the non-empty sets inside it."""
    return _require_set_potential(m).bel(event)


def pl(m: SetPotential, event: object) -> Number:
    """Return the plausibility of `event`: the mass of `m` on the sets that intersect it."""
    return _require_set_potential(m).pl(event)


def q(m: SetPotential, event: object) -> Number:
    """Return the commonality of `event`: the mass of `m` on the sets that contain it."""
    return _require_set_potential(m).q(event)


def focal(m: SetPotential) -> list[Event]:
    """Return the sets on which `m` is not zero."""
    return _require_set_potential(m).focal()


def contour(m: SetPotential) -> Any:
    """Return the plausibility of each element under `m`, as a potential."""
    return _require_set_potential(m).contour()


def pignistic(m: SetPotential) -> Any:
    """Normalise `m`, and share the mass of each set equally among its elements."""
    return _require_set_potential(m).pignistic()


def plausibility_transform(m: SetPotential) -> Any:
    """Return the normalised contour of `m`, which turns Dempster's rule into Bayes's (Cobb and Shenoy, 2006)."""
    return contour(m).normalize()


def bayesian(m: SetPotential) -> bool:
    """Whether each focal set of `m` is one element."""
    return all(subset.bit_count() == 1 for subset in _get_weights(m))


def consonant(m: SetPotential) -> bool:
    """Whether the focal sets of `m` are nested."""
    return all(inner & outer == inner for inner, outer in pairwise(sorted(_get_weights(m))))


def simple(m: SetPotential) -> bool:
    """Whether at most one focal set of `m` is not the whole frame."""
    return len(_get_weights(m).keys() - {m.domain.full_mask}) <= 1


def categorical(m: SetPotential) -> bool:
    """Whether `m` has exactly one focal set."""
    return len(_get_weights(m)) == 1


def nondogmatic(m: SetPotential) -> bool:
    """Whether `m` is positive on the whole frame."""
    return is_positive(_require_set_potential(m)[Event(m.domain, m.domain.full_mask)])


def proper(m: SetPotential) -> bool:
    """Whether `m` has no negative value."""
    return all(map(is_positive, _require_set_potential(m).masks().values()))


def conflict_free(m: SetPotential, n: SetPotential) -> bool:
    """Whether each focal set of `m` intersects each focal set of `n`."""
    _, (first, second), _ = align_sources([m, n])
    return all(a & b for a in first for b in second)


def _require_set_potential(m: SetPotential) -> SetPotential:
    require_set_potentials(m)
    return m


def _get_weights(m: SetPotential) -> Weights:
    return _require_set_potential(m).get_weights_on(m.domain)
