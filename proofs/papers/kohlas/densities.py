"""Densities of real variables (Kohlas, section 4.4, and the remarks on them in sections 5.3 and 6.3)."""

from collections.abc import Iterator

from sympy import Rational, exp, symbols

from exact.functions import conditional, defined, dempster, normalize, transport
from exact.valuations.densities import Density, gaussian, reals
from proofs.papers.catalogue import ExampleValue, worked_example

x, y, z = symbols("x y z", real=True)


def is_integrable(f: Density) -> bool:
    return defined(f.total)


@worked_example(source="Kohlas, section 4.4")
def combining_continuous_structures() -> Iterator[ExampleValue]:
    """Conditioning two independent structures on the difference of their answers being 0 multiplies the densities."""
    f, g = gaussian(x, 0, 1), gaussian(x, 3, 2)
    joint = Density([x, z], f.expression * g.expression.subs(x, x + z))
    yield ExampleValue(
        "the density given a difference of 0 is that of f · g", joint.given({z: 0}) == dempster(f, g), True
    )
    yield ExampleValue("its mean", dempster(f, g).mean()[0], 1)
    yield ExampleValue("its variance", dempster(f, g).covariance()[0], Rational(2, 3))


@worked_example(source="Kohlas, section 4.4", expect="differs")
def densities_are_closed_under_combination() -> Iterator[ExampleValue]:
    """The product of two continuous integrable functions is integrable. Here f = (1 + x²) exp(−y² (1 + x²)⁴)."""
    f = Density([y, x], (1 + x**2) * exp(-(y**2) * (1 + x**2) ** 4))
    yield ExampleValue("f is integrable", is_integrable(f), True)
    yield ExampleValue("f · f is integrable", is_integrable(f * f), True)


@worked_example(source="Kohlas, section 4.4", expect="differs")
def densities_are_closed_under_projection() -> Iterator[ExampleValue]:
    """A continuous integrable function has continuous projections. Here g = exp(−x² (1 + y²)²)."""
    g = Density([x, y], exp(-(x**2) * (1 + y**2) ** 2))
    yield ExampleValue("g is integrable", is_integrable(g), True)
    yield ExampleValue("its projection to x is finite at 0", defined(lambda: g.given({x: 0})), True)


@worked_example(source="Kohlas, section 4.4, C0 to C3, B4 and B5")
def axioms_for_polynomials_times_gaussians() -> Iterator[ExampleValue]:
    """The axioms hold for f = (1 + x² y²) exp(−x² − x y − y²), g = z² exp(−y² − (z − y)²) and h = exp(−z²)."""
    f = Density([x, y], (1 + x**2 * y**2) * exp(-(x**2) - x * y - y**2))
    g = Density([y, z], z**2 * exp(-(y**2) - (z - y) ** 2))
    h = Density([z], exp(-(z**2)))
    s, null = f.domain, Density.null(f.domain)
    yield ExampleValue("f · g is integrable", is_integrable(f * g), True)
    yield ExampleValue("C0: the domains meet in y", s & g.domain == reals(y), True)
    yield ExampleValue(
        "C1: f · g = g · f and (f · g) · h = f · (g · h)", f * g == g * f and f * g * h == f * (g * h), True
    )
    yield ExampleValue("C2: f · g is on x, y and z", (f * g).domain == reals(x, y, z), True)
    yield ExampleValue("C3: the null absorbs f", f * null == null, True)
    yield ExampleValue("C3: a projection of f is null", transport(f, reals(x)).is_null(), False)
    in_steps = transport(transport(f * g, reals(x, z)), reals(x))
    yield ExampleValue("B4: projection in steps", in_steps == transport(f * g, reals(x)), True)
    yield ExampleValue("B5: f comes out of the projection", transport(f * g, s) == f * transport(g, reals(y)), True)
    yield ExampleValue("the unit is integrable", is_integrable(Density.unit(s)), False)


@worked_example(source="Kohlas, end of sections 5.3 and 6.3", expect="differs")
def conditionals_of_densities_are_densities() -> Iterator[ExampleValue]:
    """The results on conditionals and division hold in the algebra of densities, so it holds both."""
    f = gaussian([x, y], [0, 0], [[2, 1], [1, 2]])
    yield ExampleValue(
        "the conditional of x given y is integrable", is_integrable(conditional(f, reals(x), given=reals(y))), True
    )
    yield ExampleValue("the inverse is integrable", is_integrable(Density.unit(f.domain) / f), True)


@worked_example(source="Kohlas, end of section 5.3")
def theorem_9_for_gaussians() -> Iterator[ExampleValue]:
    """Among all non-negative functions, a product of Gaussians on (x, z) and on (y, z) meets Theorem 9."""
    p = normalize(gaussian([x, z], [0, 1], [[2, 1], [1, 2]]) * gaussian([y, z], [1, 0], [[1, 1], [1, 3]]))
    first, second = (conditional(p, reals(variable), given=reals(z)) for variable in (x, y))
    xz, yz, marginal = (transport(p, frame) for frame in (reals(x, z), reals(y, z), reals(z)))
    yield ExampleValue("item 2", p == first * second * marginal, True)
    yield ExampleValue("items 3 and 4", conditional(p, reals(x, y), given=reals(z)) == first * second, True)
    yield ExampleValue("item 5", p * marginal == xz * yz, True)
    yield ExampleValue("item 6", p == first * yz, True)
    yield ExampleValue("items 7 and 8", conditional(p, reals(x), given=reals(y, z)) == transport(first, p.domain), True)
