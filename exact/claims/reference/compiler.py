"""Compilation of a term to a Python closure: names, calls, loops, and the operators that may skip an operand."""

from collections.abc import Callable, Container, Iterable
from fractions import Fraction
from functools import partial
from typing import Any

from exact.claims.operators import may_mismatch_frame
from exact.claims.reference.arithmetic import FrameMismatchError, UndefinedTermError
from exact.claims.reference.limits import check_item_count
from exact.claims.reference.operations import Operations, check_value_size, count_items, is_nested
from exact.claims.terms import EVENT, FRAME, Function, Term

Environment = dict[str, Any]
CompiledTerm = Callable[[Environment], Any]


class TermCompiler:
    """Compiles terms to closures. No name is bound twice in a claim or a function, so each needs one environment.

    A name in `assigned_names` may be bound to None, which stands for an undefined assignment.
    """

    def __init__(self, operations: Operations, assigned_names: Container[str] = ()) -> None:
        self.operations = operations
        self._assigned_names = assigned_names
        self._functions: dict[tuple[Function, bool], CompiledTerm] = {}

    def compile_term(self, term: Term, *, asserted: bool = False) -> CompiledTerm:
        """Compile `term`. With `asserted` it is in an asserted position, where an equation of two undefined sides is
        true.

        These are an assertion and, from there, both operands of `and`, the second operand of `or`, the branches of
        `if`, the body of a `let` or of a called definition, and the items of `all`.
        """
        args, name = term.args, term.value
        match term.op:
            case "name" if name in self._assigned_names:
                return partial(_read_assignment, name)
            case "name":
                return lambda environment: environment[name]
            case "constant":
                constant = int(name) if isinstance(name, Fraction) and name.denominator == 1 else name
                return lambda _: constant
            case "let":
                return self._compile_let(
                    name, self.compile_bound_term(args[0]), self.compile_term(args[1], asserted=asserted)
                )
            case "call":
                return self._compile_call(term.value, [self.compile_bound_term(arg) for arg in args], asserted)
            case "if":
                return self._compile_if(args[0], *(self.compile_term(arg, asserted=asserted) for arg in args[1:]))
            case "and":
                first, second = (self.compile_term(arg, asserted=asserted) for arg in args)
                return lambda environment: first(environment) and second(environment)
            case "or":
                first, second = self.compile_term(args[0]), self.compile_term(args[1], asserted=asserted)
                return lambda environment: first(environment) or second(environment)
            case "for":
                return self._compile_for(term)
            case "all":
                contains_false = self._compile_membership(args[0], False, asserted)
                return lambda environment: not contains_false(environment)
            case "any":
                return self._compile_membership(args[0], True, False)
            case "defined":
                return partial(_is_defined, self.compile_term(args[0]))
            case "equal" if asserted:
                return partial(
                    _evaluate_asserted_equation,
                    self.operations.get_implementation(term),
                    self.compile_term(args[0]),
                    self.compile_term(args[1]),
                )
            case _ if may_mismatch_frame(term):
                return partial(_evaluate_with_blame, term, self._compile_strict(term))
        return self._compile_strict(term)

    def compile_bound_term(self, term: Term) -> CompiledTerm:
        """Compile `term`, whose value is bound to a name and so is checked against the size limits."""
        code = self.compile_term(term)
        if term.op in ("name", "constant") or term.sort in (FRAME, EVENT):
            return code
        return lambda environment: check_value_size(code(environment))

    def compile_assignment(self, term: Term) -> CompiledTerm:
        """Compile the right side `term` of a claim's assignment. The closure returns None if `term` is undefined."""
        return partial(_evaluate_or_none, self.compile_bound_term(term))

    def _compile_strict(self, term: Term) -> CompiledTerm:
        """Compile `term`, whose operator needs the values of all its operands."""
        implementation, operands = (
            self.operations.get_implementation(term),
            [self.compile_term(arg) for arg in term.args],
        )
        match operands:
            case [only]:
                return lambda environment: implementation(only(environment))
            case [first, second]:
                return lambda environment: implementation(first(environment), second(environment))
        return lambda environment: implementation(*[operand(environment) for operand in operands])

    @staticmethod
    def _compile_let(name: str, bound: CompiledTerm, body: CompiledTerm) -> CompiledTerm:
        def evaluate_let(environment: Environment) -> Any:
            environment[name] = bound(environment)
            return body(environment)

        return evaluate_let

    def _compile_if(self, condition: Term, then: CompiledTerm, otherwise: CompiledTerm) -> CompiledTerm:
        test = self.compile_term(condition)
        return lambda environment: then(environment) if test(environment) else otherwise(environment)

    def _compile_call(self, function: Function, arguments: list[CompiledTerm], asserted: bool) -> CompiledTerm:
        """Compile a call of `function` on `arguments`. Its body is compiled once for each value of `asserted`."""
        if (function, asserted) not in self._functions:
            self._functions[function, asserted] = self.compile_term(function.body, asserted=asserted)
        body, check_deadline = self._functions[function, asserted], self.operations.check_deadline
        pairs = list(zip(function.parameters, arguments, strict=True))

        def evaluate_call(environment: Environment) -> Any:
            check_deadline()
            return body({parameter: argument(environment) for parameter, argument in pairs})

        return evaluate_call

    def _compile_iteration(self, loop: Term) -> Callable[[Environment], Iterable[None]]:
        """Return a generator function that binds the variable of `loop` to each item in turn."""
        name, source, check_deadline = loop.value, self.compile_term(loop.args[0]), self.operations.check_deadline
        may_grow = loop.args[0].sort.parts[0] not in (FRAME, EVENT)

        def iterate(environment: Environment) -> Iterable[None]:
            for item in source(environment):
                check_deadline()
                environment[name] = check_value_size(item) if may_grow else item
                yield

        return iterate

    def _compile_for(self, loop: Term) -> CompiledTerm:
        """Compile `loop` to a closure that concatenates the bags of its body, within the limit on items."""
        iterate, body = self._compile_iteration(loop), self.compile_term(loop.args[1])
        measure = partial(count_items, sort=loop.sort) if is_nested(loop.sort) else len

        def evaluate_for(environment: Environment) -> list[Any]:
            items: list[Any] = []
            count = 0
            for _ in iterate(environment):
                items += (new_items := body(environment))
                count = check_item_count(count + measure(new_items))
            return items

        return evaluate_for

    def _compile_membership(self, bag: Term, target: bool, asserted: bool) -> CompiledTerm:
        """Compile the test whether `bag` contains the truth value `target`. If it does, undefined items are ignored."""
        if bag.op == "for":
            iterate, body = self._compile_iteration(bag), self._compile_membership(bag.args[1], target, asserted)
            return lambda environment: _evaluate_any((body for _ in iterate(environment)), environment, True)
        if bag.op == "let":
            return self._compile_let(
                bag.value, self.compile_bound_term(bag.args[0]), self._compile_membership(bag.args[1], target, asserted)
            )
        if bag.op == "if":
            return self._compile_if(
                bag.args[0], *(self._compile_membership(arg, target, asserted) for arg in bag.args[1:])
            )
        if bag.op == "concat":
            halves = [self._compile_membership(arg, target, asserted) for arg in bag.args]
            return lambda environment: _evaluate_any(halves, environment, True)
        if bag.op == "bag":
            items = [self.compile_term(arg, asserted=asserted) for arg in bag.args]
            return lambda environment: _evaluate_any(items, environment, target)
        compiled_bag = self.compile_term(bag)
        return lambda environment: target in compiled_bag(environment)


def _evaluate_any(closures: Iterable[CompiledTerm], environment: Environment, target: bool) -> bool:
    """Whether one of `closures` evaluates to `target`. If none does, an error that one of them raised is re-raised."""
    deferred_error: Exception | None = None
    for closure in closures:
        try:
            if closure(environment) == target:
                return True
        except UndefinedTermError as undefined:
            deferred_error = deferred_error or undefined
        except FrameMismatchError as mismatch:
            deferred_error = mismatch
    if deferred_error:
        raise deferred_error
    return False


def _read_assignment(name: str, environment: Environment) -> Any:
    if (value := environment[name]) is None:
        raise UndefinedTermError
    return value


def _evaluate_or_none(code: CompiledTerm, environment: Environment) -> Any:
    try:
        return code(environment)
    except UndefinedTermError:
        return None


def _is_defined(code: CompiledTerm, environment: Environment) -> bool:
    return _evaluate_or_none(code, environment) is not None


def _evaluate_asserted_equation(
    is_equal: Callable[[Any, Any], bool], left: CompiledTerm, right: CompiledTerm, environment: Environment
) -> bool:
    """Evaluate `left == right` with `is_equal`: true if both sides are undefined, and undefined if only one is."""
    first, second = _evaluate_or_none(left, environment), _evaluate_or_none(right, environment)
    if first is not None and second is not None:
        return is_equal(first, second)
    if first is None and second is None:
        return True
    undefined = UndefinedTermError()
    undefined.one_sided = True
    raise undefined


def _evaluate_with_blame(term: Term, code: CompiledTerm, environment: Environment) -> Any:
    """Evaluate `code`, and record `term` on a FrameMismatchError that has no term yet."""
    try:
        return code(environment)
    except FrameMismatchError as mismatch:
        mismatch.term = mismatch.term or term
        raise
