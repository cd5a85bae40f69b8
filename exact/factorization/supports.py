"""The search for the focal sets of two proper factors.

Proper factors cannot cancel. So a pair of sets, one from each factor, is forbidden if its join is neither empty nor
focal, and each focal set needs a witness: a pair whose join it is. The search splits cases on whether a set is focal in
the left factor, until some focal set has lost all its witnesses or no forbidden pair is left.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from exact.budget import Budget, BudgetExceeded
from exact.factorization.split import BlockMasks, FactorFrames
from exact.frames.bitmasks import list_set_bits

MAX_CANDIDATES = 3_000


def iter_candidate_sets(
    focal: Collection[int], split: FactorFrames, budget: Budget
) -> Iterator[tuple[list[int], list[int]]]:
    """Yield growing lists of candidate focal sets on each frame of `split`, for a mass with the sets `focal`.

    If there are proper factors, some have all their focal sets in the last lists. Drop from a factor's focal set S what
    intersects no focal set T of the other factor; no join changes. S is then the union of the projections of the focal
    sets S ⋈ T, and any two of these agree above the elements of the meet that they share. The k-th lists hold such
    unions of at most k projections.
    """
    left: list[int] = []
    right: list[int] = []
    rounds = (_iter_unions(focal, frame, split.common, budget) for frame in (split.left, split.right))
    for more_left, more_right in zip_longest(*rounds, fillvalue=()):
        left, right = [*left, *more_left], [*right, *more_right]
        yield left, right


def _iter_unions(
    focal: Collection[int], frame: BlockMasks, common: BlockMasks, budget: Budget
) -> Iterator[Collection[int]]:
    """Yield in rounds the unions of 1, 2, … projections of `focal` to `frame` that agree where they overlap on
    `common`.
    """
    projections = {frame.saturate(event): common.saturate(event) for event in sorted(focal)}
    found, frontier = set(projections), projections
    while frontier:
        yield frontier
        unions = {}
        for event, on_common in frontier.items():
            budget.check_deadline()
            for other, other_on_common in projections.items():
                if event & other_on_common == other & on_common and event | other not in found:
                    unions[event | other] = on_common | other_on_common
            if len(found) + len(unions) > MAX_CANDIDATES:
                raise BudgetExceeded(f"a factor has more than {MAX_CANDIDATES:,} possible focal sets")
        found.update(unions)
        frontier = unions


@dataclass(frozen=True)
class CaseStep:
    """One node of the case split, which is listed in preorder.

    With `splits`, `event` is a set on the left frame: it is focal in the left factor in the first case, and not in the
    second. Otherwise `event` is a focal set of the mass that has no witness left, which closes the case.
    """

    event: int
    splits: bool


class SupportSearch:
    """The search for the maximal pairs of supports that have no forbidden pair and a witness for each focal set."""

    def __init__(self, focal: Collection[int], left: Sequence[int], right: Sequence[int], budget: Budget) -> None:
        self._left, self._right, self._budget = left, right, budget
        self._allowed: list[int] = []  # for each left set, the right sets that it may be paired with, as a bitmask
        self._witnesses: dict[int, dict[int, int]] = {event: {} for event in focal}  # likewise, for each focal set
        for i, event in enumerate(left):
            budget.check_deadline()
            allowed = 0
            for j, other in enumerate(right):
                if not (joined := event & other):
                    allowed |= 1 << j
                elif (partners := self._witnesses.get(joined)) is not None:
                    allowed |= 1 << j
                    partners[i] = partners.get(i, 0) | 1 << j
            self._allowed.append(allowed)
        self.steps: list[CaseStep] | None = []
        """The case split so far. It is a refutation once `iter_supports` ends, and None once that has yielded."""

    def iter_supports(self) -> Iterator[tuple[tuple[int, ...], tuple[int, ...]]]:
        """Yield each maximal pair of supports, by depth-first case splits, and record the splits in `steps`."""
        cases = [((1 << len(self._left)) - 1, (1 << len(self._right)) - 1, 0)]
        while cases:
            self._budget.check_deadline()
            left_mask, right_mask, dropped = cases.pop()
            if self.steps is None and any(not right_mask & ~self._allowed[i] for i in list_set_bits(dropped)):
                continue  # the case that kept this set has already yielded larger supports
            open_sets = {i for i in list_set_bits(left_mask) if right_mask & ~self._allowed[i]}
            witnesses = {
                event: [i for i, partners in pairs.items() if left_mask >> i & 1 and partners & right_mask]
                for event, pairs in self._witnesses.items()
            }
            by_witness_count = sorted(witnesses, key=lambda event: len(witnesses[event]))
            if not witnesses[by_witness_count[0]]:
                self._record_step(CaseStep(by_witness_count[0], splits=False))
            elif not open_sets:
                self.steps = None
                yield (
                    tuple(self._left[i] for i in list_set_bits(left_mask)),
                    tuple(self._right[j] for j in list_set_bits(right_mask)),
                )
            else:
                undecided = (witnesses[event] for event in by_witness_count if open_sets.issuperset(witnesses[event]))
                i = min(next(undecided, open_sets))
                self._record_step(CaseStep(self._left[i], splits=True))
                cases.append((left_mask & ~(1 << i), right_mask, dropped | 1 << i))
                cases.append((left_mask, right_mask & self._allowed[i], dropped))

    def _record_step(self, step: CaseStep) -> None:
        if self.steps is not None:
            self.steps.append(step)
