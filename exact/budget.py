"""The budget of a computation: a deadline and a work counter, with the exceptions that end it early."""

import sys
from math import inf
from time import monotonic

UNLIMITED_WORK = sys.maxsize


class BudgetExceeded(Exception):
    """A computation stopped without a result. This says nothing about the claim or the input."""


class DeadlineExceeded(BudgetExceeded):
    """The deadline passed. Unlike the other two causes, this one depends on the speed of the machine."""


class WorkLimitExceeded(BudgetExceeded):
    """The work limit was reached. The same computation may succeed with a higher limit."""


class SizeLimitExceeded(BudgetExceeded):
    """A number or a collection exceeded a fixed size limit, which the message names. A larger budget does not help."""


class Budget:
    """A limit of `work_limit` work units and a `deadline`, which is a value of `time.monotonic` or None.

    Work is counted in operations, not seconds, so a computation that ends before its deadline is deterministic.
    A single step of more than `max_step_work` units is rejected, which bounds steps that cannot be interrupted.
    """

    __slots__ = ("_parent", "deadline", "max_step_work", "spent_work", "work_limit")

    def __init__(
        self, work_limit: int = UNLIMITED_WORK, deadline: float | None = None, *, max_step_work: int = UNLIMITED_WORK
    ) -> None:
        self.work_limit = work_limit
        self.max_step_work = max_step_work
        self.spent_work = 0
        self.deadline = inf if deadline is None else deadline
        self._parent: Budget | None = None

    @classmethod
    def from_timeout(cls, seconds: float | None) -> Budget:
        """Return a budget with unlimited work that ends `seconds` from now, or never if `seconds` is None."""
        return cls(deadline=None if seconds is None else monotonic() + seconds)

    @property
    def remaining_work(self) -> int:
        return self.work_limit - self.spent_work

    @property
    def remaining_seconds(self) -> float:
        return max(self.deadline - monotonic(), 0)

    def check_deadline(self) -> None:
        """Raise `DeadlineExceeded` if the deadline has passed."""
        if monotonic() > self.deadline:
            raise DeadlineExceeded

    def charge_work(self, units: int = 1) -> None:
        """Count `units` for a step that is about to run, or raise if they exceed the limit or the deadline passed."""
        if monotonic() > self.deadline:
            raise DeadlineExceeded
        if self.spent_work + units > self.work_limit or units > self.max_step_work:
            raise WorkLimitExceeded
        self.spent_work += units
        if self._parent is not None:
            self._parent.record_work(units)

    def record_work(self, units: int) -> None:
        """Count `units` for a step that has already run, in this budget and its ancestors. Never raises."""
        budget: Budget | None = self
        while budget is not None:
            budget.spent_work += units
            budget = budget._parent

    def create_child(self, work_limit: int) -> Budget:
        """Return a budget with the same deadline and at most `work_limit` units, whose work counts here too."""
        child = Budget(min(work_limit, self.remaining_work), self.deadline, max_step_work=self.max_step_work)
        child._parent = self
        return child
