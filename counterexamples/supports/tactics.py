"""The searches of small supports as tactics, run one short step at a time beside the enumeration of frames."""

from collections.abc import Iterator
from contextlib import suppress
from math import inf

import numpy as np

from counterexamples.supports.generators import Outcomes, generate_families
from counterexamples.supports.optimization import MAX_ENUMERATED_FRAMES, optimize_weights
from counterexamples.supports.search import SupportSearch, find_subject
from exact.budget import Budget, BudgetExceeded
from exact.claims.terms import Claim
from exact.tactics import Tactic

ROUND_COUNT = 8
OPTIMIZED_ROUND_COUNT = 2
MAX_WASTED_WORLDS = 3_000  # the total size of the instances that may be evaluated in vain


def _try_outcomes(goal: tuple[SupportSearch, Outcomes], _: Budget) -> bool:
    return goal[0].try_outcomes(goal[1])


def _optimize_weights(goal: tuple[SupportSearch, int], _: Budget) -> bool:
    optimize_weights(*goal)
    return goal[0].best is not None


_FAMILY_TACTIC = Tactic("search.small_supports", _try_outcomes)
_OPTIMIZATION_TACTIC = Tactic("search.optimized_weights", _optimize_weights)


def create_support_search(claim: Claim, deadline: float, max_worlds: float = inf) -> SupportSearch | None:
    """Return a search for counterexamples to `claim` with up to `max_worlds`, or None if it does not apply."""
    subject = find_subject(claim)
    return SupportSearch(claim, subject, deadline=deadline, max_worlds=max_worlds) if subject else None


def iterate_steps(search: SupportSearch, *, is_quick: bool = False) -> Iterator[None]:
    """Improve `search.best`, and yield after each step. If `is_quick`, leave out what takes over a second."""
    random, budget = np.random.default_rng(0), Budget()
    with suppress(BudgetExceeded):
        for round_index in range(1 if is_quick else ROUND_COUNT):
            for outcomes in generate_families(len(search.claim.frames), random, round_index):
                if search.wasted_worlds > MAX_WASTED_WORLDS or search.max_worlds < 2:
                    break
                _FAMILY_TACTIC.run((search, outcomes), budget)
                yield
            is_slow = len(search.claim.frames) > MAX_ENUMERATED_FRAMES
            if search.best is None and not (is_quick and is_slow) and round_index < OPTIMIZED_ROUND_COUNT:
                _OPTIMIZATION_TACTIC.run((search, round_index), budget)
                yield
            if search.best is not None:
                return
