"""Allocates the time of one check to the stages of the pipeline."""

from collections.abc import Iterator, Sequence
from math import inf
from time import monotonic

PROOF_FRACTION = 0.6  # of the time limit, at most, for the proof search
EXAMPLE_FRACTION = 0.5  # of the remaining time, for an instance of the assumptions of a proved claim
QUICK_ROUND_FRACTION = 0.15  # of the remaining time, for a first round over the cases of a schema
MIN_REFUTATION_SECONDS, MAX_REFUTATION_SECONDS = 0.15, 1  # of the search that interrupts a long search for a proof
SUM_WORK_PER_SECOND, MIN_SUM_WORK, MAX_SUM_WORK = 15_000, 100_000, 450_000  # of one search in the calculus of sums
FOLLOW_UP_TIMEOUT_SECONDS = 0.5  # for each step that follows a proof or a search, even past the deadline


class TimeAllocation:
    """The deadlines of a check that starts now and may take `time_limit` seconds. If that is infinite, all are."""

    def __init__(self, time_limit: float) -> None:
        start = self.start = monotonic()
        self.is_limited = time_limit < inf
        self.deadline = start + time_limit
        self.proof_deadline = start + PROOF_FRACTION * time_limit
        self.max_sum_work = int(min(max(SUM_WORK_PER_SECOND * time_limit, MIN_SUM_WORK), MAX_SUM_WORK))

    def get_search_timeout(self) -> float:
        """Return the seconds for the counterexample search of an ordinary claim: all that remain."""
        return max(self.deadline - monotonic(), 0)

    def get_quick_refutation_timeout(self) -> float:
        """Return the seconds for a search that may spare the rest of a proof search: as many as that has taken."""
        elapsed = monotonic() - self.start
        return min(max(elapsed, MIN_REFUTATION_SECONDS), MAX_REFUTATION_SECONDS, self.get_search_timeout())

    def get_example_timeout(self) -> float:
        """Return the seconds for a search for an instance that meets the assumptions."""
        return EXAMPLE_FRACTION * self.get_search_timeout()

    def get_follow_up_deadline(self) -> float:
        """Return the deadline of a short step that starts now: shrinking, or a question about trivial frames."""
        return monotonic() + FOLLOW_UP_TIMEOUT_SECONDS if self.is_limited else inf

    def get_cross_check_deadline(self) -> float:
        """Return the deadline of the cross-check of a proof, which runs even if the proof took all the time."""
        return max(self.deadline, self.get_follow_up_deadline())

    def iter_case_timeouts[Case](
        self, quick_cases: Sequence[Case], thorough_cases: Sequence[Case]
    ) -> Iterator[tuple[Case, float]]:
        """Yield each case to search next, with its timeout, until the deadline.

        `quick_cases` share a fraction of the time. Then `thorough_cases` share the rest equally, so the time that one
        leaves unused goes to the later ones.
        """
        fractions = [(case, QUICK_ROUND_FRACTION / len(quick_cases)) for case in quick_cases]
        fractions += [(case, 1 / (len(thorough_cases) - index)) for index, case in enumerate(thorough_cases)]
        for case, fraction in fractions:
            if monotonic() > self.deadline:
                return
            yield case, fraction * self.get_search_timeout()
