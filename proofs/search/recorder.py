"""A branch that records the rules applied to it, and serializes the steps that a proof depends on as a certificate."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import count
from typing import Any, Self

from exact.budget import Budget
from proofs.kernel.branch import Branch
from proofs.kernel.formulas import negate
from proofs.kernel.stored_format import FORMAT, RULES
from proofs.kernel.terms import HERE, Formula, Frame, KernelTerm, Name, is_name, iter_children, reindex_name
from proofs.kernel.translation import KernelStatement

_STORED_NAMES = {rule.function: name for name, rule in RULES.items()}


@dataclass
class SharedSearchState:
    """What all branches of the search for one claim share."""

    name_indices: Iterator[int] = field(default_factory=count)  # for fresh constants
    saturated_branch: Branch | None = None  # the first branch that the chase completed without closing it


@dataclass
class RecordedStep:
    """One rule application, with the facts and names that it read (`inputs`) and added (`outputs`)."""

    rule: str
    operands: tuple[Any, ...]
    inputs: set[KernelTerm]
    outputs: set[KernelTerm]
    is_essential: bool  # it changed the order, or what older worlds agree on, or it closed the branch
    substeps: list[RecordedStep]


class ProofRecorder(Branch):
    """A branch that records each rule application in `steps`.

    `agenda` holds the facts that the tableau expands; auxiliary lemmas are left out of it. A fork charges the
    same `budget`, whose unit of work is roughly one formula evaluated or one plan tried.
    """

    def __init__(self, generator_count: int, meets: dict[Frame, tuple[Frame, Frame]]) -> None:
        super().__init__(generator_count, meets)
        self.budget = Budget()
        self.shared = SharedSearchState()
        self.steps: list[RecordedStep] = []
        self.agenda: dict[Formula, None] = {}
        self.independences: list[Formula] = []
        self.facts_read: set[KernelTerm] = set()
        self.visited_tasks: set[tuple[object, ...]] = set()

    def fork(self) -> Self:
        other = super().fork()
        other.steps, other.facts_read, other.visited_tasks = [], set(), set(self.visited_tasks)
        other.agenda, other.independences = dict(self.agenda), list(self.independences)
        return other

    def find_supporting_fact(self, formula: Formula) -> Formula | None:
        fact = super().find_supporting_fact(formula)
        if fact is not None:
            self.facts_read.add(fact)
        return fact

    def make_fresh_name(self, prototype: Name = HERE) -> Name:
        """Return an unused constant of the same type as `prototype`."""
        return reindex_name(prototype, next(self.shared.name_indices))

    def mark_visited(self, *task: object) -> bool:
        """Add `task` to the visited tasks of this branch, and return whether it is new."""
        previous_count = len(self.visited_tasks)
        self.visited_tasks.add(task)
        return len(self.visited_tasks) > previous_count

    def add_fact(self, formula: Formula, *, active: bool = True) -> list[Formula]:
        """Assume `formula` and return the new facts. If `active`, also put them on the agenda."""
        previous_count = len(self.facts)
        self.assume_formula(formula)
        new_facts = [
            fact for fact, _ in zip(reversed(self.facts), range(len(self.facts) - previous_count), strict=False)
        ][::-1]
        if active:
            self.agenda.update(dict.fromkeys(new_facts))
            self.independences += [fact for fact in new_facts if fact.op == "independent"]
        return new_facts

    def apply_rule(self, rule: Callable[..., Formula], *operands: Any, active: bool = True) -> Formula:
        """Apply the kernel's `rule` to `operands`, record the step and return its conclusion."""
        self.facts_read = set()
        names = set(self.names)
        conclusion = rule(self, *operands)
        self._record_step(_STORED_NAMES[rule], operands, conclusion, names, [], active)
        return conclusion

    def prove_by_contradiction(
        self, lemma: Formula, refute: Callable[[ProofRecorder], object], *, active: bool = False
    ) -> bool:
        """Prove `lemma` by running `refute` on a fork that assumes its negation. Return whether the fork closed."""
        subproof = self.fork()
        subproof.add_fact(negate(lemma))
        facts_read = set(subproof.facts_read)
        if not subproof.is_closed:
            refute(subproof)
        if subproof.is_closed:
            steps, inputs = prune_steps(subproof.steps, facts_read)
            self.facts_read = inputs
            self._record_step("suppose", (lemma,), lemma, set(self.names), steps, active)
        return subproof.is_closed

    def _record_step(
        self,
        rule: str,
        operands: tuple[Any, ...],
        conclusion: Formula,
        previous_names: set[Name],
        substeps: list[RecordedStep],
        active: bool,
    ) -> None:
        """Assume `conclusion`, charge the budget, and append the step with its dependencies.

        `previous_names` are the names from before the step, and `substeps` the refutation of a `suppose` step.
        """
        join_count = sum(fine.bit_count() > 1 for _, fine in self.order)
        self.budget.charge_work(10 + conclusion.size // 4 + len(self.labels) * (1 + join_count) + len(self.order))
        labels, order = dict(self.labels), self.order
        new_facts = self.add_fact(conclusion, active=active)
        has_merged = any(
            self.labels[point] != old_labels for point, old_labels in labels.items() if point in previous_names
        )
        mentioned_names = {
            name for term in iter_children(operands) for name in ([term] if is_name(term) else term.free)
        }
        inputs = self.facts_read | mentioned_names | conclusion.free.keys()
        # Below a join, what two worlds agree on may depend on any third one.
        is_entangled = len(labels) < len(self.labels) and join_count > 0
        is_essential = has_merged or is_entangled or order != self.order or self.is_closed
        self.steps.append(
            RecordedStep(rule, operands, inputs, {*new_facts, *(self.names - previous_names)}, is_essential, substeps)
        )
        self.facts_read = set()


def prune_steps(
    steps: list[RecordedStep], required_facts: Iterable[KernelTerm]
) -> tuple[list[RecordedStep], set[KernelTerm]]:
    """Return the `steps` that `required_facts` depend on, and all the facts and names that those steps read."""
    inputs, kept_steps = set(required_facts), []
    for step in reversed(steps):
        if step.is_essential or step.outputs & inputs:
            kept_steps.append(step)
            inputs |= step.inputs
    return kept_steps[::-1], inputs


def build_certificate(statement: KernelStatement, proofs: list[list[RecordedStep]]) -> dict[str, Any]:
    """Serialize `statement` and the steps of each of its goals (`proofs`) as a certificate in JSON data."""
    terms: list[Any] = []
    term_indices: dict[KernelTerm, int] = {}

    def serialize_value(value: Any) -> Any:
        if isinstance(value, tuple):
            return [serialize_value(part) for part in value]
        if not isinstance(value, KernelTerm):
            return value
        if value not in term_indices:
            args = (str(Fraction(value.args[0])), *value.args[1:]) if value.op == "product" else value.args
            terms.append([value.op, *serialize_value(args)])
            term_indices[value] = len(terms) - 1
        return term_indices[value]

    def serialize_steps(steps: list[RecordedStep]) -> list[Any]:
        return [
            [e.rule, *serialize_value(e.operands), *([serialize_steps(e.substeps)] if e.rule == "suppose" else [])]
            for e in steps
        ]

    statement_indices = serialize_value(tuple(line.implication for line in statement.lines))
    return {
        "format": FORMAT,
        "statement": statement_indices,
        "proofs": [serialize_steps(proof) for proof in proofs],
        "terms": terms,
    }
