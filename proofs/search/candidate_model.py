"""The candidate model of a branch: its worlds, with only the agreements and memberships that are known."""

from collections.abc import Iterator
from functools import lru_cache

from exact.budget import Budget
from proofs.kernel.formulas import get_atomic_formula, negate
from proofs.kernel.rules import logic
from proofs.kernel.terms import Formula, Frame, Name, World, substitute_name
from proofs.search.recorder import ProofRecorder

Bindings = dict[Name, Name]
_FALSE_UNLESS_KNOWN = ("agree", "member", "nonzero", "unknown")


def get_definition(literal: Formula) -> Formula | None:
    """Return the definition of `literal` if it says that a sum or maximum is 0 or non-zero, and otherwise None."""
    atomic = get_atomic_formula(literal)
    definition = logic.expand_definition(atomic) if atomic.op == "nonzero" else None
    return definition and (definition if atomic is literal else negate(definition))


class CandidateModel:
    """Evaluates formulas under the closed-world assumption. It is valid until the branch gains a fact."""

    def __init__(self, recorder: ProofRecorder) -> None:
        self.recorder = recorder
        self.worlds = list(recorder.labels)
        self._agreements: dict[tuple[World, World], Frame] = {}
        self._representatives: dict[tuple[object, ...], list[Name]] = {}
        self._truth_cache: dict[tuple[object, ...], bool] = {}

    @property
    def budget(self) -> Budget:
        return self.recorder.budget

    def get_agreement(self, u: World, v: World) -> Frame:
        """Return the finest frame on which `u` and `v` are known to agree, cached."""
        if (u, v) not in self._agreements:
            self._agreements[u, v] = self._agreements[v, u] = self.recorder.get_agreement(u, v)
        return self._agreements[u, v]

    def get_representatives(self, frame: Frame) -> list[World]:
        """Return one world from each element of `frame`."""
        if (frame,) not in self._representatives:
            generator_indices = [g for g in range(self.recorder.generator_count) if frame >> g & 1]
            representatives: dict[object, World] = {}
            for point in self.worlds:
                representatives.setdefault(
                    point if frame < 0 else tuple(self.recorder.labels[point][g] for g in generator_indices), point
                )
            self._representatives[frame,] = list(representatives.values())
        return self._representatives[frame,]

    def get_quantifier_range(self, quantified: Formula) -> list[Name]:
        """Return the constants that the variable of `quantified` ranges over in this model."""
        name, body = quantified.args
        if name.op == "world":
            return self.get_representatives(body.free[name])
        same_frame_subsets = (
            other for other in self.recorder.names if other.op == "subset" and other.args[1] == name.args[1]
        )
        return sorted(same_frame_subsets, key=lambda other: other.args[0])

    def iter_witnesses(self, quantified: Formula, require_entailment: bool) -> Iterator[Name]:
        """Yield the values at which the body of `quantified` is true, or entailed if `require_entailment`."""
        name, body = quantified.args
        return (
            value
            for value in self.get_quantifier_range(quantified)
            if self._evaluate_cached(body, {name: value}, require_entailment)
        )

    def find_violations(self, quantified: Formula) -> list[Name]:
        """Return the values at which the body of `quantified` is false in this model."""
        name, body = quantified.args
        return [
            value
            for value in self.get_quantifier_range(quantified)
            if not self._evaluate_cached(body, {name: value}, False)
        ]

    def is_true(self, formula: Formula) -> bool:
        """Whether `formula` is true in this model, where unknown atomic formulas are false."""
        return self._evaluate_cached(formula, {}, False)

    def is_entailed(self, formula: Formula) -> bool:
        """Whether `formula` follows from the facts, without the closed-world assumption."""
        return self._evaluate_cached(formula, {}, True)

    def _evaluate_cached(self, formula: Formula, bindings: Bindings, require_entailment: bool) -> bool:
        """Evaluate `formula` under `bindings`, with memoization."""
        op, args = formula.op, formula.args
        if op == "agree":
            return not args[0] & ~self.get_agreement(bindings.get(args[1], args[1]), bindings.get(args[2], args[2]))
        if op == "not" and args[0].op == "agree" and not require_entailment:
            return not self._evaluate_cached(args[0], bindings, require_entailment)
        key = (formula, require_entailment, *map(bindings.get, formula.free))
        if key not in self._truth_cache:
            self.budget.charge_work()
            self._truth_cache[key] = self._evaluate_formula(formula, bindings, require_entailment)
        return self._truth_cache[key]

    def _evaluate_formula(self, formula: Formula, bindings: Bindings, require_entailment: bool) -> bool:
        """Evaluate `formula` under `bindings`.

        With `require_entailment`, an unknown formula and its negation are false.
        """
        op = formula.op
        if op in ("and", "or"):
            return (all if op == "and" else any)(
                self._evaluate_cached(part, bindings, require_entailment) for part in _sort_by_cost(formula)
            )
        if op in ("all", "some"):
            if formula in self.recorder.facts:
                return True
            name, body = formula.args
            truth_values = (
                self._evaluate_cached(body, bindings | {name: value}, require_entailment)
                for value in self.get_quantifier_range(formula)
            )
            return any(truth_values) if op == "some" else not require_entailment and all(truth_values)
        self.budget.charge_work(formula.size // 8)
        for name in formula.free:
            formula = substitute_name(formula, name, bindings.get(name, name))
        if formula.op != op:
            return self._evaluate_cached(formula, {}, require_entailment)
        if self.recorder.is_evident(formula):
            return True
        if op == "not" and not require_entailment:
            return formula.args[0].op in _FALSE_UNLESS_KNOWN and not self._evaluate_cached(formula.args[0], {}, False)
        definition = get_definition(formula)
        return definition is not None and self._evaluate_cached(definition, {}, require_entailment)


@lru_cache(maxsize=1 << 12)
def _sort_by_cost(junction: Formula) -> list[Formula]:
    """Return the operands of `junction`, the cheapest to evaluate first."""
    return sorted(junction.args[0], key=lambda part: (get_atomic_formula(part).op != "agree", part.size))
