"""Certificates that a mass is not a combination of two factors. Each is checked in one pass, with no search."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar

from exact.belief.potentials import SetPotential
from exact.budget import Budget
from exact.factorization.levels import compute_f_value
from exact.factorization.split import (
    FactorFrames,
    FrameOrNames,
    MassByMask,
    condition_masses,
    extract_masses,
    resolve_frame,
)
from exact.factorization.supports import iter_candidate_sets
from exact.frames.frame import Event, Frame


class NonFactorizationCertificate(ABC):
    """Evidence that a mass has no two proper factors on given frames."""

    kind: ClassVar[str]
    sets: tuple[Event, ...]
    """The sets that the argument is about."""

    def refutes(self, mass: SetPotential, left: FrameOrNames, right: FrameOrNames) -> bool:
        """Whether this certificate shows that `mass` has no proper factors on the frames `left` and `right`."""
        masses = extract_masses(mass)
        frame = mass.domain
        return self._check_on_masks(
            masses, FactorFrames.from_frames(frame, resolve_frame(left, frame), resolve_frame(right, frame)), frame
        )

    @abstractmethod
    def _check_on_masks(self, masses: MassByMask, split: FactorFrames, frame: Frame) -> bool: ...


@dataclass(frozen=True)
class NotAJoin(NonFactorizationCertificate):
    """A focal set that is not the join of its projections. That rules out signed factors too."""

    kind = "not a join"
    sets: tuple[Event]

    def _check_on_masks(self, masses: MassByMask, split: FactorFrames, frame: Frame) -> bool:
        event = frame.get_mask(self.sets[0])
        return event in masses and not split.is_join(event)


@dataclass(frozen=True)
class NotAProduct(NonFactorizationCertificate):
    """Sets S ⋈ T, S' ⋈ T', S ⋈ T' and S' ⋈ T of one level, where F · F differs between the first two and the last.

    The F-measure of a combination is a product at each level, so that rules out signed factors too.
    """

    kind = "not a product"
    sets: tuple[Event, Event, Event, Event]

    def _check_on_masks(self, masses: MassByMask, split: FactorFrames, frame: Frame) -> bool:
        """Check that the four sets form a 2 × 2 minor at one level of `split`, and that its F-values in `masses`
        differ.
        """
        events = [frame.get_mask(event) for event in self.sets]
        s, s2 = map(split.left.saturate, events[:2])
        t, t2 = map(split.right.saturate, events[:2])
        level = split.common.saturate(events[0])
        if not level or split.common.saturate(events[1]) != level or events != [s & t, s2 & t2, s & t2, s2 & t]:
            return False
        a, b, c, d = (compute_f_value(masses, event, level) for event in events)
        return a * b != c * d


@dataclass(frozen=True)
class CaseNode:
    """One node of a case split, with its set as an event. See `supports.CaseStep`."""

    event: Event
    splits: bool


@dataclass(frozen=True)
class NoSupports(NonFactorizationCertificate):
    """A case split on the focal sets of the first factor, in preorder. In each case some focal set has no witness.

    It concerns the mass conditioned on `within`, a set of the common variables: conditioning both factors on that set
    would give factors of the conditioned mass.
    """

    kind = "no supports"
    within: Event
    cases: tuple[CaseNode, ...]
    sets: tuple[Event, ...] = field(init=False)

    def __post_init__(self) -> None:
        closing = dict.fromkeys(case.event for case in self.cases if not case.splits)
        object.__setattr__(self, "sets", tuple(closing))

    def _check_on_masks(self, masses: MassByMask, split: FactorFrames, frame: Frame) -> bool:
        """Replay the case split on the candidate sets for `masses`, and check that each closed case has no witness."""
        within = frame.get_mask(self.within)
        focal = condition_masses(masses, within).keys()
        if not focal or split.common.saturate(within) != within:
            return False
        *_, (left_sets, right_sets) = iter_candidate_sets(focal, split, Budget())
        open_cases = [(left_sets, right_sets)]
        for case in self.cases:
            if not open_cases:
                return False
            left_sets, right_sets = open_cases.pop()
            event = frame.get_mask(case.event)
            if case.splits:
                open_cases.append(([s for s in left_sets if s != event], right_sets))
                open_cases.append((left_sets, [t for t in right_sets if not event & t or event & t in focal]))
            elif event not in focal or _has_witness(event, left_sets, right_sets):
                return False
        return not open_cases


def _has_witness(event: int, left_sets: list[int], right_sets: list[int]) -> bool:
    """Whether `event` is the intersection of one of `left_sets` and one of `right_sets`."""
    covering = [t for t in right_sets if t & event == event]
    return any(s & t == event for s in left_sets if s & event == event for t in covering)
