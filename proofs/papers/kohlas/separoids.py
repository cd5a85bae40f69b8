"""Which properties of an abstract relation "A is independent of B given L" follow from which (Kohlas, section 3.2).

The frames are the joins of three generators, held as bitmasks. Each property is a rule that adds triples, so a triple
follows from another exactly when it is in its closure, and a closure without it is a counter-model.
"""

from collections.abc import Callable, Iterator
from itertools import product

from proofs.papers.catalogue import ExampleValue, worked_example

Triple = tuple[int, int, int]
ClosureRule = Callable[[set[Triple]], set[Triple]]

FRAMES = range(8)
A, B, L = 1, 2, 4


def apply_c1(_: set[Triple]) -> set[Triple]:
    """C1: A is independent of L given L."""
    return {(a, given, given) for a, given in product(FRAMES, FRAMES)}


def apply_c2(known: set[Triple]) -> set[Triple]:
    """C2, symmetry, applied to the triples `known`."""
    return {(b, a, given) for a, b, given in known}


def apply_c3(known: set[Triple]) -> set[Triple]:
    """C3, decomposition, applied to the triples `known`."""
    return {(a, b & part, given) for a, b, given in known for part in FRAMES}


def apply_c5(known: set[Triple]) -> set[Triple]:
    """C5, weak union, applied to the triples `known`."""
    return {(a, b, given | b & part) for a, b, given in known for part in FRAMES}


def apply_c6(known: set[Triple]) -> set[Triple]:
    """C6, contraction, applied to the triples `known`."""
    return {(a, b | c, given) for a, b, given in known for c in FRAMES if (a, c, b | given) in known}


def is_c4_derivable(*rules: ClosureRule) -> bool:
    """Whether the closure of (A, B, L) under `rules` contains (A, B ∨ L, L)."""
    known = {(A, B, L)}
    while new := set[Triple]().union(*(rule(known) for rule in rules)) - known:
        known |= new
    return (A, B | L, L) in known


@worked_example(source="Kohlas, after Theorem 2", expect="differs")
def c4_from_c5_and_c6() -> Iterator[ExampleValue]:
    """C4 is a consequence of C5 and C6."""
    yield ExampleValue("C5 and C6 give C4", is_c4_derivable(apply_c5, apply_c6), True)


@worked_example(source="Kohlas, after Theorem 2")
def c4_from_c1_and_c6() -> Iterator[ExampleValue]:
    """C4 is a consequence of C1 and C6, and C1 cannot be left out."""
    yield ExampleValue("C1 and C6 give C4", is_c4_derivable(apply_c1, apply_c6), True)
    yield ExampleValue("C2, C3, C5 and C6 give C4", is_c4_derivable(apply_c2, apply_c3, apply_c5, apply_c6), False)
