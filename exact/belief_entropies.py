"""Entropies of belief functions, in bits. The survey of Jiroušek and Shenoy (2018) gives the formulas and sources."""

from collections.abc import Callable

from exact.belief.potentials import SetPotential, require_set_potentials
from exact.frames.frame import Event
from exact.information import add_numbers, entropy, sum_logarithms
from exact.numbers import Number, number


def hohle_entropy(m: SetPotential) -> Number:
    """Return Höhle's confusion (1982), −Σ m(S) log2 bel(S)."""
    return -_average_logarithm(m, lambda subset, _: m.bel(Event(m.domain, subset)))


def yager_entropy(m: SetPotential) -> Number:
    """Return Yager's dissonance (1983), −Σ m(S) log2 pl(S)."""
    return -_average_logarithm(m, lambda subset, _: m.pl(Event(m.domain, subset)))


def nguyen_entropy(m: SetPotential) -> Number:
    """Return Nguyen's entropy (1987), −Σ m(S) log2 m(S)."""
    return -_average_logarithm(m, lambda _, mass: mass)


def dubois_prade_entropy(m: SetPotential) -> Number:
    """Return the nonspecificity of Dubois and Prade (1985), Σ m(S) log2 |S|."""
    return _average_logarithm(m, lambda subset, _: subset.bit_count())


def lamata_moral_entropy(m: SetPotential) -> Number:
    """Return dissonance plus nonspecificity (Lamata and Moral, 1988)."""
    return add_numbers([yager_entropy(m), dubois_prade_entropy(m)])


def klir_ramer_entropy(m: SetPotential) -> Number:
    """Return nonspecificity plus discord, −Σ m(S) log2 Σ m(T) |S ∩ T| / |T| (Klir and Ramer, 1990)."""
    return _add_conflict_to_nonspecificity(m, lambda _, other: other)


def klir_parviz_entropy(m: SetPotential) -> Number:
    """Return nonspecificity plus strife, −Σ m(S) log2 Σ m(T) |S ∩ T| / |S| (Klir and Parviz, 1992)."""
    return _add_conflict_to_nonspecificity(m, lambda subset, _: subset)


def pal_entropy(m: SetPotential) -> Number:
    """Return Nguyen's entropy plus nonspecificity (Pal, Bezdek and Hemasinha, 1993)."""
    return add_numbers([nguyen_entropy(m), dubois_prade_entropy(m)])


def jousselme_entropy(m: SetPotential) -> Number:
    """Return Shannon's entropy of the pignistic transform (Jousselme, Liu, Grenier and Bossé, 2006)."""
    require_set_potentials(m)
    return entropy(m.pignistic())


def pouly_entropy(m: SetPotential) -> Number:
    """Return Shannon's entropy of the normalized contour (Pouly, Kohlas and Ryan, 2013)."""
    require_set_potentials(m)
    return entropy(m.contour())


def deng_entropy(m: SetPotential) -> Number:
    """Return Deng's entropy (2016), −Σ m(S) log2 (m(S) / (2^|S| − 1))."""
    return add_numbers([nguyen_entropy(m), _average_logarithm(m, lambda subset, _: 2 ** subset.bit_count() - 1)])


def jirousek_shenoy_entropy(m: SetPotential) -> Number:
    """Return Pouly's entropy plus nonspecificity (Jiroušek and Shenoy, 2018)."""
    return add_numbers([pouly_entropy(m), dubois_prade_entropy(m)])


def _average_logarithm(m: SetPotential, argument: Callable[[int, Number], Number]) -> Number:
    """Return Σ m(S) log2 `argument`(S, m(S)) over the focal sets S, which are passed as bitmasks."""
    require_set_potentials(m)
    return sum_logarithms((mass, number(argument(subset, mass))) for subset, mass in m.masks().items())


def _add_conflict_to_nonspecificity(m: SetPotential, select_divisor: Callable[[int, int], int]) -> Number:
    """Return nonspecificity − Σ m(S) log2 Σ m(T) |S ∩ T| / |`select_divisor`(S, T)|."""
    nonspecificity, masses = dubois_prade_entropy(m), m.masks()

    def compute_agreement(subset: int, _: Number) -> Number:
        return sum(
            mass * (subset & other).bit_count() / select_divisor(subset, other).bit_count()
            for other, mass in masses.items()
        )

    return add_numbers([nonspecificity, -_average_logarithm(m, compute_agreement)])
