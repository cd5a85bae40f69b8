"""From an assertion of a claim to premises about entropies that every failure of the assertion satisfies.

A condition is true, false or undefined. Each of the three outcomes gets a formula that it implies, so a condition
outside the fragment gets `TRUE` three times and yields no fact. If the premises are contradictory, no instance fails.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations
from typing import NamedTuple

from exact.claims.operators import may_mismatch_frame
from exact.claims.terms import FRAME, TRUTH, Claim, ClaimStep, Term
from exact.claims.traversal import flatten_operands, iter_subterms
from proofs.kernel.entropy.formulas import (
    FALSE,
    TRUE,
    Formula,
    conjoin,
    disjoin,
    make_independence,
    make_inequality,
    subtract_forms,
)
from proofs.kernel.entropy.products import Product, join_frames, translate_equation
from proofs.kernel.entropy.values import (
    Element,
    Elements,
    Entry,
    Scope,
    Size,
    UnsupportedTermError,
    Value,
    ValueTranslator,
    add_numbers,
    get_constant,
    get_logarithm,
    make_number,
)
from proofs.kernel.terms import CertificateError, require

POTENTIAL_TYPES = ("Potential", "Distribution")
NEGATED_ASSERTION = "negated assertion"
MAX_FACTORIZATION_FRAMES = 8


class Premise(NamedTuple):
    reason: str
    formula: Formula


class Goal(NamedTuple):
    """The `premises` to refute. `names` has the generators, and `variables` is the bitmask of those that are
    `Variable`s and coarser than the potential's domain."""

    premises: tuple[Premise, ...]
    names: tuple[str, ...]
    variables: int

    @property
    def is_stated(self) -> bool:
        """Whether the failure of the assertion implies anything at all."""
        return (NEGATED_ASSERTION, TRUE) not in self.premises


class Condition(NamedTuple):
    """For each outcome of a condition, a formula that holds on every instance with that outcome."""

    if_true: Formula
    if_false: Formula
    if_undefined: Formula = FALSE


_UNKNOWN = Condition(TRUE, TRUE, TRUE)


def translate_assertion(claim: Claim, step_index: int, potential_name: str) -> Goal:
    """Return the goal for the assertion at `step_index`, about the entropies of the parameter `potential_name`.

    The earlier assertions are premises, so they must be proved too.
    """
    potential = next((each for each in claim.parameters if each.name == potential_name), None)
    if claim.is_schema or claim.semiring_type or potential is None or potential.type not in POTENTIAL_TYPES:
        raise CertificateError(f"{potential_name} is not a parameter of the type Potential or Distribution")
    try:
        values = ValueTranslator(claim, potential)
    except UnsupportedTermError:
        raise CertificateError(f"the frame of {potential_name} is not made of joins and meets") from None
    translator, steps = _ConditionTranslator(values), claim.steps[: step_index + 1]
    translator.read_order(steps)
    scope, premises = dict(values.scope), []
    for index, step in enumerate(steps):
        if step.action == "let":
            scope[step.name] = translator.bind(step.term, scope)
            continue
        condition = translator.translate(step.term, scope, is_asserted=step.action == "assert")
        if step.action == "assume":
            premises.append(Premise("assumption", condition.if_true))
        elif index < step_index:
            excused = condition.if_undefined if claim.where_defined else FALSE
            premises.append(Premise("earlier assertion", disjoin(condition.if_true, excused)))
        else:
            undefined = FALSE if claim.where_defined else condition.if_undefined
            premises.append(Premise(NEGATED_ASSERTION, disjoin(condition.if_false, undefined)))
    premises += [Premise("order of frames", values.translate_order(*pair)) for pair in values.order]
    premises += [Premise("bound", axiom) for axiom in values.axioms]
    return Goal(tuple(premises), tuple(values.names), values.variables & values.close(values.domain))


class _ConditionTranslator:
    def __init__(self, values: ValueTranslator) -> None:
        self.values = values
        self.is_zero = make_inequality(subtract_forms({}, values.total))
        self.is_nonzero = make_inequality(values.total, is_strict=True)

    def read_order(self, steps: tuple[ClaimStep, ...]) -> None:
        """Record each `A <= B` and `A == B` that is a whole assumption in `steps`, or a conjunct of one."""
        scope = dict(self.values.scope)
        for step in steps:
            if step.action == "let" and step.term.sort == FRAME:
                scope[step.name] = self.bind(step.term, scope)
            for part in flatten_operands("and", step.term) if step.action == "assume" else ():
                if part.op in ("coarser", "equal") and part.args[0].sort == FRAME:
                    with suppress(UnsupportedTermError):
                        first, second = (self.values.translate(side, scope).content for side in part.args)
                        self.values.add_order(first, second)
                        if part.op == "equal":
                            self.values.add_order(second, first)

    def bind(self, term: Term, scope: Scope) -> Value | Condition | None:
        """Return what a name for `term` stands for, which is None if `term` is outside the fragment."""
        if term.sort == TRUTH:
            return self.translate(term, scope)
        try:
            return self.values.translate(term, scope)
        except UnsupportedTermError:
            _check_ignorable(term)
            return None

    def translate(self, term: Term, scope: Scope, *, is_asserted: bool = False) -> Condition:
        """`is_asserted` marks the positions at which the reference evaluator makes two undefined sides equal."""
        self.values.count_visit()
        try:
            return self._translate(term, scope, is_asserted)
        except UnsupportedTermError:
            _check_ignorable(term)
            return _UNKNOWN

    def _translate(self, term: Term, scope: Scope, is_asserted: bool) -> Condition:
        args = term.args
        match term.op:
            case "constant":
                return Condition(TRUE, FALSE) if term.value else Condition(FALSE, TRUE)
            case "name":
                return condition if isinstance(condition := scope.get(term.value), Condition) else _UNKNOWN
            case "not":
                inner = self.translate(args[0], scope)
                return Condition(inner.if_false, inner.if_true, inner.if_undefined)
            case "and":
                first, second = (self.translate(arg, scope, is_asserted=is_asserted) for arg in args)
                return _branch(first, second, Condition(FALSE, TRUE))
            case "or":
                second = self.translate(args[1], scope, is_asserted=is_asserted)
                return _branch(self.translate(args[0], scope), Condition(TRUE, FALSE), second)
            case "if":
                branches = (self.translate(arg, scope, is_asserted=is_asserted) for arg in args[1:])
                return _branch(self.translate(args[0], scope), *branches)
            case "let":
                bound = self.bind(args[0], scope)
                body = self.translate(args[1], {**scope, term.value: bound}, is_asserted=is_asserted)
                return self._add_strict_operands(body, [bound])
            case "call":
                arguments = [self.bind(arg, scope) for arg in args]
                inner_scope = dict(zip(term.value.parameters, arguments, strict=True))
                body = self.translate(term.value.body, inner_scope, is_asserted=is_asserted)
                return self._add_strict_operands(body, arguments)
            case "all":
                with suppress(UnsupportedTermError):
                    return self._translate_pointwise(args[0], scope, 0)
                items = list(self._iterate_items(args[0], scope, is_asserted))
                true, false, undefined = zip(*items, Condition(TRUE, FALSE), strict=True)
                return Condition(conjoin(*true), disjoin(*false), disjoin(*undefined))
            case "any":
                items = list(self._iterate_items(args[0], scope, False))
                true, false, undefined = zip(*items, Condition(FALSE, TRUE), strict=True)
                return Condition(disjoin(*true), conjoin(*false), disjoin(*undefined))
            case "defined" if args[0].sort != TRUTH:
                needs_total = self.values.translate(args[0], scope).needs_total
                return Condition(self.is_nonzero, self.is_zero) if needs_total else Condition(TRUE, FALSE)
            case "equal" if args[0].sort == TRUTH:
                first, second = (self.translate(arg, scope) for arg in args)
                same = _branch(first, second, Condition(second.if_false, second.if_true, second.if_undefined))
                both_undefined = conjoin(first.if_undefined, second.if_undefined) if is_asserted else FALSE
                return same._replace(if_true=disjoin(same.if_true, both_undefined))
        sides = [self.values.translate(arg, scope) for arg in args]
        if_true, if_false = self._translate_atom(term, [side.content for side in sides])
        if not any(side.needs_total for side in sides):
            return Condition(if_true, if_false)
        if_true, if_false = conjoin(self.is_nonzero, if_true), conjoin(self.is_nonzero, if_false)
        if term.op == "equal" and is_asserted and all(side.needs_total for side in sides):
            return Condition(disjoin(self.is_zero, if_true), if_false)
        return Condition(if_true, if_false, self.is_zero)

    def _add_strict_operands(self, body: Condition, bound: list[Value | Condition | None]) -> Condition:
        """Return `body`, which is also undefined where one of the `bound` operands is."""
        undefined = [body.if_undefined]
        for operand in bound:
            if isinstance(operand, Value):
                undefined.append(self.is_zero if operand.needs_total else FALSE)
            else:
                undefined.append((operand or _UNKNOWN).if_undefined)
        return body._replace(if_undefined=disjoin(*undefined))

    def _iterate_items(self, bag: Term, scope: Scope, is_asserted: bool) -> Iterator[Condition]:
        match bag.op:
            case "bag":
                yield from (self.translate(item, scope, is_asserted=is_asserted) for item in bag.args)
            case "concat":
                for half in bag.args:
                    yield from self._iterate_items(half, scope, is_asserted)
            case "for":
                for inner_scope in self.values.iterate_loop(bag, scope):
                    yield from self._iterate_items(bag.args[1], inner_scope, is_asserted)
            case _:
                raise UnsupportedTermError

    def _translate_pointwise(self, bag: Term, scope: Scope, looped: int) -> Condition:
        """Translate `all(item for x in A for y in B ...)`, where `looped` is the join of the enclosing loops' frames.

        With one loop, or with loops over disjoint joins of `Variable`s, the elements are those of some world.
        """
        if bag.op == "for":
            source = self.values.translate(bag.args[0], scope)
            match source:
                case Value(Elements(frame), False):
                    if not looped or not (frame & looped or (frame | looped) & ~self.values.variables):
                        inner_scope = {**scope, bag.value: Value(Element(frame))}
                        return self._translate_pointwise(bag.args[1], inner_scope, looped | frame)
        elif bag.op == "bag" and len(bag.args) == 1 and (item := bag.args[0]).op in ("equal", "less"):
            match item.op, [self.values.translate(side, scope) for side in item.args]:
                case "equal", [Value(Entry(left), False), Value(Entry(right), False)]:
                    return Condition(*self._translate_equation(left, right))
                case "less", [Value(bound, False), Value(Entry(self.values.potential), False)]:
                    if get_constant(bound) == 0:
                        return Condition(self.values.get_positivity(), TRUE)
        raise UnsupportedTermError

    def _translate_equation(self, left: Product, right: Product) -> tuple[Formula, Formula]:
        return translate_equation(left, right, self.values.close, is_normalized=self.values.is_normalized)

    def _translate_atom(self, term: Term, sides: list[object]) -> tuple[Formula, Formula]:
        """Return consequences of the truth and of the falsity of `term`, whose defined operands are `sides`."""
        values = self.values
        match term.op, sides:
            case "equal", [Product() as left, Product() as right]:
                if_true, if_false = self._translate_equation(left, right)
                return if_true, if_false if values.close(left.domain) == values.close(right.domain) else TRUE
            case "coarser", [int(first), int(second)]:
                return values.translate_order(first, second), FALSE if values.is_coarser(first, second) else TRUE
            case "equal", [int(first), int(second)]:
                if_true = conjoin(values.translate_order(first, second), values.translate_order(second, first))
                return if_true, FALSE if values.close(first) == values.close(second) else TRUE
            case "positive", [values.potential]:
                return values.get_positivity(), TRUE
            case "factorizes", [Product() as valuation, list(frames)]:
                values.get_scaling(valuation, join_frames(frames))
                return conjoin(*self._iterate_separations(frames)), TRUE
            case "equal" | "less" | "at_most", [low, high]:
                if isinstance(low, Size) or isinstance(high, Size):
                    low, high = make_number(get_logarithm(low)), make_number(get_logarithm(high))
                return _compare(term.op, low, high)
        raise UnsupportedTermError

    def _iterate_separations(self, frames: list[int]) -> Iterator[Formula]:
        """A product of functions of the `Variable`s U and of the `Variable`s V makes them independent given U ∩ V."""
        if join_frames(frames) & ~self.values.variables or len(frames) > MAX_FACTORIZATION_FRAMES:
            raise UnsupportedTermError
        for count in range(1, len(frames)):
            for chosen in combinations(range(1, len(frames)), count):
                first = join_frames(frames[index] for index in chosen)
                second = join_frames(frame for index, frame in enumerate(frames) if index not in chosen)
                yield make_inequality(make_independence(first, second, first & second).form)


def _branch(test: Condition, then: Condition, otherwise: Condition) -> Condition:
    """Return the condition `then if test else otherwise`."""
    true, false, undefined = (
        disjoin(conjoin(test.if_true, first), conjoin(test.if_false, second))
        for first, second in zip(then, otherwise, strict=True)
    )
    return Condition(true, false, disjoin(test.if_undefined, undefined))


def _compare(op: str, low: object, high: object) -> tuple[Formula, Formula]:
    """Return the formulas for `low == high`, `low < high` or `low <= high`, and for its negation."""
    true_cases, false_cases = [], []
    for guard, excess in add_numbers([high, low], [1, -1]).pieces:
        deficit = subtract_forms({}, excess)
        if_true = make_inequality(excess, is_strict=op == "less")
        if_false = make_inequality(deficit, is_strict=op != "less")
        if op == "equal":
            if_true = conjoin(if_true, make_inequality(deficit))
            if_false = disjoin(if_false, make_inequality(excess, is_strict=True))
        true_cases.append(conjoin(guard, if_true))
        false_cases.append(conjoin(guard, if_false))
    return disjoin(*true_cases), disjoin(*false_cases)


def _check_ignorable(term: Term) -> None:
    """Refuse the claim if `term`, which is not translated, could be an error in place of a value."""
    is_safe = not any(map(may_mismatch_frame, iter_subterms(term)))
    require(is_safe, f"{term.text or 'a term'} reads or builds a table, and its events may not fit")
