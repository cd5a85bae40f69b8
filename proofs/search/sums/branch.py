"""One branch of the tableau: the literals that hold on it, and the lemmas from which each follows."""

from copy import copy
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Self

from proofs.kernel.sums.axioms import AXIOMS
from proofs.kernel.sums.checker import evaluate_formula, make_clause
from proofs.kernel.sums.terms import Formula, Node, Number, memoize

_serial_numbers = count()


@dataclass(frozen=True, eq=False, slots=True)
class Lemma:
    """A step of a proof. The rule `hypothesis` marks a fact of the goal, and `case` an assumption of a branch."""

    rule: str
    operands: tuple[Any, ...]
    conclusion: Formula
    premises: tuple[Lemma, ...] = ()
    serial_number: int = field(default_factory=_serial_numbers.__next__)


type Reason = frozenset[Lemma]


def apply_axiom(rule: str, *operands: Any) -> Lemma:
    return Lemma(rule, operands, _derive_axiom(rule, operands))


def apply_termwise(relation: str, variables: tuple[Node, ...], number: Number) -> Lemma:
    """Return the axiom `termwise` for the sum of `number` over `variables`."""
    return apply_axiom("termwise", relation, variables, (((), number),))


@memoize
def _derive_axiom(rule: str, operands: tuple[Any, ...]) -> Formula:
    return AXIOMS[rule].derive(*operands)


def resolve_conflict(conflict: Reason) -> Lemma:
    """Return the lemma that the cases in `conflict` cannot all hold."""
    lemmas = sorted(conflict, key=lambda lemma: lemma.serial_number)
    cases = tuple(dict.fromkeys(lemma.conclusion for lemma in lemmas if lemma.rule == "case"))
    return Lemma("resolution", cases, make_clause(cases), tuple(lemma for lemma in lemmas if lemma.rule != "case"))


@memoize
def _list_propositions(formula: Formula) -> frozenset[Formula]:
    """Return the atoms and the conjunctions in `formula`."""
    parts = formula.args if formula.op in ("and", "not") else ()
    return frozenset([formula]).union(*map(_list_propositions, parts))


class Branch:
    """The state of the search under some cases. Its propagation is that of the checker's `resolution`."""

    def __init__(self) -> None:
        self.values: dict[Formula, bool] = {}
        self.reasons: dict[Formula, Reason] = {}
        self.clauses: list[Formula] = []  # conjunctions that are false, with no false part yet
        self.conflict: Reason | None = None
        self.unprocessed: list[Formula] = []  # atoms whose consequences have not been drawn
        self.universals: list[Formula] = []  # existentials that are false
        self.postponed: list[Formula] = []  # existentials that are true and have no witness
        self.points: dict[Node, int] = {}  # each with the number of witnesses on which it depends in a chain
        self.events: dict[Node, None] = {}
        self.literals: dict[Formula, None] = {}  # comparisons and equations of events, as far as not rewritten
        self.rewrites: dict[Node, Node] = {}
        self.definitions: dict[Formula, Node] = {}  # the literals that justify `rewrites`, with the key of each
        self.stale: set[Formula] = set()  # literals that an enclosing tactic has dealt with
        self.done: set[Any] = set()
        self.watched: tuple[Number, ...] = ()  # numbers whose guards an open branch must decide

    def fork(self) -> Self:
        other = copy(self)
        for name, value in vars(self).items():
            if isinstance(value, dict | list | set):
                setattr(other, name, value.copy())
        return other

    def mark_once(self, *key: Any) -> bool:
        """Record `key`, and return whether it is new."""
        is_new = key not in self.done
        self.done.add(key)
        return is_new

    def evaluate(self, formula: Formula) -> bool | None:
        return evaluate_formula(formula, self.values)

    def find_undecided_atom(self, formula: Formula) -> Formula | None:
        """Return an atom on which the undecided `formula` depends, or None if it is decided."""
        if self.evaluate(formula) is not None:
            return None
        if formula.op not in ("and", "not"):
            return formula
        return next(filter(None, map(self.find_undecided_atom, formula.args)))

    def add_axiom(self, rule: str, *operands: Any) -> None:
        self.add(apply_axiom(rule, *operands))

    def add(self, lemma: Lemma) -> None:
        """Assume the conclusion of `lemma` and propagate."""
        stack = [(lemma.conclusion, True, frozenset([lemma]))]
        while stack and self.conflict is None:
            assigned = self._assign(stack)
            clauses = []
            for clause in self.clauses:
                if assigned.isdisjoint(_list_propositions(clause)):
                    clauses.append(clause)
                    continue
                values = [self.evaluate(part) for part in clause.args]
                if False in values:
                    continue
                if values.count(None) > 1:
                    clauses.append(clause)
                    continue
                true_parts = [part for part, value in zip(clause.args, values, strict=True) if value]
                reason = self.reasons[clause].union(*map(self._explain, true_parts))
                if None in values:
                    stack.append((clause.args[values.index(None)], False, reason))
                elif self.conflict is None:
                    self.conflict = reason
            self.clauses = clauses

    def _assign(self, stack: list[tuple[Formula, bool, Reason]]) -> set[Formula]:
        assigned = set()
        while stack and self.conflict is None:
            formula, value, reason = stack.pop()
            if formula.op == "not":
                stack.append((formula.args[0], not value, reason))
            elif formula not in self.values:
                self.values[formula], self.reasons[formula] = value, reason
                assigned.add(formula)
                if formula.op != "and":
                    self.unprocessed.append(formula)
                elif value:
                    stack += [(part, True, reason) for part in formula.args]
                else:
                    self.clauses.append(formula)
            elif self.values[formula] is not value:
                self.conflict = reason | self.reasons[formula]
        return assigned

    def _explain(self, formula: Formula) -> Reason:
        """Return the lemmas that decide `formula`."""
        if formula in self.reasons:
            return self.reasons[formula]
        false_parts = [part for part in formula.args if formula.op == "and" and self.evaluate(part) is False]
        if false_parts:
            return min(map(self._explain, false_parts), key=len)
        return frozenset[Lemma]().union(*map(self._explain, formula.args))
