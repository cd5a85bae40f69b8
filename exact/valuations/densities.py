"""Densities of real variables, as sympy expressions. Kohlas, section 4.4.

Integrable functions are closed under neither combination nor projection. So a `Density` is any non-negative
function, units and conditionals included, and an integral that diverges raises an error when it is asked for.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import sympy

from exact.errors import SeparoidError, UndefinedError
from exact.frames.frame import Frame, bottom
from exact.frames.variables import make_unknown_key_error
from exact.numbers import Number, number
from exact.valuations.integrals import Expression, collect_exponentials, integrate_over_reals, limit_sympy_time
from exact.valuations.valuation import Valuation

# Joins, meets and independence see only that a variable has more than one value, so two halves stand for the line.
_REAL_LINE_LABELS = ("(-∞, 0)", "[0, ∞)")
_SIGN_TEST_POINTS = (0, 1, -1, sympy.Rational(1, 3), sympy.Rational(-1, 3), 10, -10)


def reals(*variables: Any) -> Frame:
    """Return the frame of the real `variables`, given as sympy symbols or by name."""
    for variable in variables:
        if not isinstance(variable, str | sympy.Symbol):
            raise SeparoidError(f"{variable!r} is not a variable; give sympy symbols or names, one an argument")
        if isinstance(variable, sympy.Symbol) and variable.assumptions0 not in _list_unconstrained_assumptions():
            raise SeparoidError(f"the variable {variable} must range over all reals; restrict a density with Piecewise")
    return Frame.product({str(variable): _REAL_LINE_LABELS for variable in variables})


def _list_unconstrained_assumptions() -> list[dict[str, bool]]:
    """Return the sets of sympy assumptions under which a symbol ranges over all reals."""
    return [sympy.Symbol("x").assumptions0, _make_real_symbol("x").assumptions0]


def _make_real_symbol(name: str) -> Expression:
    return sympy.Symbol(name, real=True)


def _to_real_frame(variables: Any) -> Frame:
    """Convert `variables` (a frame, a symbol, a name, or a list of symbols or names) to a frame of real variables."""
    if not isinstance(variables, Frame):
        return reals(*variables) if isinstance(variables, list | tuple) else reals(variables)
    if not variables.is_product or any(variable.labels != _REAL_LINE_LABELS for variable in variables.variables):
        raise SeparoidError(f"{variables} is not a frame of real variables; make one with reals(x, y)")
    return variables


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Density(Valuation):
    """A non-negative function of real variables. Other symbols in the expression are parameters.

    The variables are known by name, and `expression` has them as symbols with real=True.
    """

    algebra = "density"
    divisible = True

    domain: Frame
    expression: Expression

    def __init__(self, variables: Any, expression: Any) -> None:
        frame, given = _to_real_frame(variables), sympy.S.One * number(expression)
        real = given.xreplace({s: _make_real_symbol(s.name) for s in given.free_symbols if s.name in frame.axes})
        vars(self).update(vars(self.from_expression(frame, real)))
        self._check_sign()

    @staticmethod
    def from_expression(frame: Frame, expression: Any) -> Density:
        """Return the density `expression` on `frame`, without validation."""
        density = object.__new__(Density)
        vars(density).update(domain=frame, expression=collect_exponentials(sympy.S.One * expression))
        return density

    def _check_sign(self) -> None:
        """Raise SeparoidError if the expression is negative at one of a few test points.

        In general this is undecidable.
        """
        if self.expression.is_nonnegative:
            return
        for varied, value, rest in product(self.symbols or [None], _SIGN_TEST_POINTS, (0, 1)):
            point = {symbol: sympy.S(value if symbol == varied else rest) for symbol in self.symbols}
            if self.expression.subs(point).is_negative:
                raise SeparoidError(f"{self.expression} is negative at {point}; a density needs values of 0 or more")

    @property
    def symbols(self) -> list[Expression]:
        return [_make_real_symbol(name) for name in self.domain.names]

    @classmethod
    def unit(cls, frame: Frame) -> Density:
        return cls.from_expression(_to_real_frame(frame), 1)

    @classmethod
    def null(cls, frame: Frame) -> Density:
        return cls.from_expression(_to_real_frame(frame), 0)

    def _extend_expression(self, frame: Frame) -> Expression:
        """Return the expression for use on the finer `frame`.

        Raises SeparoidError if a parameter is a variable there.
        """
        for symbol in self.expression.free_symbols:
            if symbol.name in frame.axes and symbol.name not in self.domain.axes:
                raise SeparoidError(f"{symbol} is both a parameter and a variable; list it among the variables")
        return self.expression

    def combine(self, other: Density) -> Density:
        frame = self.domain | other.domain
        return self.from_expression(frame, self._extend_expression(frame) * other._extend_expression(frame))

    def add(self, other: Density) -> Density:
        frame = self.domain | other.domain
        return self.from_expression(frame, self._extend_expression(frame) + other._extend_expression(frame))

    def multiple(self, factor: Number) -> Density:
        return self.combine(self.from_expression(bottom, factor))

    def divide(self, other: Density) -> Density:
        """Return the quotient by `other`, which is 0 on the pieces where `other` is 0. Isolated zeros are ignored."""
        divisor = other.expression
        if divisor.has(sympy.Heaviside, sympy.Max, sympy.Min, sympy.Abs, sympy.sign):
            divisor = divisor.rewrite(sympy.Piecewise)
        divisor = sympy.piecewise_fold(divisor)
        pieces = divisor.args if isinstance(divisor, sympy.Piecewise) else [(divisor, True)]
        inverse = sympy.Piecewise(
            *((0 if sympy.expand(value) == 0 else 1 / value, condition) for value, condition in pieces)
        )
        return self.combine(self.from_expression(other.domain, inverse))

    def transport(self, frame: Any) -> Density:
        """Integrate out the variables that `frame` lacks.

        The result is constant in those that it adds. Kohlas (4.14).
        """
        frame = _to_real_frame(frame)
        return self.from_expression(
            frame,
            integrate_over_reals(self._extend_expression(frame), [x for x in self.symbols if x.name not in frame.axes]),
        )

    def total(self) -> Number:
        return _simplify_to_number(self.transport(bottom).expression)

    def normalize(self) -> Density:
        total = self.transport(bottom)
        if total.is_null():
            raise UndefinedError("a Density with a zero integral cannot be normalised; scale keeps it null")
        return self.divide(total)

    def given(self, values: Mapping[Any, Any]) -> Density:
        """Return the normalised density of the other variables, given the observed `values` of some."""
        section = self._substitute_values(values)
        if section.is_null():
            raise UndefinedError("the evidence is impossible: the density is 0 there; check the observed values")
        return section.normalize()

    def _substitute_values(self, values: Mapping[Any, Any]) -> Density:
        """Return the unnormalised density of the other variables, with `values` substituted for some."""
        if not isinstance(values, Mapping):
            raise SeparoidError("give the point as a mapping from variables to numbers, such as {x: 1}")
        point = {str(variable): sympy.S.One * number(value) for variable, value in values.items()}
        for name in point.keys() - self.domain.axes.keys():
            raise make_unknown_key_error(name, "one of the variables", self.domain.names)
        expression = self.expression.subs(
            {_make_real_symbol(name): value for name, value in point.items()}, simultaneous=True
        )
        if expression.has(sympy.nan, sympy.zoo, sympy.oo):
            raise UndefinedError(f"{self.expression} has no finite value at {point}; choose another point")
        return self.from_expression(
            self.domain.on(*(name for name in self.domain.names if name not in point)), expression
        )

    def __getitem__(self, values: Mapping[Any, Any]) -> Number:
        return _simplify_to_number(self._substitute_values(values).expression)

    __iter__ = None

    def mean(self) -> Any:
        """Return the column of expectations, in the order of `domain.names`."""
        return sympy.ImmutableMatrix([self._compute_expectation(x) for x in self.symbols])

    def covariance(self) -> Any:
        """Return the covariance matrix, in the order of `domain.names`."""
        centred = [x - self._compute_expectation(x) for x in self.symbols]
        return sympy.ImmutableMatrix([[self._compute_expectation(a * b) for b in centred] for a in centred])

    def _compute_expectation(self, function: Expression) -> Expression:
        """Return the expectation of the expression `function` under the normalised density."""
        marginal = self.transport([x for x in self.symbols if function.has(x)]).normalize()
        return sympy.S.One * self.from_expression(marginal.domain, function * marginal.expression).total()

    def is_null(self) -> bool:
        return _is_identically_zero(self.expression)

    def positive(self) -> bool:
        if self.expression.is_positive is None:
            raise SeparoidError(f"whether {self.expression} is positive everywhere cannot be decided")
        return bool(self.expression.is_positive)

    def rows(self) -> Iterator[tuple[str, Number]]:
        yield "real", self.expression

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Density):
            return NotImplemented
        return self.domain == other.domain and _is_identically_zero(self.expression - other.expression)

    def __hash__(self) -> int:
        return hash(self.domain)


def _simplify_to_number(expression: Expression) -> Number:
    with limit_sympy_time("simplifying the value"):
        return number(sympy.simplify(expression))


def _is_identically_zero(expression: Expression) -> bool:
    """Whether sympy can show that `expression` is 0 for all values of its symbols."""
    expression = collect_exponentials(expression)
    if expression.is_zero is not None:
        return bool(expression.is_zero)
    with limit_sympy_time("the comparison"):
        return bool(sympy.simplify(expression) == 0 or expression.equals(0))


def gaussian(variables: Any, mean: Any, covariance: Any, *, given: Any = ()) -> Density:
    """Return the normal density of `variables` with `mean` and `covariance`, which may be scalars for one variable.

    `mean` may be an expression in the symbols of `given`, which makes a conditional density.
    """
    frame = _to_real_frame(variables)
    variable_count = len(frame.names)
    mean_vector, covariance_matrix = (
        _read_matrix(mean, variable_count, 1, "mean"),
        _read_matrix(covariance, variable_count, variable_count, "covariance"),
    )
    if not covariance_matrix.is_symmetric() or not covariance_matrix.is_positive_definite:
        raise SeparoidError(
            "the covariance is not known to be symmetric and positive definite; check it, and declare symbolic "
            "variances with positive=True"
        )
    offset = sympy.Matrix([_make_real_symbol(name) for name in frame.names]) - mean_vector
    exponent = -(offset.T * covariance_matrix.inv() * offset)[0] / 2
    return Density(
        frame | _to_real_frame(given),
        sympy.exp(exponent) / sympy.sqrt((2 * sympy.pi) ** variable_count * covariance_matrix.det()),
    )


def _read_matrix(values: Any, row_count: int, column_count: int, description: str) -> Any:
    """Convert the nested `values` to a `row_count` × `column_count` matrix. Error messages call it `description`."""
    entries = [number(value) for value in _flatten_values(values)]
    if len(entries) != row_count * column_count:
        raise SeparoidError(
            f"the {description} has {len(entries)} entries; give {row_count * column_count} for {row_count} variables"
        )
    return sympy.Matrix(row_count, column_count, entries)


def _flatten_values(values: Any) -> list[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable | sympy.MatrixBase):
        return [values]
    return [entry for part in values for entry in _flatten_values(part)]
