"""Sums over the focal sets of a computed set potential, which occur in users' rules of combination."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction

from proofs.kernel.arithmetic import make_product, multiply, nonzero, open_subset_sum, sum_over_subsets, to_monomial
from proofs.kernel.formulas import conjoin, for_all, for_some, implies, make_saturation_formula, member
from proofs.kernel.terms import (
    CONSTRUCTORS,
    HERE,
    CertificateError,
    Formula,
    KernelTerm,
    Subset,
    evaluate_at,
    make_placeholder,
    map_children,
    require,
    substitute_name,
)
from proofs.kernel.valuations import MAX_PIECES, MassPiece, SymbolicSetPotential, get_mass, refresh_names


def substitute_event(term: KernelTerm, name: Subset, event: Formula) -> KernelTerm:
    """Return `term` with `event` for each free occurrence of the subset `name`."""
    if name not in term.free:
        return term
    require(term.op not in ("entry", "unknown"), "the name is a key")
    if term.op == "member":
        return evaluate_at(event, term.args[1])
    if term.op == "over":
        names, body = open_subset_sum(term)
        return sum_over_subsets(names, substitute_event(body, name, event))
    if term.op in ("all", "some"):
        bound = make_placeholder(term.args[0])
        body = substitute_event(substitute_name(term.args[1], term.args[0], bound), name, event)
        return (for_all if term.op == "all" else for_some)((bound,), body)
    return CONSTRUCTORS[term.op](*map_children(term.args, lambda part: substitute_event(part, name, event)))


def _reindex_name(piece: MassPiece, name: Subset, m: SymbolicSetPotential) -> list[MassPiece] | None:
    """Return `piece` with `name` replaced by the events of `m`, or None unless its mass has the factor m[name]."""
    depends_on_piece = any(
        own_part in part.mass.free or own_part in part.event.free for part in m.pieces for own_part in piece.names
    )
    if name.args[1] != m.domain or depends_on_piece:
        return None
    looked_up = get_mass(m, member(name, HERE))
    (coefficient, powers, guard), (divisor, inner, _) = to_monomial(piece.mass), to_monomial(looked_up)
    exponents = Counter(dict(powers))
    if not divisor or any(exponents[atom] != exponent for atom, exponent in inner if name in atom.free):
        return None
    exponents.subtract(dict(inner))
    powers = tuple((atom, exponent) for atom, exponent in exponents.items() if exponent)
    cofactor = make_product(Fraction(coefficient, divisor), powers, guard)
    if multiply(cofactor, looked_up) is not piece.mass:
        return None
    others = tuple(other for other in piece.names if other is not name)
    try:
        return [
            MassPiece(
                others + own_part.names,
                multiply(own_part.mass, substitute_event(cofactor, name, own_part.event)),
                substitute_event(piece.event, name, own_part.event),
            )
            for own_part in map(refresh_names, m.pieces)
        ]
    except CertificateError:
        return None


def make_reindex_premise(m: SymbolicSetPotential) -> Formula:
    """Return the premise of `reindex_piece`: each event with a mass in `m` is a subset of the domain of `m`."""
    return conjoin(
        *(
            for_all(names, implies(nonzero(mass), make_saturation_formula(event, m.domain)))
            for names, mass, event in m.pieces
        )
    )


def reindex_piece(piece: MassPiece, candidates: Sequence[SymbolicSetPotential]) -> tuple[list[MassPiece], Formula]:
    """Pieces that give the same masses as `piece`, and the premise under which they do.

    The rule is Σ m[T] · g(T) over the subsets T of the domain of m = Σ mass · g(event) over the pieces of m, if
    `make_reindex_premise(m)` holds. It is tried for each name of `piece` and each m among `candidates`.
    """
    pieces, premises = [piece], []
    for name in piece.names:
        previous, pieces = pieces, []
        for old in previous:
            for m in candidates:
                if reindexed := _reindex_name(old, name, m):
                    pieces += reindexed
                    premises.append(make_reindex_premise(m))
                    break
            else:
                pieces.append(old)
        require(len(pieces) <= MAX_PIECES, "a set potential has too many pieces")
    return pieces, conjoin(*premises)
