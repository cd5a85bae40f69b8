"""The vocabulary of a stored certificate: the names of its rules, and the operands of each term and rule.

Nothing here is derived from a Python identifier or annotation. Raise `FORMAT` with any change to the kernel after
which a stored certificate may fail to replay: `separoid verify` then proves the claim of an older record again.
"""

from collections.abc import Callable
from enum import Enum
from typing import NamedTuple

from proofs.kernel.rules import equations, factors, logic, meets, order, semirings, sets, transports
from proofs.kernel.terms import Formula

FORMAT = 2


class ScalarKind(Enum):
    """An operand that is stored as one JSON value. The member's value is its name in error messages."""

    BOOLEAN = "Boolean"
    INTEGER = "Integer"
    RATIONAL = "Rational"
    FRAME = "Frame"


class TermIndex(NamedTuple):
    """An operand that is stored as the index of an earlier term, which must have one of `operators`."""

    name: str
    operators: frozenset[str]


class ListOf(NamedTuple):
    """An operand that is stored as a list of any length."""

    item: OperandKind


class TupleOf(NamedTuple):
    """An operand that is stored as a list with one entry for each of `parts`."""

    parts: tuple[OperandKind, ...]


type OperandKind = ScalarKind | TermIndex | ListOf | TupleOf


class KernelRule(NamedTuple):
    """`function` takes the branch and the operands, checks the premises and returns the conclusion."""

    function: Callable[..., Formula]
    operand_kinds: tuple[OperandKind, ...]


BOOLEAN, INTEGER, RATIONAL, FRAME = ScalarKind.BOOLEAN, ScalarKind.INTEGER, ScalarKind.RATIONAL, ScalarKind.FRAME
WORLD = TermIndex("World", frozenset({"world"}))
SUBSET = TermIndex("Subset", frozenset({"subset"}))
NAME = TermIndex("Name", WORLD.operators | SUBSET.operators)

_NUMBER_OPERATORS = frozenset({"product", "add", "entry", "sum", "max", "over", "tag", "factor"})
_CONNECTIVES = frozenset({"not", "and", "or", "all", "some"})
_PREDICATES = {"agree", "member", "coarser", "independent", "unknown", "nonzero", "equal", "less", "factorizes"}
NUMBER = TermIndex("Number", _NUMBER_OPERATORS)
FORMULA = TermIndex("Formula", _CONNECTIVES | _PREDICATES)

TERM_OPERANDS: dict[str, tuple[OperandKind, ...]] = {
    "world": (INTEGER,),
    "subset": (INTEGER, FRAME),
    "agree": (FRAME, WORLD, WORLD),
    "member": (SUBSET, WORLD),
    "coarser": (FRAME, FRAME),
    "independent": (ListOf(FRAME), FRAME),
    "unknown": (ListOf(INTEGER), ListOf(NAME)),
    "nonzero": (NUMBER,),
    "equal": (NUMBER, NUMBER),
    "less": (NUMBER, NUMBER),
    "factorizes": (NUMBER, ListOf(FRAME)),
    "not": (FORMULA,),
    "and": (ListOf(FORMULA),),
    "or": (ListOf(FORMULA),),
    "all": (NAME, FORMULA),
    "some": (NAME, FORMULA),
    "product": (RATIONAL, ListOf(TupleOf((NUMBER, INTEGER))), FORMULA),
    "add": (ListOf(NUMBER),),
    "entry": (INTEGER, FRAME, BOOLEAN, NAME),
    "sum": (FRAME, FRAME, NUMBER, WORLD),
    "max": (FRAME, NUMBER, WORLD),
    "over": (ListOf(SUBSET), NUMBER),
    "tag": (FORMULA,),
    "factor": (FORMULA, INTEGER, WORLD),
}

_REPLACEMENTS = ListOf(TupleOf((NUMBER, NUMBER)))
RULES = {
    "recall": KernelRule(logic.recall_fact, (FORMULA,)),
    "instance": KernelRule(logic.instantiate_universal, (FORMULA, NAME)),
    "witness": KernelRule(logic.eliminate_existential, (FORMULA, NAME)),
    "unfold": KernelRule(logic.unfold_definition, (FORMULA,)),
    "mix": KernelRule(logic.mix_worlds, (FORMULA, ListOf(WORLD), WORLD)),
    "greatest": KernelRule(meets.bound_meet_below, (FRAME, FRAME)),
    "induct": KernelRule(meets.induct_on_meet, (FRAME, FORMULA)),
    "pull": KernelRule(transports.pull_factor, (NUMBER, NUMBER, NUMBER)),
    "single": KernelRule(transports.eliminate_single_term_sum, (NUMBER,)),
    "unnest": KernelRule(transports.unnest_sums, (NUMBER, NUMBER, NUMBER)),
    "shift": KernelRule(transports.shift_condition, (NUMBER, FRAME, FRAME)),
    "calculate": KernelRule(equations.calculate_number, (NUMBER, _REPLACEMENTS)),
    "rewrite": KernelRule(equations.rewrite_fact, (FORMULA, _REPLACEMENTS)),
    "supports": KernelRule(equations.equate_supports, (NUMBER, NUMBER)),
    "cancel": KernelRule(equations.cancel_factors, (NUMBER, NUMBER, ListOf(TupleOf((NUMBER, NUMBER, INTEGER))))),
    "vanish": KernelRule(equations.equate_to_zero, (NUMBER,)),
    "expand": KernelRule(equations.expand_number, (NUMBER,)),
    "termwise": KernelRule(sets.equate_sums_termwise, (NUMBER, NUMBER, ListOf(INTEGER))),
    "retag": KernelRule(sets.retag_mass, (NUMBER, FORMULA, FORMULA)),
    "singleton": KernelRule(sets.introduce_singleton, (WORLD, SUBSET)),
    "attained": KernelRule(order.characterize_maximum, (NUMBER,)),
    "exceeds": KernelRule(order.bound_terms_by_sum, (NUMBER,)),
    "best": KernelRule(order.choose_maximizer, (NUMBER, FORMULA)),
    "signs": KernelRule(order.derive_positivity, (FORMULA,)),
    "difference": KernelRule(order.compare_summands, (NUMBER,)),
    "cycle": KernelRule(order.refute_inequality_cycle, (ListOf(FORMULA),)),
    "factors": KernelRule(factors.eliminate_factorization, (FORMULA,)),
    "exhibit": KernelRule(factors.introduce_factorization, (FORMULA, ListOf(NUMBER))),
    "congruence": KernelRule(semirings.apply_congruence, (NUMBER, NUMBER, NUMBER, NUMBER)),
    "absorption": KernelRule(semirings.absorb_term, (NUMBER,)),
    "idempotence": KernelRule(semirings.apply_idempotence, (NUMBER,)),
}
