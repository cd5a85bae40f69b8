"""Equality propagation: satisfying an assumption that defines a parameter, or one of its entries, by assigning it."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

from counterexamples.assignments import Assignment, AssignmentSpace, Entries, extract_entries
from exact.claims.reference import partitions
from exact.claims.reference.arithmetic import FrameMismatchError, UndefinedTermError
from exact.claims.terms import NUMBER, SET, SUM, Parameter, Term
from exact.claims.traversal import flatten_operands


class EqualityPropagator:
    """Applies the assumptions `v == term` and `v[event] == term`, where `v` is a parameter that may occur in `term`."""

    def __init__(self, space: AssignmentSpace) -> None:
        self.space = space
        parameters = {parameter.name: parameter for parameter in space.numeric_parameters}
        self.equations: list[tuple[Parameter, Term | None, Term]] = []
        for equation in (
            e for step in space.claim.steps if step.action == "assume" for e in _iter_equations(step.term)
        ):
            for left, right in (equation.args, equation.args[::-1]):
                name, event = left.args if left.op == "value" else (left, None)
                if name.op == "name" and name.value in parameters:
                    self.equations.append((parameters[name.value], event, right))
                    break

    def propagate(self, assignment: Assignment) -> Assignment:
        """Return `assignment` after each equation is assigned in order, up to the first that cannot be."""
        fixed_entries: dict[str, Entries] = {}
        with suppress(UndefinedTermError, FrameMismatchError):
            for parameter, event, term in self.equations:
                if not (instance := self.space.build_instance(assignment)):
                    break
                name, value = parameter.name, self.space.evaluator.evaluate_term(term, instance)
                if event is None:
                    entries = extract_entries(parameter, value)
                else:
                    fixed_entries.setdefault(name, {})[self.space.evaluator.evaluate_term(event, instance)] = value
                    entries = _override_entries(parameter, instance.values[name].values, fixed_entries[name])
                if not self._is_well_typed(parameter, entries):
                    break
                assignment = {**assignment, name: entries}
        return assignment

    def _is_well_typed(self, parameter: Parameter, entries: Entries) -> bool:
        """Whether `entries` has keys and signs that the type of `parameter` allows."""
        frame, kind = self.space.domains[parameter.name], parameter.kind
        if kind.sort == SET:
            has_valid_keys = all(partitions.saturate(event, frame) == event for event in entries)
        else:
            has_valid_keys = kind.sort == NUMBER or set(entries) <= set(frame)
        return has_valid_keys and (kind.is_signed or all(a >= 0 for a in entries.values()))


def _iter_equations(term: Term) -> Iterator[Term]:
    return (part for part in flatten_operands("and", term) if part.op == "equal")


def _override_entries(parameter: Parameter, entries: Entries, fixed_entries: Entries) -> Entries:
    """Return `entries` updated with `fixed_entries`.

    If `parameter` must have total 1, the other entries are rescaled.
    """
    other_entries = {key: a for key, a in entries.items() if key not in fixed_entries}
    if (
        parameter.kind.is_scale_invariant
        and parameter.kind.sort in (SUM, SET)
        and (total := sum(other_entries.values()))
    ):
        other_entries = {
            key: Fraction(a * (1 - sum(fixed_entries.values())), total) for key, a in other_entries.items()
        }
    return other_entries | fixed_entries
