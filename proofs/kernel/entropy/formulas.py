"""Linear inequalities between entropies, and their conjunctions and disjunctions.

A set of random variables is a bitmask. The unknown `S`, for a bitmask S other than 0, is the joint entropy H(S).
"""

from collections.abc import Iterable
from dataclasses import dataclass

from exact.logarithms import Real

type Unknown = int | tuple[str | int, ...]
# A coefficient for each unknown. None is 0, and only that of `CONSTANT` may be irrational. Never mutated.
type Form = dict[Unknown, Real]
type Formula = Inequality | Conjunction | Disjunction

CONSTANT: Unknown = ("constant",)  # the number 1
TOTAL: Unknown = ("total",)  # the sum of the potential's values
MINIMUM: Unknown = ("minimum",)  # the least of them


@dataclass(frozen=True, slots=True)
class Inequality:
    """`form` ≥ 0, or `form` > 0 if `is_strict`."""

    form: Form
    is_strict: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Conjunction:
    parts: tuple[Formula, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Disjunction:
    parts: tuple[Formula, ...]


TRUE, FALSE = Conjunction(()), Disjunction(())
IS_POSITIVE = Inequality({MINIMUM: 1}, is_strict=True)


def combine_forms(terms: Iterable[tuple[Real, Form]]) -> Form:
    """Return Σ factor · form over the (factor, form) pairs in `terms`."""
    result: Form = {}
    for factor, form in terms:
        for unknown, coefficient in form.items():
            result[unknown] = result.get(unknown, 0) + factor * coefficient
    return {unknown: coefficient for unknown, coefficient in result.items() if coefficient}


def subtract_forms(left: Form, right: Form) -> Form:
    return combine_forms([(1, left), (-1, right)])


def make_entropy(variables: int) -> Form:
    """Return H(`variables`), which is 0 for the empty set."""
    return {variables: 1} if variables else {}


def make_information(first: int, second: int, given: int) -> Form:
    """Return I(A; B | C) = H(AC) + H(BC) − H(ABC) − H(C). For A = B it is the conditional entropy H(A | C)."""
    result: Form = {}
    for sign, variables in ((1, first | given), (1, second | given), (-1, first | second | given), (-1, given)):
        result[variables] = result.get(variables, 0) + sign
    return {variables: coefficient for variables, coefficient in result.items() if variables and coefficient}


def make_independence(first: int, second: int, given: int) -> Inequality:
    """Return I(A; B | C) ≤ 0, which holds exactly when A and B are independent given C."""
    return Inequality(subtract_forms({}, make_information(first, second, given)))


def make_inequality(form: Form, *, is_strict: bool = False) -> Formula:
    """Return `form` ≥ 0 or `form` > 0, decided at once if it has no unknown but the constant."""
    if form.keys() - {CONSTANT}:
        return Inequality(form, is_strict)
    constant = form.get(CONSTANT, 0)
    return TRUE if (constant > 0 if is_strict else constant >= 0) else FALSE


def conjoin(*parts: Formula) -> Formula:
    kept = tuple(part for part in parts if part is not TRUE)
    if any(part is FALSE for part in kept):
        return FALSE
    return TRUE if not kept else kept[0] if len(kept) == 1 else Conjunction(kept)


def disjoin(*parts: Formula) -> Formula:
    kept = tuple(part for part in parts if part is not FALSE)
    if any(part is TRUE for part in kept):
        return TRUE
    return FALSE if not kept else kept[0] if len(kept) == 1 else Disjunction(kept)
