"""The operator table: one row for each operator of the typed terms, with its signature and algebraic properties.

The backends implement the operators independently, so that each is a check on the others. A backend that has no
implementation of an operator is listed in the row's `declined_by`. tests/test_operators.py checks every field against
the behaviour of the backends.
"""

from collections.abc import Sequence
from enum import Enum, Flag, auto
from typing import NamedTuple

from exact.claims.terms import (
    EVENT,
    FRAME,
    GENERIC,
    INDEX,
    MAX,
    NOTHING,
    NUMBER,
    SET,
    SUM,
    TRUTH,
    VALUATIONS,
    Claim,
    Op,
    Sort,
    Term,
    make_bag_sort,
    make_indexed_sort,
)
from exact.claims.traversal import iter_subterms

type SortPattern = Sort | tuple[Sort, ...]  # one sort, or any of several


class Partiality(Enum):
    """When an operator has no value although all its operands have one."""

    TOTAL = auto()  # never
    ZERO_DIVISOR = auto()  # only if the second operand is 0
    NEGATIVE_EXPONENT = auto()  # only if the second operand is negative
    EMPTY_BAG = auto()  # only if the operand has no item
    VALUE_DEPENDENT = auto()  # under a condition that the syntax does not show
    FRAME_MISMATCH = auto()  # never undefined, but an event of the wrong frame is an error in the claim


class Law(Flag):
    """The laws that an operator obeys, also in whether the result is defined."""

    NONE = 0
    COMMUTATIVE = auto()
    ASSOCIATIVE = auto()


class Sign(Enum):
    """The sign of the numbers and table entries in the result."""

    NO_NUMBERS = auto()
    NON_NEGATIVE = auto()
    PRESERVED = auto()  # non-negative if those in the operands are
    ANY = auto()


class Backend(Flag):
    """The implementations of the operators, each with what it does with an operator that it declines."""

    NONE = 0
    REFERENCE = auto()  # declines only the operators of schemas, which never reach it
    LIBRARY = auto()  # the audit does not compare the operator; Python itself provides structure, logic and numbers
    BATCH = auto()  # the prefilter leaves the configuration undecided
    SYMBOLIC = auto()  # the claim is tested on samples, and not decided for all values
    KERNEL = auto()  # the enclosing condition is opaque to a proof
    INDUCTION = auto()  # a schema is checked case by case, and not proved for every size
    TYPESETTING = auto()  # the operator is written as a function call


class Operator(NamedTuple):
    """A row of the table. No field has a default, so a new row must decide each."""

    name: Op
    operands: Sequence[SortPattern] | None  # None for any number of operands of any sort
    result: SortPattern | None  # None for the sort of the first operand
    partiality: Partiality
    laws: Law
    sign: Sign
    usage: str | None  # a call of the built-in that the frontend derives from this row; None if it derives none
    declined_by: Backend

    @property
    def is_commutative(self) -> bool:
        return Law.COMMUTATIVE in self.laws

    @property
    def is_associative(self) -> bool:
        return Law.ASSOCIATIVE in self.laws


TOTAL, ZERO_DIVISOR, NEGATIVE_EXPONENT, EMPTY_BAG, VALUE_DEPENDENT, FRAME_MISMATCH = Partiality
COMMUTATIVE, ASSOCIATIVE = Law
NO_NUMBERS, NON_NEGATIVE, PRESERVED, ANY_SIGN = Sign
REFERENCE, LIBRARY, BATCH, SYMBOLIC, KERNEL, INDUCTION, TYPESETTING = Backend
NO_LAWS, NO_BACKEND = Law.NONE, Backend.NONE
_EVALUATORS = REFERENCE | LIBRARY | BATCH | SYMBOLIC | KERNEL

_ANY = Sort("any")  # in a pattern, it matches every sort
_POTENTIALS = (SUM, MAX)
_BAG, _TRUTHS, _NUMBERS, _FRAMES, _EVENTS, _INDICES = map(make_bag_sort, (_ANY, TRUTH, NUMBER, FRAME, EVENT, INDEX))
_BAGS, _PAIRS = make_bag_sort(_BAG), make_bag_sort(Sort("tuple", (EVENT, NUMBER)))
_VALUATION_BAGS = tuple(map(make_bag_sort, VALUATIONS))
_FAMILY, _VALUATION_FAMILIES = make_indexed_sort(_ANY), tuple(map(make_indexed_sort, VALUATIONS))

# fmt: off
_ROWS = (
    # --- Structure.
    # The parameter or bound variable whose name is `value`.
    Operator("name", [], _ANY, TOTAL, NO_LAWS, PRESERVED, None, LIBRARY),
    # The Fraction or bool in `value`.
    Operator("constant", [], (TRUTH, NUMBER), TOTAL, NO_LAWS, ANY_SIGN, None, LIBRARY),
    # The second operand, with the name in `value` bound to the first.
    Operator("let", [_ANY, _ANY], _ANY, TOTAL, NO_LAWS, PRESERVED, None, LIBRARY | TYPESETTING),
    # The `Function` in `value`, applied to the operands.
    Operator("call", None, _ANY, TOTAL, NO_LAWS, ANY_SIGN, None, NO_BACKEND),
    # The second operand if the first is true, and otherwise the third.
    Operator("if", [TRUTH, _ANY, _ANY], _ANY, TOTAL, NO_LAWS, PRESERVED, None, LIBRARY),
    # The tuple of the operands.
    Operator("tuple", None, _ANY, TOTAL, NO_LAWS, PRESERVED, None, LIBRARY | INDUCTION),
    # The component of a tuple at the index in `value`.
    Operator("part", [_ANY], _ANY, TOTAL, NO_LAWS, PRESERVED, None, LIBRARY | INDUCTION),

    # --- Bags.
    # The bag of the operands.
    Operator("bag", None, _BAG, TOTAL, COMMUTATIVE, PRESERVED, None, LIBRARY),
    # The sum of two bags.
    Operator("concat", [_BAG, _BAG], _BAG, TOTAL, COMMUTATIVE | ASSOCIATIVE, PRESERVED, None, LIBRARY),
    # The sum of the bags that the second operand gives, with `value` bound to each item of the first.
    Operator("for", [_BAG, _BAG], _BAG, TOTAL, NO_LAWS, PRESERVED, None, LIBRARY),
    # The number of items.
    Operator("count", [_BAG], NUMBER, TOTAL, NO_LAWS, NON_NEGATIVE, None, LIBRARY),
    # Every way to take one item from each bag, as a bag of bags.
    Operator("selections", [_BAGS], _BAGS, TOTAL, NO_LAWS, PRESERVED, None, BATCH | KERNEL | INDUCTION | TYPESETTING),

    # --- Truth values.
    # Negation.
    Operator("not", [TRUTH], TRUTH, TOTAL, NO_LAWS, NO_NUMBERS, None, LIBRARY),
    # Conjunction. The second operand is evaluated only if the first is true.
    Operator("and", [TRUTH, TRUTH], TRUTH, TOTAL, ASSOCIATIVE, NO_NUMBERS, None, LIBRARY),
    # Disjunction. The second operand is evaluated only if the first is false.
    Operator("or", [TRUTH, TRUTH], TRUTH, TOTAL, ASSOCIATIVE, NO_NUMBERS, None, LIBRARY),
    # Whether no item is false. One false item decides, even if others are undefined.
    Operator("all", [_TRUTHS], TRUTH, TOTAL, NO_LAWS, NO_NUMBERS, None, LIBRARY),
    # Whether some item is true. One true item decides, even if others are undefined.
    Operator("any", [_TRUTHS], TRUTH, TOTAL, NO_LAWS, NO_NUMBERS, None, LIBRARY),
    # Whether the operand has a value.
    Operator("defined", [_ANY], TRUTH, TOTAL, NO_LAWS, NO_NUMBERS, None, LIBRARY | BATCH | INDUCTION | TYPESETTING),
    # Equality at any one sort. Equal valuations have the same domain.
    Operator("equal", [_ANY, _ANY], TRUTH, TOTAL, COMMUTATIVE, NO_NUMBERS, None, NO_BACKEND),
    # a < b.
    Operator("less", [NUMBER, NUMBER], TRUTH, TOTAL, NO_LAWS, NO_NUMBERS, None, LIBRARY | INDUCTION),
    # a <= b.
    Operator("at_most", [NUMBER, NUMBER], TRUTH, TOTAL, NO_LAWS, NO_NUMBERS, None, LIBRARY | INDUCTION),
    # A <= B: the second frame refines the first.
    Operator("coarser", [FRAME, FRAME], TRUTH, TOTAL, NO_LAWS, NO_NUMBERS, None, NO_BACKEND),
    # S <= T: inclusion of events.
    Operator("subset", [EVENT, EVENT], TRUTH, TOTAL, NO_LAWS, NO_NUMBERS, None, INDUCTION),
    # Whether an event has a world.
    Operator("nonempty", [EVENT], TRUTH, TOTAL, NO_LAWS, NO_NUMBERS, None, INDUCTION),
    # Mutual independence of the frames, given the second operand.
    Operator("independent", [_FRAMES, FRAME], TRUTH, TOTAL, NO_LAWS, NO_NUMBERS, None, NO_BACKEND),
    # Whether every value is above 0, ignoring the empty set.
    Operator("positive", [VALUATIONS], TRUTH, TOTAL, NO_LAWS, NO_NUMBERS, "positive(v)", BATCH | TYPESETTING),
    # Whether p is a product of non-negative potentials, one on each frame.
    Operator("factorizes", [_POTENTIALS, _FRAMES], TRUTH, TOTAL, NO_LAWS, NO_NUMBERS, None, BATCH),
    # Whether m arises from n by moving mass to subsets.
    Operator("specializes", [SET, SET], TRUTH, TOTAL, NO_LAWS, NO_NUMBERS, "specializes(m, n)",
             BATCH | KERNEL | INDUCTION | TYPESETTING),

    # --- Numbers.
    # a + b.
    Operator("add", [NUMBER, NUMBER], NUMBER, TOTAL, COMMUTATIVE | ASSOCIATIVE, PRESERVED, None, LIBRARY),
    # a - b.
    Operator("subtract", [NUMBER, NUMBER], NUMBER, TOTAL, NO_LAWS, ANY_SIGN, None, LIBRARY),
    # a * b.
    Operator("multiply", [NUMBER, NUMBER], NUMBER, TOTAL, COMMUTATIVE | ASSOCIATIVE, PRESERVED, None,
             LIBRARY | INDUCTION),
    # a / b.
    Operator("divide", [NUMBER, NUMBER], NUMBER, ZERO_DIVISOR, NO_LAWS, PRESERVED, None, LIBRARY | BATCH | INDUCTION),
    # a ** n, for an integer n.
    Operator("power", [NUMBER, NUMBER], NUMBER, NEGATIVE_EXPONENT, NO_LAWS, PRESERVED, None,
             LIBRARY | BATCH | INDUCTION),
    # The absolute value.
    Operator("abs", [NUMBER], None, TOTAL, NO_LAWS, NON_NEGATIVE, "abs(number)", LIBRARY | INDUCTION),
    # The sum of the items.
    Operator("sum", [_NUMBERS], NUMBER, TOTAL, NO_LAWS, PRESERVED, None, LIBRARY | INDUCTION),
    # The product of the items.
    Operator("product", [_NUMBERS], NUMBER, TOTAL, NO_LAWS, PRESERVED, None, LIBRARY | INDUCTION),
    # The least item.
    Operator("min", [_NUMBERS], NUMBER, EMPTY_BAG, NO_LAWS, PRESERVED, None, LIBRARY | BATCH | INDUCTION),
    # The greatest item.
    Operator("max", [_NUMBERS], NUMBER, EMPTY_BAG, NO_LAWS, PRESERVED, None, LIBRARY | BATCH | INDUCTION),
    # v[S]: the value at a subset, or at an event inside one element.
    Operator("value", [VALUATIONS, EVENT], (NUMBER, GENERIC), FRAME_MISMATCH, NO_LAWS, PRESERVED,
             None, BATCH | INDUCTION),
    # The number that `normalize` divides by.
    Operator("total", [VALUATIONS], NUMBER, TOTAL, NO_LAWS, PRESERVED, "total(v)", BATCH | INDUCTION | TYPESETTING),
    # Belief, without the empty set.
    Operator("bel", [SET, EVENT], NUMBER, TOTAL, NO_LAWS, PRESERVED, "bel(m, S)", BATCH | INDUCTION),
    # Plausibility.
    Operator("pl", [SET, EVENT], NUMBER, TOTAL, NO_LAWS, PRESERVED, "pl(m, S)", BATCH | INDUCTION),
    # Commonality.
    Operator("q", [SET, EVENT], NUMBER, TOTAL, NO_LAWS, PRESERVED, "q(m, S)", BATCH | INDUCTION),
    # The base-2 logarithm of a positive number.
    Operator("log2", [NUMBER], NUMBER, VALUE_DEPENDENT, NO_LAWS, ANY_SIGN,
             "log2(number)", BATCH | SYMBOLIC | KERNEL | INDUCTION),
    # H(A | C) in bits, for the potential p and the frames A and C. It is undefined if p is 0 or has a negative value.
    Operator("entropy", [SUM, FRAME, FRAME], NUMBER, VALUE_DEPENDENT, NO_LAWS, ANY_SIGN,
             None, LIBRARY | BATCH | SYMBOLIC | KERNEL | INDUCTION),

    # --- Frames.
    # The frame with one element.
    Operator("bottom", [], FRAME, TOTAL, NO_LAWS, NO_NUMBERS, None, NO_BACKEND),
    # The coarsest common refinement.
    Operator("join", [FRAME, FRAME], FRAME, TOTAL, COMMUTATIVE | ASSOCIATIVE, NO_NUMBERS, None, NO_BACKEND),
    # The finest common coarsening.
    Operator("meet", [FRAME, FRAME], FRAME, TOTAL, COMMUTATIVE | ASSOCIATIVE, NO_NUMBERS, None, NO_BACKEND),
    # The join of the items; of none, the bottom.
    Operator("join_all", [_FRAMES], FRAME, TOTAL, NO_LAWS, NO_NUMBERS, "join(frames)", NO_BACKEND),
    # The distinct joins of any of the items, the bottom included.
    Operator("family", [_FRAMES], _FRAMES, TOTAL, NO_LAWS, NO_NUMBERS, "family(frames)",
             KERNEL | INDUCTION | TYPESETTING),
    # The frame of a valuation.
    Operator("domain", [VALUATIONS], FRAME, TOTAL, NO_LAWS, NO_NUMBERS, "domain(v)", NO_BACKEND),

    # --- Events, and bags of them.
    # The event with no world.
    Operator("empty", [], EVENT, TOTAL, NO_LAWS, NO_NUMBERS, None, INDUCTION),
    # The event of all worlds.
    Operator("everything", [], EVENT, TOTAL, NO_LAWS, NO_NUMBERS, None, INDUCTION),
    # S & T.
    Operator("intersection", [EVENT, EVENT], EVENT, TOTAL, COMMUTATIVE | ASSOCIATIVE, NO_NUMBERS, None, INDUCTION),
    # The union of two events.
    Operator("union", [EVENT, EVENT], EVENT, TOTAL, COMMUTATIVE | ASSOCIATIVE, NO_NUMBERS, None, INDUCTION),
    # ~S.
    Operator("complement", [EVENT], EVENT, TOTAL, NO_LAWS, NO_NUMBERS, None, INDUCTION),
    # The union of the items.
    Operator("union_all", [_EVENTS], EVENT, TOTAL, NO_LAWS, NO_NUMBERS, "union(events)", INDUCTION),
    # The transport of an event: the union of the elements that intersect it.
    Operator("saturate", [EVENT, FRAME], EVENT, TOTAL, NO_LAWS, NO_NUMBERS, None, INDUCTION),
    # The union of the elements at which p is greatest, among those that intersect S.
    Operator("solutions", [_POTENTIALS, EVENT], EVENT, TOTAL, NO_LAWS, NO_NUMBERS, "solutions(p, S)",
             BATCH | INDUCTION),
    # The elements of A that intersect S. `for x in A` takes S to be everything.
    Operator("elements", [EVENT, FRAME], _EVENTS, TOTAL, NO_LAWS, NO_NUMBERS, "elements(S, A)", INDUCTION),
    # All unions of elements.
    Operator("subsets", [FRAME], _EVENTS, TOTAL, NO_LAWS, NO_NUMBERS, "subsets(A)", INDUCTION),
    # The sets whose value is not 0.
    Operator("focal", [SET], _EVENTS, TOTAL, NO_LAWS, NO_NUMBERS, "focal(m)", BATCH | INDUCTION | TYPESETTING),

    # --- Valuations. The sort of the term tells which of the three kinds.
    # The neutral element of combination on a frame.
    Operator("unit", [FRAME], VALUATIONS, TOTAL, NO_LAWS, NON_NEGATIVE, None, NO_BACKEND),
    # The absorbing element of combination on a frame.
    Operator("null", [FRAME], VALUATIONS, TOTAL, NO_LAWS, NON_NEGATIVE, None, BATCH),
    # The valuation on a frame with the (event, number) pairs. Repeats are added.
    Operator("table", [FRAME, _PAIRS], VALUATIONS, FRAME_MISMATCH, NO_LAWS, PRESERVED, None,
             BATCH | INDUCTION | TYPESETTING),
    # v * w, on the join of the domains.
    Operator("combine", [VALUATIONS, VALUATIONS], None, TOTAL, COMMUTATIVE | ASSOCIATIVE, PRESERVED, None, NO_BACKEND),
    # The combination of the items; of none, the unit on the bottom.
    Operator("combine_all", [_VALUATION_BAGS], VALUATIONS, TOTAL, NO_LAWS, PRESERVED, None, NO_BACKEND),
    # v ** n, for an integer n. For 0 it is the unit on the domain.
    Operator("repeat", [VALUATIONS, NUMBER], None, NEGATIVE_EXPONENT, NO_LAWS, PRESERVED, None, BATCH),
    # v + w, both extended to the join of the domains.
    Operator("plus", [VALUATIONS, VALUATIONS], None, TOTAL, COMMUTATIVE | ASSOCIATIVE, PRESERVED, None, INDUCTION),
    # The sum of the items; of none, the null on the bottom.
    Operator("plus_all", [_VALUATION_BAGS], VALUATIONS, TOTAL, NO_LAWS, PRESERVED, None, BATCH | INDUCTION),
    # t * v.
    Operator("multiple", [NUMBER, VALUATIONS], VALUATIONS, TOTAL, NO_LAWS, PRESERVED, None, BATCH | INDUCTION),
    # The transport to any frame.
    Operator("transport", [VALUATIONS, FRAME], None, TOTAL, NO_LAWS, PRESERVED, None, NO_BACKEND),
    # The valuation without the empty set, divided by its total.
    Operator("normalize", [VALUATIONS], None, VALUE_DEPENDENT, NO_LAWS, PRESERVED, "normalize(v)", BATCH | INDUCTION),
    # 1 / p, with 0 at 0. p / r is combine(p, inverse(r)).
    Operator("inverse", [_POTENTIALS], None, TOTAL, NO_LAWS, PRESERVED, "inverse(p)", BATCH),
    # 1 where p is not 0, and 0 elsewhere.
    Operator("support", [_POTENTIALS], None, TOTAL, NO_LAWS, NON_NEGATIVE, "support(p)", BATCH),
    # m / n: the quotient of the commonalities, with 0 where the divisor is 0.
    Operator("decombine", [SET, SET], SET, TOTAL, NO_LAWS, ANY_SIGN, None, BATCH | KERNEL | INDUCTION),
    # The plausibility of each element.
    Operator("contour", [SET], SUM, TOTAL, NO_LAWS, PRESERVED, "contour(m)", NO_BACKEND),

    # --- Schemas. `schemas.instantiate_schema` removes these, so only induction and typesetting receive them.
    # The bag of all indices, or of all nodes.
    Operator("indices", [], _INDICES, TOTAL, NO_LAWS, NO_NUMBERS, None, _EVALUATORS),
    # The member of an indexed family at an index.
    Operator("at", [_FAMILY, INDEX], _ANY, TOTAL, NO_LAWS, PRESERVED, None, _EVALUATORS),
    # The neighbours of a node.
    Operator("neighbours", [INDEX], _INDICES, TOTAL, NO_LAWS, NO_NUMBERS, "neighbours(node)",
             _EVALUATORS | TYPESETTING),
    # The nodes that are nearer to the second node, a neighbour, than to the first.
    Operator("branch", [INDEX, INDEX], _INDICES, TOTAL, NO_LAWS, NO_NUMBERS, "branch(node, neighbour)", _EVALUATORS),
    # The result of passing messages towards a node.
    Operator("collect", [_VALUATION_FAMILIES, INDEX], VALUATIONS, TOTAL, NO_LAWS, PRESERVED, None,
             _EVALUATORS | TYPESETTING),
    # `combine_all` or `collect` in a declared semiring. `value` is that semiring and that operator. The user's
    # `plus` and `times` are not among its subterms, and may be undefined.
    Operator("lifted", None, VALUATIONS, VALUE_DEPENDENT, NO_LAWS, ANY_SIGN, None, ~NO_BACKEND),
    # The `Function` of two operands in `value`, applied from the left to the items in the order of their indices.
    Operator("in_turn", [_VALUATION_BAGS], VALUATIONS, VALUE_DEPENDENT, NO_LAWS, ANY_SIGN, None,
             _EVALUATORS | INDUCTION | TYPESETTING),
)
# fmt: on
OPERATORS = {operator.name: operator for operator in _ROWS}


def list_sorts(pattern: SortPattern) -> tuple[Sort, ...]:
    """Return the alternatives of `pattern`."""
    return pattern if isinstance(pattern, tuple) else (pattern,)


def is_match(sort: Sort, pattern: SortPattern) -> bool:
    """Whether `sort` is an instance of `pattern`. The item sort of the empty list is an instance of every pattern."""
    return sort == NOTHING or any(
        option == _ANY or (option.name == sort.name and all(map(is_match, sort.parts, option.parts, strict=True)))
        for option in list_sorts(pattern)
    )


def is_declined(term: Term, backend: Backend) -> bool:
    """Whether `backend` declines the root operator of `term`."""
    return backend in OPERATORS[term.op].declined_by


def has_declined_operator(claim: Claim, backend: Backend) -> bool:
    """Whether `backend` declines an operator in the steps of `claim`, or in the definitions that they call."""
    return any(is_declined(term, backend) for term in iter_subterms(*(step.term for step in claim.steps)))


def may_mismatch_frame(term: Term) -> bool:
    """Whether the root operator of `term` raises FrameMismatchError for an event of the wrong frame."""
    return OPERATORS[term.op].partiality is FRAME_MISMATCH


def is_partial(term: Term) -> bool:
    """Whether `term` may be undefined although its operands are defined. Literal operands are taken into account."""
    match OPERATORS[term.op].partiality:
        case Partiality.TOTAL | Partiality.FRAME_MISMATCH:
            return False
        case Partiality.ZERO_DIVISOR:
            return term.args[1].op != "constant" or term.args[1].value == 0
        case Partiality.NEGATIVE_EXPONENT:
            return term.args[1].op != "constant" or term.args[1].value < 0
        case Partiality.EMPTY_BAG:
            return term.args[0].op != "bag" or not term.args[0].args
        case Partiality.VALUE_DEPENDENT:
            return True
