"""Definitions: a `def` is type-checked once for each list of argument sorts that it is called with."""

import ast
from dataclasses import dataclass
from functools import reduce
from inspect import Parameter, Signature
from typing import Any

from exact.claims.frontend import sorts, syntax
from exact.claims.frontend.scopes import CheckerContext, is_one_collection
from exact.claims.frontend.syntax import ParsedSource
from exact.claims.frontend.type_checker import Binding, Scope, TypeChecker, wrap_in_lets
from exact.claims.terms import VALUATIONS, Function, Term
from exact.errors import ClaimError, LimitError
from exact.messages import suggest_name

MAX_SPECIALIZATIONS = 200  # of one definition, at different sorts


def check_statement(source: ParsedSource, line: ast.stmt, *, in_claim: bool) -> None:
    """Raise ClaimError for a `line` that has no effect, or is not allowed in a claim (`in_claim`) or a definition."""
    is_assumption = isinstance(line, ast.Expr) and syntax.get_callee_name(line.value) == "assume"
    if isinstance(line, ast.Expr) and not is_assumption:
        name = syntax.get_callee_name(line.value) or ""
        remedy = "put `assert` before it, or assume(...) around it" if in_claim else "put `return` before it"
        raise source.make_error(line, f"this line has no effect; {remedy}{suggest_name(name, ['assume'])}")
    if (is_assumption or isinstance(line, ast.Assert)) and not in_claim:
        raise source.make_error(
            line, "a definition cannot assume or assert; put @claim above the def to have it checked"
        )
    if isinstance(line, ast.Return) and in_claim:
        raise source.make_error(
            line, "a claim returns nothing; write `assert`, or take away @claim to make a definition"
        )
    if isinstance(line, ast.FunctionDef):
        raise source.make_error(line, "a def cannot stand inside another; move it to the top level")
    if isinstance(line, ast.Assign) and len(line.targets) > 1:
        raise source.make_error(line, "this assigns twice; write one assignment a line, and == to compare")


@dataclass(eq=False)
class Definition:
    """A function that a user's file or the prelude defines. `scope` is that of its own file."""

    node: ast.FunctionDef
    source: ParsedSource
    scope: Scope
    is_builtin: bool

    def __post_init__(self) -> None:
        node, source = self.node, self.source
        for decorator in node.decorator_list:
            if ast.unparse(decorator) != "in_turn":
                name = syntax.get_callee_name(decorator) or ast.unparse(decorator)
                hint = suggest_name(name, ["claim", "example"])
                raise source.make_error(decorator, f"the decorators are @claim, @example and @in_turn{hint}")
        self.lines = syntax.list_body_statements(node)
        for line in self.lines:
            check_statement(source, line, in_claim=False)
        returns = [line for line in self.lines if isinstance(line, ast.Return)]
        if not returns or not returns[0].value:
            raise source.make_error(node, f"the definition {node.name} returns nothing; end it with `return ...`")
        if returns[0] is not self.lines[-1]:
            raise source.make_error(self.lines[-1], "this line comes after `return`; move it up, or delete it")
        self.result = returns[0].value
        self.signature = self._build_signature()
        if node.decorator_list and (len(self.signature.parameters) != 2 or len(node.args.args) != 2):
            raise source.make_error(node, "@in_turn needs a definition with two parameters")

    def _build_signature(self) -> Signature:
        """Return the Python signature of the definition, whose default values are syntax nodes."""
        args = self.node.args
        if args.kwarg or args.posonlyargs:
            raise self.source.make_error(self.node, "** and / are outside the claim language; name each parameter")
        defaults = [*[None] * (len(args.args) - len(args.defaults)), *args.defaults]
        groups: list[tuple[Any, list[ast.arg], list[ast.expr | None]]] = [
            (Parameter.POSITIONAL_OR_KEYWORD, args.args, defaults),
            (Parameter.VAR_POSITIONAL, [args.vararg] if args.vararg else [], [None]),
            (Parameter.KEYWORD_ONLY, args.kwonlyargs, args.kw_defaults),
        ]
        try:
            return Signature([
                Parameter(arg.arg, kind, default=default or Parameter.empty)
                for kind, names, values in groups
                for arg, default in zip(names, values, strict=False)
            ])  # fmt: skip
        except ValueError as error:
            raise self.source.make_error(self.node, f"{error}; rename it") from None

    def __call__(self, context: CheckerContext, /, *args: Term, **keywords: Term) -> Term:
        """Return the term of a call with `args` and `keywords`, type-checking the body once for their sorts."""
        # A rule of the prelude for any number of sources may have a form for two, which is easier to prove things of.
        binary_form = self.scope.get(f"_{self.node.name}_of_two") if self.is_builtin else None
        if isinstance(binary_form, Definition) and len(args) == 2 and not keywords:
            return binary_form(context, *args)
        if self.node.decorator_list and len(args) > 2 and not keywords:
            return reduce(lambda a, b: self(context, a, b), args)
        if self.node.decorator_list and is_one_collection(args) and not keywords and not self.node.args.defaults:
            return self._apply_to_collection(context, context.convert_to_bag(args[0]))
        try:
            bound_arguments = self.signature.bind(*args, **keywords).arguments
        except TypeError as error:
            raise ClaimError(f"{error}; write {self.node.name}({ast.unparse(self.node.args)})") from None
        arguments = []
        for name, parameter in self.signature.parameters.items():
            if parameter.kind == Parameter.VAR_POSITIONAL:
                arguments.append(context.collect_arguments(bound_arguments.get(name, ())))
            else:
                arguments.append(
                    bound_arguments.get(name)
                    or TypeChecker(self.source, context).check_expression(parameter.default, self.scope)
                )
        function = self._get_specialization(context, arguments)
        return sorts.make_term("call", function.body.sort, *arguments, value=function)

    def _apply_to_collection(self, context: CheckerContext, items: Term) -> Term:
        """Return the term that applies this `@in_turn` definition to the bag `items`.

        A literal list is taken as written, and a family in the order of its indices. Any other bag has no order, so it
        needs the prelude's form `_NAME_of_any` for a rule that is commutative and associative.
        """
        name, sort = self.node.name, items.sort.parts[0]
        if items.op == "bag" and len(items.args) > 1:
            return self(context, *items.args)
        unordered_form = self.scope.get(f"_{name}_of_any") if self.is_builtin and not sort.tag else None
        if isinstance(unordered_form, Definition):
            try:
                return unordered_form(context, items)
            except ClaimError as error:
                raise ClaimError(error.cause.replace(unordered_form.node.name, name)) from None
        if items.op == "bag" and items.args:
            return items.args[0]
        if items.op != "for" or items.args[0].op != "indices" or sort not in VALUATIONS:
            raise ClaimError(f"{name} takes its sources in order; give them one by one, or as a family of valuations")
        function = self._get_specialization(context, [sorts.make_term("name", sort, value="source")] * 2)
        result_sort = sorts.unify_sorts(f"the sources and the result of {name}", sort, function.body.sort)
        return sorts.make_term("in_turn", result_sort, items, value=function)

    def _get_specialization(self, context: CheckerContext, arguments: list[Term]) -> Function:
        """Return the function for the sorts of `arguments`, which is cached in `context`."""
        specializations = context.specializations.setdefault(self, {})
        key = tuple(sorts.make_sort_key(argument.sort) for argument in arguments)
        if key not in specializations:
            if len(specializations) >= MAX_SPECIALIZATIONS:
                raise LimitError(
                    f"{self.node.name} is called at more than the limit of {MAX_SPECIALIZATIONS} lists of sorts"
                )
            try:
                specializations[key] = self._check_body(context.create_child(), arguments)
            except ClaimError as error:
                if not self.is_builtin:
                    raise
                actual = " and ".join(sorts.describe_sort(argument.sort) for argument in arguments)
                raise ClaimError(f"{self.node.name} does not apply to {actual}: {error.cause}") from None
        return specializations[key]

    def _check_body(self, context: CheckerContext, arguments: list[Term]) -> Function:
        """Type-check the body with its parameters at the sorts of `arguments`."""
        checker = TypeChecker(self.source, context)
        scope: dict[str, Binding] = dict(self.scope)
        for name, argument in zip(self.signature.parameters, arguments, strict=True):
            scope[name] = context.create_variable(name, argument.sort)
        bindings = []
        for line in self.lines:
            if isinstance(line, ast.Assign):
                bindings += checker.bind_target(line.targets[0], checker.check_expression(line.value, scope), scope)
        body = wrap_in_lets(bindings, checker.check_expression(self.result, scope))
        return Function(self.node.name, tuple(self.signature.parameters), body, self.is_builtin)
