"""Feasibility of small sparse linear systems, by the simplex method on fractions."""

from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction

from proofs.kernel.sums.terms import Rational, work_hook

type Column = Mapping[Hashable, Rational]

_RIGHT_SIDE = -1


def find_combination(columns: Sequence[Column], target: Column) -> dict[int, Fraction] | None:
    """Return the non-zero weights, by index, of a non-negative combination of `columns` that is `target`, or None."""
    rows: dict[Hashable, dict[int, Fraction]] = {key: {} for key in target}
    for index in _list_usable_columns(columns, target):
        for key, entry in columns[index].items():
            if entry:
                rows.setdefault(key, {})[index] = Fraction(entry)
    for key, value in target.items():
        if value:
            rows[key] = {index: item if value > 0 else -item for index, item in rows[key].items()}
            rows[key][_RIGHT_SIDE] = abs(Fraction(value))
    # Each row starts with an artificial basic variable, which is dropped once it leaves the basis.
    tableau = list(rows.values())
    basis = [_RIGHT_SIDE - 1 - position for position in range(len(tableau))]
    cost: dict[int, Fraction] = {}
    for row in tableau:
        _subtract_row(cost, row, Fraction(-1))
    while cost.get(_RIGHT_SIDE):
        entering = min((index for index, value in cost.items() if index >= 0 and value > 0), default=None)
        if entering is None:
            return None
        candidates = [position for position, row in enumerate(tableau) if row.get(entering, 0) > 0]
        leaving = min(candidates, key=lambda i: (tableau[i].get(_RIGHT_SIDE, 0) / tableau[i][entering], basis[i]))
        pivot = tableau[leaving][entering]
        pivot_row = tableau[leaving] = {index: value / pivot for index, value in tableau[leaving].items()}
        basis[leaving] = entering
        for row in (*tableau, cost):
            if row is not pivot_row and entering in row:
                _subtract_row(row, pivot_row, row[entering])
    return {index: row[_RIGHT_SIDE] for index, row in zip(basis, tableau, strict=True) if _RIGHT_SIDE in row}


def _subtract_row(row: dict[int, Fraction], other: dict[int, Fraction], factor: Fraction) -> None:
    count_work = work_hook.get()
    for index, value in other.items():
        count_work()
        if difference := row.get(index, 0) - factor * value:
            row[index] = difference
        else:
            del row[index]


def _list_usable_columns(columns: Sequence[Column], target: Column) -> list[int]:
    """Return the indices of the columns that remain after dropping each with an entry that nothing can cancel."""
    indices = list(range(len(columns)))
    while True:
        signs = {(key, value < 0) for key, value in target.items() if value}
        signs.update((key, value > 0) for index in indices for key, value in columns[index].items() if value)
        kept = [i for i in indices if all((key, value < 0) in signs for key, value in columns[i].items() if value)]
        if len(kept) == len(indices):
            return kept
        indices = kept
