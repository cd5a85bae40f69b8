"""Shenoy's conditional independence of belief functions, and the F-measure that decides it."""

from collections.abc import Iterable
from fractions import Fraction

from exact.belief.potentials import SetPotential
from exact.errors import SeparoidError
from exact.factorization.certificates import NonFactorizationCertificate, NotAJoin, NotAProduct
from exact.factorization.levels import LevelTable, compute_f_value, iter_level_tables
from exact.factorization.split import FactorFrames, FrameOrNames, MassByMask, extract_masses, resolve_frame
from exact.frames.frame import Event, Frame, bottom
from exact.frames.independence import independent


def f_measure(mass: SetPotential, subset: object, *, given: FrameOrNames) -> Fraction:
    """F(A × V) = Σ m(A × B) over B ⊇ V: a commonality along `given`, and a mass along the other variables.

    This is equation (5) of the factorization paper. It extends to sets that are not boxes: F(E) sums the focal sets
    that equal E above the projection of E to `given`. For a dot in the paper's notation, pass a marginal of the mass.
    """
    masses, frame = extract_masses(mass), mass.domain
    condition = resolve_frame(given, frame)
    if not condition <= frame:
        raise SeparoidError(f"the given frame {condition} must be coarser than the mass's, {frame}")
    event = frame[subset]
    if not event:
        raise SeparoidError("the F-measure of the empty set is not defined; give a set with at least one element")
    return compute_f_value(masses, event.mask, frame.get_mask(event.transport(condition)))


def dependence(
    mass: SetPotential, x: FrameOrNames, y: FrameOrNames, *, given: FrameOrNames = bottom
) -> NonFactorizationCertificate | None:
    """Return a certificate that `x` and `y` are not independent given `given` under `mass`, or None if they are.

    The certificate concerns the marginal on the join of the three frames.
    """
    extract_masses(mass)
    first, second, condition = (resolve_frame(side, mass.domain) for side in (x, y, given))
    if not independent(first, second, given=condition):
        raise SeparoidError(f"{first} and {second} overlap outside {condition}; move what they share to `given`")
    frame = first | second | condition
    masses = extract_masses(mass.transport(frame))
    split = FactorFrames.from_frames(frame, first | condition, second | condition)
    return find_non_join(masses, split, frame) or find_non_product(iter_level_tables(masses, split), frame)


def find_non_join(masses: MassByMask, split: FactorFrames, frame: Frame) -> NotAJoin | None:
    """Return a certificate for the first focal set of `masses` that is not the join of its projections, or None."""
    return next((NotAJoin((Event(frame, event),)) for event in masses if not split.is_join(event)), None)


def find_non_product(tables: Iterable[LevelTable], frame: Frame) -> NotAProduct | None:
    """Return a certificate on `frame` for the first of `tables` that is not a product, or None."""
    for table in tables:
        if minor := table.find_nonzero_minor():
            (s, s2), (t, t2) = minor
            return NotAProduct((Event(frame, s & t), Event(frame, s2 & t2), Event(frame, s & t2), Event(frame, s2 & t)))
    return None
