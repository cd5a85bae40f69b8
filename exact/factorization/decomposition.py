"""The decision whether a mass is the Dempster combination of two proper masses on given frames.

Scaling a factor changes nothing after normalisation, and conflict is free. So the question is whether there are
non-negative a and b with Σ a(S) · b(T) = m(E), summed over S ⋈ T = E, for every non-empty set E.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NoReturn

from exact.belief.potentials import Mass, SetPotential
from exact.budget import Budget, BudgetExceeded, DeadlineExceeded
from exact.errors import LimitError, SeparoidError
from exact.factorization.certificates import CaseNode, NonFactorizationCertificate, NoSupports
from exact.factorization.levels import LevelTable, iter_level_tables
from exact.factorization.shenoy import find_non_join, find_non_product
from exact.factorization.split import (
    FactorFrames,
    FrameOrNames,
    MassByMask,
    condition_masses,
    extract_masses,
    resolve_frame,
)
from exact.factorization.supports import SupportSearch, iter_candidate_sets
from exact.factorization.weights import SolveFailure, find_masses
from exact.frames.frame import Event, Frame
from exact.frames.projections import transport_masks


@dataclass(frozen=True)
class Decomposition:
    """The result of `decompose` with its evidence. `decomposable` is None if the budget was exhausted."""

    decomposable: bool | None
    reason: str
    factors: tuple[Mass, Mass] | None = None
    certificate: NonFactorizationCertificate | None = None

    @property
    def evidence(self) -> Literal["factors", "certificate", "solver"] | None:
        """What the answer relies on.

        Factors and certificates have been rechecked, and "solver" means that z3 is trusted.
        """
        if self.decomposable is None:
            return None
        return "factors" if self.factors else "certificate" if self.certificate else "solver"

    def __bool__(self) -> NoReturn:
        raise TypeError("a decomposition has three outcomes; read its attribute decomposable")


_IMPOSSIBLE = Decomposition(False, "Some focal sets would fit, but z3 finds that no non-negative masses on them do.")
_IRRATIONAL = Decomposition(True, "z3 finds proper factors with irrational masses; no rational ones were found.")


def decompose(
    mass: SetPotential, left: FrameOrNames, right: FrameOrNames, *, seconds: float | None = 10
) -> Decomposition:
    """Find proper masses on `left` and `right` whose Dempster combination is `mass`, or a reason why none exist.

    The frames are sets of variables such as ("X", "Z") and ("Y", "Z"), or any two that commute. `seconds` is the
    timeout, and None disables it.
    """
    masses, frame = extract_masses(mass), mass.domain
    if min(masses.values(), default=0) < 0 or sum(masses.values()) != 1 or 0 in mass.masks():
        raise SeparoidError(
            "only a proper mass can be decomposed: no negative value, nothing on the empty set, and a total of 1; "
            "normalize it first"
        )
    if seconds is not None and not seconds >= 0:
        raise SeparoidError(f"the time is {seconds}; give a number of seconds from 0 up")
    search = _DecompositionSearch(
        frame, (resolve_frame(left, frame), resolve_frame(right, frame)), Budget.from_timeout(seconds)
    )
    try:
        answer = search.decide_masses(masses)
    except (BudgetExceeded, LimitError) as error:
        return Decomposition(None, f"Not decided: {error}.")
    if answer.factors and (answer.factors[0] * answer.factors[1]).normalize() != mass:
        raise AssertionError("the factors that were found do not combine to the mass")
    if answer.certificate and not answer.certificate.refutes(mass, *search.sides):
        raise AssertionError("the certificate that was found does not pass its check")
    return answer


class _DecompositionSearch:
    def __init__(self, frame: Frame, sides: tuple[Frame, Frame], budget: Budget) -> None:
        self.sides = sides
        self._frame, self._budget = frame, budget
        self._split = FactorFrames.from_frames(frame, *sides)

    def decide_masses(self, masses: MassByMask) -> Decomposition:
        """Decide whether `masses` decomposes.

        Focal sets that share no value of the common variables form separate components, whose factors add up.
        """
        if non_join := find_non_join(masses, self._split, self._frame):
            return Decomposition(False, "A focal set is not the join of its two projections.", certificate=non_join)
        components = {
            component: condition_masses(masses, component) for component in self._split.find_components(masses)
        }
        tables: dict[int, list[LevelTable]] = {component: [] for component in components}
        for component, component_masses in components.items():
            for table in iter_level_tables(component_masses, self._split):
                self._budget.check_deadline()
                if non_product := find_non_product([table], self._frame):
                    reason = "The F-measure is not a product at one level, so not even signed factors exist."
                    return Decomposition(False, reason, certificate=non_product)
                tables[component].append(table)
        answers = []
        for component in sorted(components, key=lambda component: len(components[component])):
            answer = self._decide_component(component, components[component], tables[component])
            if isinstance(answer, Decomposition) and not answer.decomposable:
                return answer
            answers.append(answer)
        rational = [factors for factors in answers if not isinstance(factors, Decomposition)]
        if len(rational) < len(answers):
            return _IRRATIONAL
        first, second = (
            self._assemble_factor(side, (pair[i] for pair in rational)) for i, side in enumerate(self.sides)
        )
        return Decomposition(True, "Dempster's rule on these two factors gives the mass exactly.", (first, second))

    def _decide_component(
        self, component: int, masses: MassByMask, tables: Sequence[LevelTable]
    ) -> list[MassByMask] | Decomposition:
        """Return the two factors of the `masses` of `component`, whose F-measure is `tables`, or the reason for having
        none.

        Candidate sets are added in rounds: a few often suffice to find factors, but a refutation needs them all.
        """
        failures: dict[tuple[tuple[int, ...], ...], SolveFailure] = {}
        try:
            for left_sets, right_sets in iter_candidate_sets(masses, self._split, self._budget):
                search = SupportSearch(masses, left_sets, right_sets, self._budget)
                last_round = []
                for supports in search.iter_supports():
                    if supports not in failures:
                        solution = find_masses(tables, supports, self._split.common, self._budget)
                        if not isinstance(solution, SolveFailure):
                            return solution
                        failures[supports] = solution
                    last_round.append(failures[supports])
        except BudgetExceeded:
            if SolveFailure.IRRATIONAL not in failures.values():
                raise
        if SolveFailure.IRRATIONAL in failures.values():
            return _IRRATIONAL
        if SolveFailure.UNDECIDED in last_round:
            raise DeadlineExceeded("the time ran out in z3")
        if search.steps is None:
            return _IMPOSSIBLE
        cases = tuple(
            CaseNode(self._make_event(step.event, self.sides[0] if step.splits else self._frame), step.splits)
            for step in search.steps
        )
        reason = "Any focal sets of two factors that give all the focal sets of the mass also give one that it lacks."
        return Decomposition(
            False, reason, certificate=NoSupports(self._make_event(component, self.sides[0] & self.sides[1]), cases)
        )

    def _make_event(self, mask: int, frame: Frame) -> Event:
        return Event(self._frame, mask).transport(frame)

    def _assemble_factor(self, frame: Frame, parts: Iterable[MassByMask]) -> Mass:
        """Return the normalised sum of the masses `parts`, one for each component, as a mass on `frame`."""
        masses = {event: value for part in parts for event, value in part.items()}
        total = sum(masses.values())
        events = transport_masks(masses, self._frame, frame)
        return Mass.from_masks(
            frame, {event: value / total for event, value in zip(events, masses.values(), strict=True)}
        )
