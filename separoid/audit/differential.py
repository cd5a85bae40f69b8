"""A differential test of the library against the reference evaluator, for each operation that a claim evaluates."""

import operator
from collections.abc import Callable
from contextlib import suppress
from math import prod
from typing import Any

import exact
from exact.claims.frontend.printed import is_printed_call
from exact.claims.operators import OPERATORS
from exact.claims.reference import partitions
from exact.claims.reference.arithmetic import EXACT_ARITHMETIC, FrameMismatchError, UndefinedTermError
from exact.claims.reference.compiler import CompiledTerm, Environment, TermCompiler
from exact.claims.reference.instances import Instance
from exact.claims.reference.operations import Operations
from exact.claims.terms import (
    EVENT,
    FRAME,
    GENERIC,
    MAX,
    SEMIRING,
    SEMIRING_PARAMETER,
    SET,
    SUM,
    VALUATIONS,
    Claim,
    Term,
)
from exact.conversion import LIBRARY_CLASSES
from exact.errors import UndefinedError
from separoid.audit.universes import Universe

MAX_COMPARISONS_PER_TERM = 3  # on one instance; a loop may evaluate a term thousands of times

# fmt: off
_OPERATORS: dict[str, Callable[..., Any]] = {
    "join": operator.or_, "meet": operator.and_, "coarser": operator.le,
    "union": operator.or_, "intersection": operator.and_, "subset": operator.le, "complement": operator.invert,
    "bottom": lambda: exact.bottom, "empty": lambda: exact.empty, "everything": lambda: exact.everything,
    "nonempty": bool, "value": operator.getitem,
    "combine": operator.mul, "multiple": operator.mul, "plus": operator.add, "decombine": operator.truediv,
    "repeat": lambda v, exponent: v ** int(exponent),
    "combine_all": lambda vs: prod(vs[1:], start=vs[0]), "plus_all": sum,
    "independent": lambda frames, given: exact.independent(*frames, given=given),
    "conditional": lambda p, frame, given: exact.conditional(p, frame, given=given),
}
# The exported function of each operator whose row in the table has no `usage` that names it.
_LIBRARY_NAMES = {
    "saturate": "transport", "transport": "transport", "factorizes": "factorizes", "selections": "selections",
}
_COMPARED_DEFINITIONS = {
    "commute", "scale", "dempster", "remove", "compose", "pignistic", "old_compose", "alternative_combine",
    "alternative_remove", "proper", "meet_in", "distributive", "commutative",
}
# fmt: on
_CONSTRUCTORS = {SUM: "potential", MAX: "max_potential", SET: "set_potential"}


class DifferentialTestError(Exception):
    """The library and the reference evaluator give different results."""


def run_differential_test(claim: Claim, instance: Instance, universe: Universe) -> int:
    """Evaluate every step of `claim` on `instance`, whether or not the assumptions are met, in both implementations.

    Return the number of operations compared. `universe` converts the values.
    """
    compiler, names = _DifferentialCompiler(universe), dict(instance.values)
    if claim.semiring_type:
        compiler.operations.semiring = names[SEMIRING_PARAMETER]
        universe.convert_to_library(names[SEMIRING_PARAMETER], SEMIRING)
    with suppress(UndefinedTermError, FrameMismatchError):
        for step in claim.steps:
            names[step.name] = compiler.compile_term(step.term)(names)
    return compiler.comparison_count


def find_library_function(term: Term) -> Callable[..., Any] | None:
    """Return the library's implementation of the operator of `term`, or None if there is none."""
    name: str = term.op
    if term.sort == GENERIC and name not in ("combine", "combine_all", "repeat", "transport"):
        return None
    if is_printed_call(term):
        return (lambda x, _: exact.printed(x, term.args[1].text.strip("\"'"))) if term.args[1].op == "tuple" else None
    if term.op == "call":
        if not term.value.is_builtin or any(arg.sort.tag for arg in term.args):
            return None
        name = term.value.name
    if name == "equal":
        return operator.eq if term.args[0].sort in (FRAME, EVENT, *VALUATIONS) else None
    if name in ("unit", "null"):
        return lambda frame: getattr(exact, name)(LIBRARY_CLASSES[term.sort][frame])
    if name == "table":
        return getattr(exact, _CONSTRUCTORS[term.sort])  # type: ignore[no-any-return]
    usage = OPERATORS[term.op].usage or ""
    exported_name = name if name in _COMPARED_DEFINITIONS else _LIBRARY_NAMES.get(name, usage.partition("(")[0])
    if exported_name in exact.__all__:
        return getattr(exact, exported_name)  # type: ignore[no-any-return]
    return _OPERATORS.get(name)


class _DifferentialCompiler(TermCompiler):
    """A compiler whose code also runs each operation in the library, and compares the results."""

    def __init__(self, universe: Universe) -> None:
        super().__init__(Operations(EXACT_ARITHMETIC, None))
        self.operations.everything = partitions.make_full_event(universe.world_count)
        self.reference_compiler = TermCompiler(self.operations)
        self.universe = universe
        self.comparison_count = 0

    def compile_term(self, term: Term, *, asserted: bool = False) -> CompiledTerm:
        code, operation = super().compile_term(term), find_library_function(term)
        if operation is None:
            return code
        operands = [self.reference_compiler.compile_term(arg) for arg in term.args]
        remaining_comparisons = iter(range(MAX_COMPARISONS_PER_TERM))

        def run_and_compare(names: Environment) -> Any:
            if next(remaining_comparisons, None) is None:
                return code(names)
            values = [operand(names) for operand in operands]
            try:
                expected = code(names)
            except UndefinedTermError:
                self._compare_results(term, operation, values, None)
                raise
            self._compare_results(term, operation, values, expected)
            return expected

        return run_and_compare

    def _compare_results(self, term: Term, operation: Callable[..., Any], values: list[Any], expected: Any) -> None:
        """Raise `DifferentialTestError` unless `operation` on `values` gives `expected`, which is None if undefined."""
        if term.op in ("independent", "combine_all", "plus_all") and len(values[0]) < 2:
            return
        self.comparison_count += 1
        description = f"{term.text or term.op} on {self.universe.name}"
        try:
            operands = [self.universe.convert_to_library(a, arg.sort) for a, arg in zip(values, term.args, strict=True)]
            actual = self.universe.convert_to_reference(operation(*operands), term.sort)
        except UndefinedError:
            actual = None
        except Exception as error:
            raise DifferentialTestError(f"the library raises {error!r} for {description}") from error
        if actual is None or expected is None:
            is_equal = actual is expected
        else:
            is_equal = self.operations.get_equality(term.sort)(actual, expected)
        if not is_equal:
            raise DifferentialTestError(f"the library and the reference evaluator differ on {description}")
