"""Probabilistic argumentation structures, precise and generalised. Kohlas, sections 2 and 4.1."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

from exact.belief.potentials import SetPotential, set_potential
from exact.display.grids import Grid
from exact.errors import SeparoidError, UndefinedError
from exact.frames.frame import Event, Frame, resolve_event
from exact.frames.independence import require_frames
from exact.frames.limits import MAX_LABELS, check_size
from exact.frames.projections import transport_masks
from exact.frames.variables import Label, format_label, format_labels
from exact.numbers import Number, format_short, is_negative, is_positive, is_zero, make_ratio, number
from exact.valuations.potentials import Potential
from exact.valuations.valuation import Valuation


class Argument(NamedTuple):
    """An assumption ω with p(ω) and X(ω). `parts` has one label for each structure that was combined."""

    parts: tuple[Label, ...]
    weight: Number
    implied_mask: int  # never 0

    @property
    def name(self) -> Label:
        return self.parts[0] if len(self.parts) == 1 else self.parts

    @staticmethod
    def from_input(frame: Frame, parts: tuple[Label, ...], weight: Any, implied: Any) -> Argument:
        """Return the validated argument with the labels `parts`, the probability `weight` and the subset `implied` of
        `frame`.
        """
        try:
            argument = Argument(parts, make_ratio(number(weight)), frame.get_mask(implied))
            if is_negative(argument.weight):
                raise SeparoidError(
                    f"the probability {format_short(argument.weight)} is negative; give one from 0 to 1"
                )
            if not argument.implied_mask:
                raise SeparoidError("it implies the empty set; give at least one element, or leave the assumption out")
        except SeparoidError as error:
            raise error.with_context(f"the assumption {format_labels(parts)[1:-1]}: ") from None
        return argument


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Argumentation(Valuation):
    """A structure (Ω, p, X, Θ): `assumptions` maps each ω to its probability and to the element or set it implies.

    `a * b` keeps the consistent pairs of assumptions with the products of their probabilities, and `dempster(a, b)`
    rescales them, which is the paper's combination of independent structures.
    """

    algebra = "argumentation"

    domain: Frame
    assumptions: tuple[Argument, ...]

    def __init__(self, frame: Frame, assumptions: Mapping[Label, tuple[Any, Any]]) -> None:
        require_frames([frame])
        if not isinstance(assumptions, Mapping) or not all(
            isinstance(entry, tuple | list) and len(entry) == 2 for entry in assumptions.values()
        ):
            raise SeparoidError('map each assumption to a probability and what it implies: {"honest": (0.8, "a")}')
        arguments = (Argument.from_input(frame, (name,), *entry) for name, entry in assumptions.items())
        vars(self).update(domain=frame, assumptions=tuple(arguments))
        if not is_zero(self.total() - 1):
            raise SeparoidError(
                f"the probabilities of the assumptions total {format_short(self.total(), 60)}, not 1; "
                "divide each by that total, or add an assumption that implies the whole frame"
            )

    @staticmethod
    def from_arguments(frame: Frame, assumptions: Iterable[Argument]) -> Argumentation:
        """Return the structure on `frame` with `assumptions`, without validation."""
        structure = object.__new__(Argumentation)
        vars(structure).update(domain=frame, assumptions=tuple(assumptions))
        return structure

    @classmethod
    def unit(cls, frame: Frame) -> Argumentation:
        return cls.from_arguments(frame, [Argument((), number(1), frame.full_mask)])

    @classmethod
    def null(cls, frame: Frame) -> Argumentation:
        return cls.from_arguments(frame, [])

    @property
    def is_precise(self) -> bool:
        """Whether each assumption implies a single element."""
        return all(argument.implied_mask.bit_count() == 1 for argument in self.assumptions)

    def transport(self, frame: Frame) -> Argumentation:
        """Return the structure on `frame` with the same assumptions and Y(ω) = t(X(ω))."""
        masks = transport_masks(
            (argument.implied_mask for argument in self.assumptions), self.domain, *require_frames([frame])
        )
        return self.from_arguments(
            frame, (a._replace(implied_mask=mask) for a, mask in zip(self.assumptions, masks, strict=True))
        )

    def combine(self, other: Argumentation) -> Argumentation:
        """Return the structure of the consistent pairs of assumptions of this one and `other`, not normalised."""
        check_size(len(self.assumptions) * len(other.assumptions), "the pairs of assumptions", limit=MAX_LABELS)
        frame = self.domain | other.domain
        pairs = product(self.transport(frame).assumptions, other.transport(frame).assumptions)
        joint = (
            Argument(a.parts + b.parts, make_ratio(a.weight * b.weight), a.implied_mask & b.implied_mask)
            for a, b in pairs
        )
        return self.from_arguments(frame, (argument for argument in joint if argument.implied_mask))

    def total(self) -> Number:
        return _sum_weights(self.assumptions)

    def normalize(self) -> Argumentation:
        total = self._get_nonzero_total()
        return self.from_arguments(
            self.domain, (a._replace(weight=make_ratio(a.weight, total)) for a in self.assumptions)
        )

    def _get_nonzero_total(self) -> Number:
        if self.is_null():
            raise UndefinedError("the structure is contradictory: no consistent assumption has a positive probability")
        return self.total()

    def is_null(self) -> bool:
        return is_zero(self.total())

    def positive(self) -> bool:
        return bool(self.assumptions) and all(is_positive(argument.weight) for argument in self.assumptions)

    def _find_supporting_arguments(self, hypothesis: Event) -> list[Argument]:
        """Return the arguments whose implied set lies inside `hypothesis`."""
        complement_mask = (~hypothesis).transport(self.domain).mask
        return [argument for argument in self.assumptions if not argument.implied_mask & complement_mask]

    def arguments(self, hypothesis: Any) -> tuple[Label, ...]:
        """Return s(S): the assumptions that imply `hypothesis`, which may be an event of any compatible frame."""
        return tuple(
            argument.name for argument in self._find_supporting_arguments(resolve_event(self.domain, hypothesis))
        )

    def support(self, hypothesis: Any) -> Number:
        """Return sp(S): the probability of the arguments for `hypothesis`, among the consistent assumptions."""
        return make_ratio(
            _sum_weights(self._find_supporting_arguments(resolve_event(self.domain, hypothesis))),
            self._get_nonzero_total(),
        )

    def plausibility(self, hypothesis: Any) -> Number:
        """Return pl(S) = 1 - sp(not S), where S is `hypothesis`."""
        return make_ratio(1 - self.support(~resolve_event(self.domain, hypothesis)))

    def mass(self) -> SetPotential:
        """m(S): the probability of the assumptions that imply exactly S."""
        pairs = [
            (Event(self.domain, argument.implied_mask), argument.weight) for argument in self.normalize().assumptions
        ]
        return set_potential(self.domain, pairs)

    def likelihood(self) -> Potential:
        """The plausibility of each element. For a precise structure it is the induced distribution."""
        contour: Potential = self.mass().contour()
        return contour

    def grid(self) -> Grid:
        rows = ((format_label(a.name), a.weight, self.domain.format_subset(a.implied_mask)) for a in self.assumptions)
        return ["assumption", "probability", "implies"], rows

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Argumentation):
            return NotImplemented
        return self.domain == other.domain and set(self.assumptions) == set(other.transport(self.domain).assumptions)

    def __hash__(self) -> int:
        return hash((self.domain, frozenset(argument.parts for argument in self.assumptions)))


def _sum_weights(arguments: Iterable[Argument]) -> Number:
    return make_ratio(sum(argument.weight for argument in arguments))
