"""The division of the search's budget among nested attempts."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from exact.budget import Budget, BudgetExceeded, WorkLimitExceeded

QUICK_WORK = 12_000  # enough for nine in ten textbook theorems


class ClaimRefuted(BudgetExceeded):
    """The search ended because the claim has a counterexample."""


class WorkMeter:
    """`budget` is that of the innermost attempt, and `interruption_count` the number of attempts that ran out.

    After `QUICK_WORK` units, `is_refuted` is asked once whether to end the search.
    """

    def __init__(self, budget: Budget, is_refuted: Callable[[], bool]) -> None:
        self.budget, self._is_refuted = budget, is_refuted
        self.interruption_count = self._unit_count = 0

    def charge_unit(self) -> None:
        self._unit_count += 1
        if self._unit_count == QUICK_WORK and self._is_refuted():
            raise ClaimRefuted
        self.budget.charge_work()

    @property
    def remaining(self) -> int:
        return self.budget.remaining_work

    @contextmanager
    def limit_attempt(self, units: float) -> Iterator[None]:
        """Leave the block silently once it has spent `units`, unless the enclosing attempt has no work left either."""
        outer = self.budget
        self.budget = outer.create_child(int(units))
        try:
            yield
        except WorkLimitExceeded:
            self.interruption_count += 1
            if outer.remaining_work <= 0:
                raise
        finally:
            self.budget = outer
