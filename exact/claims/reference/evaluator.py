"""The reference evaluator: the outcome of a claim on one instance. Only `replay_instance` can refute a claim."""

from fractions import Fraction
from typing import Any, Literal, NamedTuple

from exact.budget import DeadlineExceeded
from exact.claims.reference import partitions, tables
from exact.claims.reference.arithmetic import EXACT_ARITHMETIC, Arithmetic, FrameMismatchError, UndefinedTermError
from exact.claims.reference.compiler import CompiledTerm, Environment, TermCompiler
from exact.claims.reference.instances import Instance
from exact.claims.reference.operations import Operations
from exact.claims.reference.tables import Table
from exact.claims.terms import EVENT, FRAME, GENERIC, NUMBER, SEMIRING, SEMIRING_PARAMETER, SET, Claim, Parameter, Term
from exact.claims.traversal import find_free_names
from exact.errors import SeparoidError
from exact.finite_semirings import FiniteSemiring

__all__ = [
    "DeadlineExceeded",
    "Evaluator",
    "FrameMismatchError",
    "Outcome",
    "UndefinedTermError",
    "is_valid_instance",
    "replay_instance",
]


class Outcome(NamedTuple):
    """The outcome of a claim on one instance. The claim's `where_defined` has no effect on it.

    | `status` | Meaning | `step` is the index of |
    |---|---|---|
    | `fails` | an assertion is reached and false | that assertion |
    | `undefined` | none is false, but one is reached and undefined | the first such assertion |
    | `unmet` | neither, and an assumption is false or undefined | that assumption |
    | `holds` | every assumption and every assertion is true | the end |
    """

    status: Literal["holds", "fails", "unmet", "undefined"]
    step: int
    one_sided: bool = False  # an asserted equation was undefined on one side only


class Evaluator:
    """A claim compiled once, to be run on many instances. It raises an error on a frame mismatch or past a limit."""

    operations_type, compiler_type = Operations, TermCompiler

    def __init__(self, claim: Claim, arithmetic: Arithmetic = EXACT_ARITHMETIC, deadline: float | None = None) -> None:
        self.claim = claim
        self.operations = self.operations_type(arithmetic, deadline)
        assigned_names = {step.name for step in claim.steps if step.action == "let"}
        self.compiler = self.compiler_type(self.operations, assigned_names)
        self._steps = [
            self.compiler.compile_assignment(step.term)
            if step.action == "let"
            else self.compiler.compile_term(step.term, asserted=step.action == "assert")
            for step in claim.steps
        ]
        self._terms: dict[int, tuple[Term, CompiledTerm, list[int]]] = {}

    def run_claim(self, instance: Instance) -> Outcome:
        """Execute the steps of the claim on `instance`, in order. The types of the values are not checked."""
        environment = self._make_environment(instance)
        first_undefined: Outcome | None = None
        for step_index, (step, code) in enumerate(zip(self.claim.steps, self._steps, strict=True)):
            self.operations.check_deadline()
            try:
                value = code(environment)
            except UndefinedTermError as undefined:
                if step.action == "assume":
                    return first_undefined or Outcome("unmet", step_index)
                first_undefined = first_undefined or Outcome("undefined", step_index, undefined.one_sided)
                continue
            except FrameMismatchError as mismatch:
                mismatch.instance = instance
                raise
            if step.action == "let":
                environment[step.name] = value
            elif not value:
                if step.action == "assert":
                    return Outcome("fails", step_index)
                return first_undefined or Outcome("unmet", step_index)
        return first_undefined or Outcome("holds", len(self._steps))

    def evaluate_term(self, term: Term, instance: Instance) -> Any:
        """Return the value of `term`, which may use the claim's assignments.

        `instance` needs only the names that it uses.
        """
        if id(term) not in self._terms:
            self._terms[id(term)] = term, self.compiler.compile_term(term), self._find_required_assignments(term)
        _, code, step_indices = self._terms[id(term)]
        environment = self._make_environment(instance)
        for step_index in step_indices:
            environment[self.claim.steps[step_index].name] = self._steps[step_index](environment)
        return code(environment)

    def _make_environment(self, instance: Instance) -> Environment:
        self.operations.everything = partitions.make_full_event(instance.world_count)
        self.operations.semiring = instance.values.get(SEMIRING_PARAMETER)
        return dict(instance.values)

    def _find_required_assignments(self, term: Term) -> list[int]:
        """Return the indices of the assignments that `term` depends on, in order."""
        required_names, step_indices = find_free_names(term), []
        for step_index, step in reversed(list(enumerate(self.claim.steps))):
            if step.action == "let" and step.name in required_names:
                required_names |= find_free_names(step.term)
                step_indices.append(step_index)
        return step_indices[::-1]


def replay_instance(claim: Claim, instance: Instance, deadline: float | None = None) -> Outcome:
    """Check that `instance` is an instance of `claim`, and run the claim on it in exact arithmetic until `deadline`."""
    evaluator = Evaluator(claim, EXACT_ARITHMETIC, deadline)
    if type_error := _find_type_error(evaluator, instance):
        raise SeparoidError(f"this is not an instance of {claim.name}: {type_error}")
    return evaluator.run_claim(instance)


def is_valid_instance(claim: Claim, instance: Instance) -> bool:
    """Whether `instance` gives each parameter of `claim` a value of its type."""
    return not _find_type_error(Evaluator(claim), instance)


def _find_type_error(evaluator: Evaluator, instance: Instance) -> str:
    """Describe why `instance` is not an instance of the claim of `evaluator`, or return "" if it is one."""
    parameters = evaluator.claim.parameters
    if instance.world_count < 1 or set(instance.values) != {parameter.name for parameter in parameters}:
        return "it needs at least one world, and one value for each parameter"
    for parameter in parameters:
        if parameter.kind.sort == SEMIRING:
            if violation := _find_semiring_violation(instance.values[parameter.name], parameter):
                return f"its semiring is no {parameter.type}: {violation}"
            continue
        frame = evaluator.evaluate_term(parameter.frame, instance) if parameter.frame else ()
        if not _has_parameter_type(instance.values[parameter.name], parameter, frame, instance.world_count):
            return f"{parameter.name} is not of the type {parameter.type}"
        if parameter.kind.sort == GENERIC:
            elements = range(instance.values[SEMIRING_PARAMETER].order)
            if not all(type(a) is int and a in elements for a in instance.values[parameter.name].values.values()):
                return (
                    f"{parameter.name} has a value that is not among the elements 0 to {elements[-1]} of the semiring"
                )
    variables = [instance.values[parameter.name] for parameter in parameters if parameter.type == "Variable"]
    if not partitions.independent(variables, (partitions.make_full_event(instance.world_count),)):
        return "its variables are not independent"
    return ""


def _find_semiring_violation(value: Any, parameter: Parameter) -> str | None:
    """Return a law that the type of `parameter` requires and `value` breaks, or None."""
    if not isinstance(value, FiniteSemiring):
        return "it needs a table for plus and one for times"
    violation = value.find_violation()
    if not violation and parameter.type == "idempotent semiring" and not value.is_idempotent:
        return "a + a = a fails for a = 1"
    return violation


def _has_parameter_type(value: Any, parameter: Parameter, frame: partitions.Partition, world_count: int) -> bool:
    """Whether `value` has the type of `parameter`, which is on `frame`, in an instance of `world_count` worlds."""
    kind = parameter.kind
    if kind.sort == FRAME:
        is_sorted = isinstance(value, tuple) and list(value) == sorted(value) and all(block > 0 for block in value)
        # A sum has as many bits set as its terms only if nothing was carried, that is, if they are disjoint.
        return (
            is_sorted
            and sum(value) == partitions.make_full_event(world_count)
            and sum(map(int.bit_count, value)) == world_count
        )
    if kind.sort == EVENT:
        return value in frame if parameter.type == "Element" else partitions.saturate(value, frame) == value
    if kind.sort == NUMBER:
        return isinstance(value, int | Fraction) and (kind.is_signed or 0 <= value <= 1)
    if not isinstance(value, Table) or (value.sort, value.frame) != (kind.sort, frame):
        return False
    if kind.sort == SET:
        has_valid_keys = all(partitions.saturate(event, frame) == event for event in value.values)
    else:
        has_valid_keys = set(value.values) == set(frame)
    return (
        has_valid_keys
        and all(isinstance(a, int | Fraction) and (kind.is_signed or a >= 0) for a in value.values.values())
        and (not kind.is_normal or (tables.total(value, EXACT_ARITHMETIC) == 1 and not value.values.get(0)))
        and (not kind.has_unit_sum or sum(value.values.values()) == 1)
    )
