"""Worked examples: the one instance that an `@example` denotes, and the truth of each of its assertions on it."""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

from exact.claims.reference import partitions
from exact.claims.reference.arithmetic import FrameMismatchError, UndefinedTermError
from exact.claims.reference.compiler import Environment
from exact.claims.reference.evaluator import Evaluator, is_valid_instance
from exact.claims.reference.instances import Instance
from exact.claims.terms import EVENT, Claim, Term
from exact.claims.traversal import find_free_names, flatten_operands, iter_subterms
from exact.errors import ClaimError

# Whether a world is in the result depends only on whether it is in the operands.
_POINTWISE_OPERATORS = {"name", "bag", "union_all", "union", "intersection", "complement", "empty", "everything"}


class AssertionOutcome(NamedTuple):
    """An assertion of an example, its truth value (None if it is undefined), and the values of the names it may use."""

    term: Term
    holds: bool | None
    environment: Environment


def build_example_instance(example: Claim) -> Instance:
    """Return the instance of `example`.

    Its worlds are all combinations of one element from each frame, except those that contradict an assumed equation,
    inclusion or disjointness of named events. Raises ClaimError if that leaves no valid instance.
    """
    combinations = list(product(*(range(frame.size or 1) for frame in example.frames)))
    instance, evaluator = _build_instance(example, combinations), Evaluator(example)
    for step in example.steps:
        for condition in flatten_operands("and", step.term) if step.action == "assume" and not step.is_implicit else ():
            if excluded := _find_excluded_worlds(condition, evaluator, instance):
                combinations = [world for index, world in enumerate(combinations) if not excluded >> index & 1]
                instance = _build_instance(example, combinations)
                if not is_valid_instance(example, instance):
                    cause = "rules out a named element, or makes Variables dependent; correct it, or use Frame"
                    raise ClaimError(f"in {example.name}, this assumption {cause}", step.term.location)
    return instance


def _build_instance(example: Claim, combinations: list[tuple[int, ...]]) -> Instance:
    """Return the instance of `example` with a world for each of `combinations`, which index each frame's elements."""
    elements = {frame.name: [0] * (frame.size or 1) for frame in example.frames}
    for world, combination in enumerate(combinations):
        for blocks, index in zip(elements.values(), combination, strict=True):
            blocks[index] |= 1 << world
    values: dict[str, Any] = {name: tuple(sorted(blocks)) for name, blocks in elements.items()}
    values |= {p.name: elements[p.label[0]][p.label[1]] for p in example.parameters if p.label}
    return Instance(len(combinations), values)


def _find_excluded_worlds(condition: Term, evaluator: Evaluator, instance: Instance) -> int:
    """Return the worlds of `instance` that contradict `condition` if it relates named events, and otherwise 0."""
    is_disjointness = condition.op == "not" and condition.args[0].op == "nonempty"
    operands = condition.args[0].args if is_disjointness else condition.args
    if (
        not (is_disjointness or condition.op in ("equal", "subset"))
        or operands[0].sort != EVENT
        or any(term.op not in _POINTWISE_OPERATORS for term in iter_subterms(*operands))
        or not find_free_names(condition) <= instance.values.keys()
    ):
        return 0
    first, second = [*(evaluator.evaluate_term(operand, instance) for operand in operands), 0][:2]
    return int(first ^ second if condition.op == "equal" else first & ~second)


def run_example(evaluator: Evaluator, instance: Instance) -> Iterator[AssertionOutcome]:
    """Yield the outcome of every assertion of the example of `evaluator` on `instance`, whatever the earlier ones were.

    Raises ClaimError if an assumption is false or undefined.
    """
    example, compiler, environment = evaluator.claim, evaluator.compiler, dict(instance.values)
    evaluator.operations.everything = partitions.make_full_event(instance.world_count)
    for step in example.steps:
        evaluator.operations.check_deadline()
        try:
            if step.action == "let":
                environment[step.name] = compiler.compile_assignment(step.term)(environment)
                continue
            holds = compiler.compile_term(step.term, asserted=step.action == "assert")(environment)
        except UndefinedTermError:
            holds = None
        except FrameMismatchError as mismatch:
            mismatch.instance = instance
            raise
        if step.action == "assert":
            yield AssertionOutcome(step.term, holds, environment)
        elif not holds:
            remedy = 'assert it instead, or relate the frames by their elements, as in assume(A["a"] == B["b", "c"])'
            raise ClaimError(f"in {example.name}, this assumption does not hold; {remedy}", step.term.location)
