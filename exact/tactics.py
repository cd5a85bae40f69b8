"""Named heuristics with usage statistics, and ordered portfolios of them.

Proof tactics, search tactics, sample generators and shrink passes are all `Tactic`s. Each is created once, at module
level, so that `benchmarks.ablation` can list them, read their statistics and disable them by name.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from exact.budget import Budget, WorkLimitExceeded

# Comma-separated tactic names. Worker processes inherit the variable, and read it when they import this module.
DISABLED_TACTICS_VARIABLE = "SEPAROID_DISABLED_TACTICS"


@dataclass(slots=True)
class TacticStatistics:
    """What one tactic has done in this process. `work` is in budget units, and includes that of nested tactics."""

    calls: int = 0
    work: int = 0
    successes: int = 0


STATISTICS: dict[str, TacticStatistics] = {}  # by name, for every tactic that has been created
_disabled_names = set(os.environ.get(DISABLED_TACTICS_VARIABLE, "").split(","))


class Tactic[Goal, Result]:
    """The heuristic `function`, under a unique `name` of the form "group.heuristic".

    `function(goal, budget)` returns a true value if it succeeds, and a false one otherwise. `precondition(goal)` tells
    whether it is worth running. With `work_limit`, it gets a child budget of `work_limit(goal)` units, and exhausting
    that is a failure of this tactic alone. With `is_success_deferred`, the result does not show success, and the caller
    adds to `statistics.successes` once it is known.
    """

    def __init__(
        self,
        name: str,
        function: Callable[[Goal, Budget], Result],
        *,
        precondition: Callable[[Goal], object] | None = None,
        work_limit: Callable[[Goal], int] | None = None,
        is_success_deferred: bool = False,
    ) -> None:
        if name in STATISTICS:
            raise ValueError(f"a tactic named {name!r} already exists")
        self.name = name
        self.statistics = STATISTICS[name] = TacticStatistics()
        self._function, self._precondition, self._work_limit = function, precondition, work_limit
        self._is_success_deferred = is_success_deferred

    def is_applicable(self, goal: Goal) -> bool:
        """Whether the tactic is enabled and `goal` meets its precondition."""
        return self.name not in _disabled_names and (self._precondition is None or bool(self._precondition(goal)))

    def run(self, goal: Goal, budget: Budget) -> Result | None:
        """Return the function's result on `goal`, or None if the tactic is not applicable or reaches its work limit."""
        if not self.is_applicable(goal):
            return None
        if self._work_limit:
            budget = budget.create_child(self._work_limit(goal))
        work_before = budget.spent_work
        self.statistics.calls += 1
        try:
            result = self._function(goal, budget)
        except WorkLimitExceeded:
            if self._work_limit:
                return None
            raise
        finally:
            self.statistics.work += budget.spent_work - work_before
        if result and not self._is_success_deferred:
            self.statistics.successes += 1
        return result


class Portfolio[Goal, Result]:
    """`tactics` in the order in which they are tried."""

    def __init__(self, *tactics: Tactic[Goal, Result]) -> None:
        self.tactics = tactics

    def run(self, goal: Goal, budget: Budget) -> Result | None:
        """Return the result of the first tactic that succeeds on `goal`, or None if none does."""
        for tactic in self.tactics:
            if result := tactic.run(goal, budget):
                return result
        return None


def reset_statistics() -> None:
    """Set the counters of every tactic to 0."""
    for statistics in STATISTICS.values():
        statistics.calls = statistics.work = statistics.successes = 0


@contextmanager
def disable_tactics(*names: str) -> Iterator[None]:
    """Disable the tactics called `names` inside a `with` block, in this process and in those that it starts there."""
    if unknown_names := set(names) - STATISTICS.keys():
        raise ValueError(f"there is no tactic named {min(unknown_names)!r}")
    added_names = set(names) - _disabled_names
    _set_disabled_names(_disabled_names | added_names)
    try:
        yield
    finally:
        _set_disabled_names(_disabled_names - added_names)


def _set_disabled_names(names: set[str]) -> None:
    global _disabled_names
    _disabled_names = names
    os.environ[DISABLED_TACTICS_VARIABLE] = ",".join(sorted(filter(None, names)))
