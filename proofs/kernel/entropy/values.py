"""The value of a term that is not a condition, as frames, products of marginals and linear forms in entropies.

A frame is a bitmask of generators, which are the frame parameters and the meets; the join is the union. Under one
potential p, each frame that is coarser than its domain is a random variable. A term that this module accepts is
undefined only if p is 0.
"""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import product
from typing import Any, NamedTuple

from exact.claims.terms import NUMBER, Claim, Parameter, Term
from exact.logarithms import Real, sum_logarithms
from proofs.kernel.entropy.formulas import (
    CONSTANT,
    MINIMUM,
    TOTAL,
    TRUE,
    Form,
    Formula,
    combine_forms,
    conjoin,
    make_entropy,
    make_independence,
    make_inequality,
    make_information,
    subtract_forms,
)
from proofs.kernel.entropy.products import Product, join_frames
from proofs.kernel.terms import CertificateError, require

MAX_GENERATORS = 40
MAX_PIECES = 64
MAX_FACTORS = 32
MAX_VISITED_TERMS = 100_000


class UnsupportedTermError(Exception):
    """A term is outside the fragment, so nothing is known about the condition that contains it."""


class Piecewise(NamedTuple):
    """A number. On every instance at least one guard holds, and the form of each guard that holds is its value."""

    pieces: tuple[tuple[Formula, Form], ...]


class Size(NamedTuple):
    """A positive number, given by its logarithm."""

    logarithm: Form


class Elements(NamedTuple):
    """The collection of all elements of `frame`."""

    frame: int


class Element(NamedTuple):
    """The element of `frame` that contains the world over which an enclosing `all` quantifies."""

    frame: int


class Entry(NamedTuple):
    """The value of `product` at that world."""

    product: Product


class Value(NamedTuple):
    """`content` is a frame, one of the classes above, a `Product`, or a list of contents for a collection or tuple.

    If `needs_total`, the term is undefined exactly when p is 0. Otherwise it is always defined.
    """

    content: Any
    needs_total: bool = False


type Scope = Mapping[str, object]  # a name that is not bound to a `Value` is outside the fragment


def make_number(form: Form) -> Piecewise:
    return Piecewise(((TRUE, form),))


def get_constant(content: object) -> Real | None:
    """Return the value of a constant number, or None for any other `content`."""
    match content:
        case Piecewise([(_, form)]) if form.keys() <= {CONSTANT}:
            return form.get(CONSTANT, 0)
    return None


class ValueTranslator:
    """Translates terms of `claim` with respect to its parameter `potential`.

    `order` holds pairs (A, B) with A ≤ B, and `axioms` holds formulas. Both only grow. Each entry follows from the
    types of the parameters and from the assumptions passed to `add_order`, never from a guard.
    """

    def __init__(self, claim: Claim, potential: Parameter) -> None:
        self.names = [parameter.name for parameter in claim.frames]
        require(len(self.names) <= MAX_GENERATORS, f"the claim has more than {MAX_GENERATORS} frames")
        self.variables = sum(1 << index for index, frame in enumerate(claim.frames) if frame.type == "Variable")
        self.order: list[tuple[int, int]] = []
        self.axioms: list[Formula] = []
        self.visited_count = 0
        self._meets: dict[tuple[int, int], int] = {}
        self._sizes: set[int] = set()
        self.scope: dict[str, object] = {name: Value(1 << index) for index, name in enumerate(self.names)}
        assert potential.frame is not None
        self.domain: int = self.translate(potential.frame, self.scope).content
        self.is_normalized = potential.type == "Distribution"
        self.total: Form = {CONSTANT if self.is_normalized else TOTAL: 1}
        self.potential = Product(((self.domain, 1),))
        self.scope[potential.name] = Value(self.potential)
        self.axioms.append(make_inequality(self.total))
        for parameter in claim.parameters:
            if parameter.type in ("Weight", "Real"):
                number: Form = {("number", parameter.name): 1}
                self.scope[parameter.name] = Value(make_number(number))
                if parameter.kind.is_weight:
                    self.axioms += [make_inequality(number), make_inequality(subtract_forms({CONSTANT: 1}, number))]

    def add_order(self, coarser: int, finer: int) -> None:
        self.order.append((coarser, finer))

    def close(self, frame: int) -> int:
        """Return the same frame, with every generator that `order` shows to be coarser."""
        previous = None
        while previous != frame:
            previous = frame
            for coarser, finer in self.order:
                if not finer & ~frame:
                    frame |= coarser
        return frame

    def is_coarser(self, coarser: int, finer: int) -> bool:
        return not coarser & ~self.close(finer)

    def translate_order(self, coarser: int, finer: int) -> Formula:
        """Return a consequence of `coarser` ≤ `finer`: H(coarser | finer) = 0, if both are random variables."""
        is_observed = self.is_coarser(coarser | finer, self.domain)
        return make_inequality(make_independence(coarser, coarser, finer).form) if is_observed else TRUE

    def get_positivity(self) -> Formula:
        """Return the formula for "every value of p is positive", and that the total is then positive too."""
        return conjoin(make_inequality({MINIMUM: 1}, is_strict=True), make_inequality(self.total, is_strict=True))

    def count_visit(self) -> None:
        self.visited_count += 1
        if self.visited_count > MAX_VISITED_TERMS:
            raise CertificateError(f"the claim unfolds to more than {MAX_VISITED_TERMS:,} terms")

    def translate(self, term: Term, scope: Scope) -> Value:
        """Return the value of `term`, or raise `UnsupportedTermError`."""
        self.count_visit()
        match term.op:
            case "name" if isinstance(value := scope.get(term.value), Value):
                return value
            case "constant" if term.sort == NUMBER:
                constant = term.value.numerator if term.value.denominator == 1 else term.value
                return Value(make_number({CONSTANT: constant} if constant else {}))
            case "let":
                operands = [self.translate(term.args[0], scope)]
                result = self.translate(term.args[1], {**scope, term.value: operands[0]})
            case "call":
                operands = [self.translate(argument, scope) for argument in term.args]
                result = self.translate(term.value.body, dict(zip(term.value.parameters, operands, strict=True)))
            case "for":
                operands = [self.translate(term.args[1], inner) for inner in self.iterate_loop(term, scope)]
                result = Value([item for operand in operands for item in operand.content])
                if any(type(operand.content) is not list for operand in operands):
                    raise UnsupportedTermError
            case "elements" if term.args[0].op == "everything":
                operands = [self.translate(term.args[1], scope)]
                result = Value(Elements(operands[0].content))
            case _:
                operands = [self.translate(argument, scope) for argument in term.args]
                content = self._apply(term, [operand.content for operand in operands])
                result = Value(content, needs_total=term.op in ("entropy", "normalize"))
        for operand in operands:
            if operand.needs_total:
                return Value(result.content, needs_total=True)
        return result

    def iterate_loop(self, loop: Term, scope: Scope) -> Iterator[Scope]:
        """Yield the scope of each iteration of `loop`, whose collection must be listed and always defined."""
        items = self.translate(loop.args[0], scope)
        if type(items.content) is not list or items.needs_total:
            raise UnsupportedTermError
        for item in items.content:
            yield {**scope, loop.value: Value(item)}

    def _apply(self, term: Term, operands: list[Any]) -> Any:
        """Return the content of a strict operation `term` on the contents `operands`."""
        if term.op == "part":
            return operands[0][term.value]
        match term.sort.name:
            case "frame":
                return self._apply_to_frames(term.op, operands)
            case "sum":
                return self._apply_to_potentials(term.op, operands)
            case "number":
                return self._apply_to_numbers(term.op, operands)
        match term.op, operands:
            case "bag" | "tuple", _:
                return operands
            case "concat", [list(first), list(second)]:
                return first + second
            case "intersection", [Element(first), Element(second)]:
                return Element(first | second)
        raise UnsupportedTermError

    def _apply_to_frames(self, op: str, operands: list[Any]) -> int:
        match op, operands:
            case "bottom" | "join", _:
                return join_frames(operands)
            case "join_all", [list(frames)]:
                return join_frames(frames)
            case "domain", [Product() as valuation]:
                return valuation.domain
            case "meet", [int(first), int(second)]:
                return self._meet(first, second)
        raise UnsupportedTermError

    def _meet(self, first: int, second: int) -> int:
        """Joins of `Variable`s meet in their common part. Any other meet is a generator below both frames."""
        if not (first | second) & ~self.variables or first & second in (first, second):
            return first & second
        pair = min(first, second), max(first, second)
        if pair not in self._meets:
            require(len(self.names) < MAX_GENERATORS, f"the claim has more than {MAX_GENERATORS} frames and meets")
            self._meets[pair] = 1 << len(self.names)
            labels = (" | ".join(name for index, name in enumerate(self.names) if side >> index & 1) for side in pair)
            self.names.append("({} & {})".format(*(f"({label})" if " " in label else label for label in labels)))
            self.order += [(self._meets[pair], first), (self._meets[pair], second)]
        return self._meets[pair] | first & second

    def _apply_to_potentials(self, op: str, operands: list[Any]) -> Product:
        match op, operands:
            case "transport", [Product() as valuation, int(frame)]:
                return Product(((frame, 1), *self.get_scaling(valuation, frame)))
            case "normalize", [Product() as valuation]:
                self.get_scaling(valuation, 0)
                return Product(((valuation.domain, 1), (0, -1)))
            case "combine", [Product(), Product()]:
                return _multiply_products(operands)
            case "combine_all", [[Product(), *_] as valuations]:
                return _multiply_products(valuations)
            case "inverse", [Product(factors)]:
                return Product(tuple((frame, -exponent) for frame, exponent in factors))
        raise UnsupportedTermError

    def get_scaling(self, valuation: Product, frame: int) -> tuple[tuple[int, int], ...]:
        """Return the powers of the total in `valuation`, which must be one marginal at least as fine as `frame`."""
        (marginal, exponent), *others = valuation.factors
        if exponent != 1 or any(other for other, _ in others) or not self.is_coarser(frame, marginal):
            raise UnsupportedTermError
        return tuple(others)

    def _apply_to_numbers(self, op: str, operands: list[Any]) -> Any:
        constants = [get_constant(operand) for operand in operands]
        match op, operands, constants:
            case "entropy", [Product() as valuation, int(frame), int(given)], _:
                self.get_scaling(valuation, frame | given)
                return make_number(make_information(frame, frame, given))
            case "total", [Product([(_, 1)])], _:
                return make_number(self.total)
            case "value", [Product() as valuation, Element(frame)], _ if self.is_coarser(valuation.domain, frame):
                return Entry(valuation)
            case "multiply", [Entry(first), Entry(second)], _:
                return Entry(_multiply_products([first, second]))
            case "count", [list(items)], _:
                return make_number({CONSTANT: len(items)} if items else {})
            case "count", [Elements(frame)], _:
                return Size(self._get_log_size(frame))
            case "multiply", [Size(first), Size(second)], _:
                return Size(combine_forms([(1, first), (1, second)]))
            case "log2", [operand], _:
                return make_number(get_logarithm(operand))
            case "add" | "subtract", _, _:
                return add_numbers(operands, [1, 1 if op == "add" else -1])
            case "sum", [list(items)], _:
                return add_numbers(items, [1] * len(items))
            case ("multiply", [_, number], [int() | Fraction() as factor, _]) | (
                "multiply",
                [number, _],
                [_, int() | Fraction() as factor],
            ):
                return add_numbers([number], [factor])
            case "divide", [number, _], [_, int() | Fraction() as divisor] if divisor:
                return add_numbers([number], [Fraction(1, divisor)])
            case "abs", [number], _:
                return _select_extreme([number, add_numbers([number], [-1])], 1)
            case "max" | "min", [[_, *_] as items], _:
                return _select_extreme(items, 1 if op == "max" else -1)
        raise UnsupportedTermError

    def _get_log_size(self, frame: int) -> Form:
        """Return log2 of the number of elements of `frame`, and add its bounds to `axioms`."""
        generators = [1 << index for index in range(frame.bit_length()) if frame >> index & 1]
        size: Form = {("size", frame): 1}
        if len(generators) != 1:
            upper_bound = combine_forms((1, self._get_log_size(generator)) for generator in generators)
            if not frame & ~self.variables:
                return upper_bound
            self.axioms.append(make_inequality(subtract_forms(upper_bound, size)))
        if frame not in self._sizes:
            self._sizes.add(frame)
            lower_bound = make_entropy(frame) if self.is_coarser(frame, self.domain) else {}
            self.axioms.append(make_inequality(subtract_forms(size, lower_bound)))
        return size


def get_logarithm(content: object) -> Form:
    """Return log2 of a `Size` or of a positive rational constant."""
    if isinstance(content, Size):
        return content.logarithm
    constant = get_constant(content)
    if not isinstance(constant, int | Fraction) or constant <= 0:
        raise UnsupportedTermError
    return combine_forms([(sum_logarithms([(1, constant)]), {CONSTANT: 1})])


def _multiply_products(valuations: list[Any]) -> Product:
    factors = tuple(factor for valuation in valuations for factor in valuation.factors)
    if len(factors) > MAX_FACTORS:
        raise UnsupportedTermError
    return Product(factors)


def _iterate_cases(numbers: list[Any]) -> Iterator[tuple[Formula, list[Form]]]:
    """Yield each choice of one piece of every number, as its guard and its forms."""
    if not all(isinstance(number, Piecewise) for number in numbers):
        raise UnsupportedTermError
    for index, pieces in enumerate(product(*(number.pieces for number in numbers))):
        if index == MAX_PIECES:
            raise UnsupportedTermError
        yield conjoin(*(guard for guard, _ in pieces)), [form for _, form in pieces]


def add_numbers(numbers: list[Any], factors: list[Real]) -> Piecewise:
    """Return Σ factor · number. The `factors` are rational."""
    cases = _iterate_cases(numbers)
    return Piecewise(tuple((guard, combine_forms(zip(factors, forms, strict=True))) for guard, forms in cases))


def _select_extreme(numbers: list[Any], sign: int) -> Piecewise:
    """Return the maximum of `numbers` if `sign` is 1, and their minimum if it is −1."""
    pieces = []
    for guard, forms in _iterate_cases(numbers):
        for form in forms:
            bounds = (make_inequality(combine_forms([(sign, form), (-sign, other)])) for other in forms)
            pieces.append((conjoin(guard, *bounds), form))
    return Piecewise(tuple(pieces))
