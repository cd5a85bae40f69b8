"""The example of section 3 in the library, for the statements that need `decompose`."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import product

from exact.belief.potentials import Mass, SetPotential
from exact.frames.frame import Frame
from proofs.papers.catalogue import ExampleValue, worked_example
lazy from exact.factorization.decomposition import decompose

FRAME = Frame.product(X=["p", "q"], Y=["r", "s", "t"], Z=["a", "b", "c"])
XZ, YZ = FRAME.on("X", "Z"), FRAME.on("Y", "Z")

# Each focal set is a box, given by the letters of its values of X, Y and Z.
BOX_MASSES = {
    ("p", "r", "ab"): Fraction("0.160"),
    ("p", "st", "ab"): Fraction("0.040"),
    ("q", "r", "ab"): Fraction("0.120"),
    ("q", "st", "ab"): Fraction("0.030"),
    ("p", "r", "bc"): Fraction("0.015"),
    ("p", "st", "bc"): Fraction("0.060"),
    ("q", "r", "bc"): Fraction("0.07375"),
    ("q", "st", "bc"): Fraction("0.295"),
    ("p", "st", "b"): Fraction("0.075"),
    ("q", "r", "b"): Fraction("0.13125"),
}


def make_box(*letters: str) -> list[tuple[str, ...]]:
    """Return the Cartesian product of `letters`, which gives the values of each variable as a string."""
    return list(product(*letters))


def make_example_mass() -> Mass:
    """Return the mass of section 3."""
    return Mass(FRAME, [(make_box(*letters), value) for letters, value in BOX_MASSES.items()])


@worked_example(source="Factorization paper, section 3")
def example_has_no_proper_factors() -> Iterator[ExampleValue]:
    """No two proper masses on XZ and YZ combine to the example, whether or not their focal sets are boxes."""
    m = make_example_mass()
    result = decompose(m, XZ, YZ, seconds=None)
    yield ExampleValue("decomposable", result.decomposable, False)
    yield ExampleValue(
        "the certificate passes", result.certificate is not None and result.certificate.refutes(m, XZ, YZ), True
    )


@worked_example(source="Factorization paper, section 3, varied")
def focal_sets_alone_do_not_always_decide() -> Iterator[ExampleValue]:
    """The first eight rows, rescaled, have no proper factors, though other masses on the same focal sets have."""
    rows = [(make_box(*letters), value) for letters, value in BOX_MASSES.items()][:8]
    result = decompose(SetPotential(FRAME, rows).normalize(), XZ, YZ, seconds=None)
    yield ExampleValue("decomposable", result.decomposable, False)
    yield ExampleValue("the certificate", result.certificate and result.certificate.kind, "not a product")
    even = Mass(FRAME, [(subset, "1/8") for subset, _ in rows])
    yield ExampleValue("decomposable with 1/8 on each", decompose(even, XZ, YZ, seconds=None).decomposable, True)
