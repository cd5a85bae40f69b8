"""The type checker: from an `ast` expression to a typed term."""

import ast
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Literal

from exact.claims.frontend import overloads, sorts, syntax
from exact.claims.frontend.builtins import PRIMITIVES, build_unit_or_null
from exact.claims.frontend.overloads import OPERATOR_SYMBOLS
from exact.claims.frontend.printed import make_printed_literal
from exact.claims.frontend.scopes import AlgebraType, CheckerContext, TermBuilder, unpack_tuple
from exact.claims.frontend.sorts import describe_sort, make_term, unify_sorts
from exact.claims.frontend.syntax import ParsedSource
from exact.claims.terms import EVENT, FRAME, NOTHING, Sort, Term, make_bag_sort
from exact.claims.traversal import iter_subterms
from exact.errors import ClaimError, LimitError, SeparoidError
from exact.messages import suggest_name

type Binding = Term | TermBuilder | AlgebraType
type Scope = Mapping[str, Binding]

_TYPED_OPERATORS: tuple[Literal["unit", "null"], ...] = ("unit", "null")  # they may take a type, as in unit(Mass[A])
MAX_SORT_NODES = 100  # of nested tuples and collections


def describe_unknown_name(name: str, known_names: Scope | set[str]) -> str:
    """Return the message for an undefined `name`, with a suggestion from `known_names`."""
    return f"{name} is not a parameter, an earlier variable or a function" + (
        suggest_name(name, known_names) or "; add it to the parameters, or define it"
    )


class TypeChecker:
    """Type-checks the expressions of one claim, or of one definition at one list of sorts."""

    def __init__(self, source: ParsedSource, context: CheckerContext) -> None:
        self.source = source
        self.context = context

    def check_expression(self, node: ast.expr, scope: Scope, *, as_condition: bool = False) -> Term:
        """Return the typed term of `node` in `scope`.

        With `as_condition`, `and` and `or` of events give truth values.
        """
        location = self.source.get_location(node)
        try:
            if as_condition and isinstance(node, ast.BoolOp):
                term = self._build_boolean_operation(
                    node, [self.check_condition(value, scope) for value in node.values]
                )
            else:
                term = self._check_node(node, scope)
            if sorts.count_sort_nodes(term.sort) > MAX_SORT_NODES:
                raise LimitError(
                    f"tuples and collections are nested past the limit of {MAX_SORT_NODES} parts; flatten them"
                )
        except SeparoidError as error:
            raise error.with_context(location=location) from None
        return Term(term.op, term.sort, term.args, term.value, location, self.source.get_text(node))

    def check_condition(self, node: ast.expr, scope: Scope) -> Term:
        """Return the term of `node` as a truth value. An event is true if it is not empty."""
        return sorts.convert_to_condition(self.check_expression(node, scope, as_condition=True))

    def bind_target(self, target: ast.expr, value: Term, scope: dict[str, Binding]) -> list[tuple[str, Term]]:
        """Enter the names of the assignment `target` in `scope`, and return their bindings to `value` in order."""
        name = self.context.create_variable(target.id if isinstance(target, ast.Name) else "_", value.sort)
        return [(name.value, value), *self._unpack_target(target, name, scope)]

    def _unpack_target(self, target: ast.expr, name: Term, scope: dict[str, Binding]) -> list[tuple[str, Term]]:
        """Bind `target` in `scope` to the variable `name`, or to its parts if `target` is a tuple.

        Return the new bindings.
        """
        if isinstance(target, ast.Name):
            scope[target.id] = name
            return []
        if not isinstance(target, ast.Tuple | ast.List):
            raise self.source.make_error(target, "only names can be assigned; values never change, so build a new one")
        if not sorts.is_tuple(name.sort) or len(target.elts) != len(name.sort.parts):
            cause = f"these {len(target.elts)} names need a tuple of as many parts, not {describe_sort(name.sort)}"
            raise self.source.make_error(target, cause)
        return [
            pair
            for part in zip(target.elts, unpack_tuple(name), strict=True)
            for pair in self.bind_target(*part, scope)
        ]

    def read_valuation_type(self, node: ast.expr, scope: Scope) -> tuple[AlgebraType, Term] | None:
        """Return the algebra and the frame of `node` if it is a type such as Potential[A], and otherwise None."""
        match node:
            case ast.Subscript(ast.Name(name), argument) if isinstance(algebra := scope.get(name), AlgebraType):
                return algebra, self.check_frame_argument(name, argument, scope)
        return None

    def check_frame_argument(self, type_name: str, argument: ast.expr, scope: Scope) -> Term:
        """Return the term of `argument`, written in the brackets of the type `type_name`, which must be a frame."""
        frame = self.check_expression(argument, scope)
        if frame.sort != FRAME:
            remedy = f"join several with |, as in {type_name}[X | Y]"
            raise self.source.make_error(
                argument, f"{type_name} takes one frame, not {describe_sort(frame.sort)}; {remedy}"
            )
        return frame

    def _check_node(self, node: ast.expr, scope: Scope) -> Term:
        """Return the term of `node` by its syntactic form, without its location."""
        context = self.context
        match node:
            case ast.Name(name):
                return self._resolve_name(name, scope)
            case ast.Constant(bool(value)):
                return sorts.make_constant(value)
            case ast.Constant(int() | float()):
                return sorts.make_constant(self.source.read_number(node))
            case ast.Constant(str(text)) if any(map(str.isdigit, text)):
                return make_printed_literal(text)
            case ast.Tuple(items):
                terms = [self.check_expression(item, scope) for item in items]
                return make_term("tuple", Sort("tuple", tuple(term.sort for term in terms)), *terms)
            case ast.List(items):
                return self._check_items(items, scope)
            case ast.UnaryOp(ast.Not(), operand):
                return overloads.make_negation(self.check_condition(operand, scope))
            case ast.UnaryOp(op, operand):
                return overloads.resolve_unary(
                    context, OPERATOR_SYMBOLS[type(op)], self.check_expression(operand, scope)
                )
            case ast.BinOp(left, op, right):
                return overloads.resolve_binary(
                    context,
                    OPERATOR_SYMBOLS[type(op)],
                    self.check_expression(left, scope),
                    self.check_expression(right, scope),
                )
            case ast.BoolOp(_, values):
                return self._build_boolean_operation(node, [self.check_expression(value, scope) for value in values])
            case ast.Compare(left, ops, others):
                symbols = [OPERATOR_SYMBOLS[type(op)] for op in ops]
                if symbols.count("!=") > 1:
                    raise ClaimError("a != b != c does not compare a with c; write each pair, joined with `and`")
                if len(symbols) > 1 and set(symbols) == {"=="} and not any(map(_has_chain, others[:-1])):
                    # Each link reads its own sides: a `let` for the middle would be undefined whenever it is.
                    links = [
                        [self.check_expression(side, scope) for side in pair] for pair in pairwise([left, *others])
                    ]
                    return sorts.make_balanced_chain(
                        "and", [self._build_comparison_chain(["=="], sides) for sides in links]
                    )
                return self._build_comparison_chain(
                    symbols, [self.check_expression(side, scope) for side in [left, *others]]
                )
            case ast.IfExp(test, body, orelse):
                then, otherwise = self.check_expression(body, scope), self.check_expression(orelse, scope)
                sort = unify_sorts("the two branches of `if`", then.sort, otherwise.sort)
                return make_term("if", sort, self.check_condition(test, scope), then, otherwise)
            case ast.ListComp(item, loops) | ast.GeneratorExp(item, loops):
                return self._check_comprehension(item, loops, dict(scope))
            case ast.Subscript(subject, key):
                return self._check_subscript(subject, key, scope)
            case ast.Call(ast.Name(name)):
                return self._check_call(name, node, scope)
        remedy = {
            ast.Call: "only a built-in function or a definition can be called",
            ast.DictComp: "write a list of (event, value) pairs",
            ast.Starred: "a star may stand only in a list or a call",
        }.get(type(node), 'the literals are numbers, True and False, and names as in A["a"]')
        raise ClaimError(f"this is outside the claim language; {remedy}")

    def _resolve_name(self, name: str, scope: Scope) -> Term:
        """Return the term that `name` is bound to in `scope`.

        Raises ClaimError for a type, a function or an unknown name.
        """
        binding = scope.get(name)
        if isinstance(binding, Term):
            return binding
        if isinstance(binding, AlgebraType):
            raise ClaimError(f"{name} is a type; use it for a parameter, or in unit({name}[A]) or null({name}[A])")
        raise ClaimError(
            f"{name} is a function; call it, as in {name}(...)" if binding else describe_unknown_name(name, scope)
        )

    def _check_items(self, nodes: list[ast.expr], scope: Scope) -> Term:
        """Return `nodes`, the items of a list or a call, as one bag, with the starred collections unpacked."""
        items = sorts.make_bag(
            [self.check_expression(node, scope) for node in nodes if not isinstance(node, ast.Starred)]
        )
        for node in nodes:
            if isinstance(node, ast.Starred):
                unpacked = self.context.convert_to_bag(self.check_expression(node.value, scope))
                items = sorts.make_concat(items, unpacked) if items.args else unpacked
        return items

    def _build_boolean_operation(self, node: ast.BoolOp, operands: list[Term]) -> Term:
        """Return the `and` or `or` `node` of `operands`. If all are events, the result is one of them, as in Python."""
        is_and = isinstance(node.op, ast.And)
        if any(operand.sort != EVENT for operand in operands):
            return sorts.make_balanced_chain(
                "and" if is_and else "or", [sorts.convert_to_condition(operand) for operand in operands]
            )
        if len(operands) == 1:
            return operands[0]
        rest = self._build_boolean_operation(node, operands[1:])
        return self.context.bind_once(
            operands[0],
            lambda s: make_term("if", EVENT, sorts.convert_to_condition(s), *((rest, s) if is_and else (s, rest))),
        )

    def _build_comparison_chain(self, symbols: list[str], sides: list[Term]) -> Term:
        """Return the conjunction of the comparisons `symbols` between consecutive `sides`."""

        def build_link(middle: Term) -> Term:
            first = overloads.resolve_comparison(self.context, symbols[0], sides[0], middle)
            first = replace(first, text=f"{sides[0].text} {symbols[0]} {middle.text}")
            if len(symbols) == 1:
                return first
            return sorts.make_balanced_chain(
                "and", [first, self._build_comparison_chain(symbols[1:], [middle, *sides[2:]])]
            )

        needs_binding = len(symbols) > 1 and any(term.op in ("for", "let", "and") for term in iter_subterms(sides[1]))
        return self.context.bind_once(sides[1], build_link) if needs_binding else build_link(sides[1])

    def _check_comprehension(self, item: ast.expr, loops: list[ast.comprehension], scope: dict[str, Binding]) -> Term:
        """Return the nested `for` terms that give the bag of `item` over `loops`.

        Loop variables are entered in `scope`.
        """
        if not loops:
            return sorts.make_bag([self.check_expression(item, scope)])
        source = self.context.convert_to_bag(self.check_expression(loops[0].iter, scope))
        if source.sort == make_bag_sort(NOTHING):
            return source
        target = loops[0].target
        name = self.context.create_variable(target.id if isinstance(target, ast.Name) else "_", source.sort.parts[0])
        bindings = self._unpack_target(target, name, scope)
        filters = [self.check_condition(test, scope) for test in loops[0].ifs]
        body = self._check_comprehension(item, loops[1:], scope)
        if filters:
            body = make_term(
                "if", body.sort, sorts.make_balanced_chain("and", filters), body, make_term("bag", body.sort)
            )
        return make_term("for", body.sort, source, wrap_in_lets(bindings, body), value=name.value)

    def _check_subscript(self, container: ast.expr, key: ast.expr, scope: Scope) -> Term:
        """Return the term of `container[key]`, where `key` is an expression or names elements of a frame."""
        subject = self.check_expression(container, scope)
        labels = [syntax.get_string_literal(part) for part in (key.elts if isinstance(key, ast.Tuple) else [key])]
        if not (subject.op == "name" and subject.sort == FRAME and labels and None not in labels):
            return overloads.resolve_subscript(subject, self.check_expression(key, scope))
        names = [f"{subject.value}[{label}]" for label in labels]
        for name, label in zip(names, labels, strict=True):
            if name not in scope:
                remedy = f'name its elements in the type, as in {subject.text}: Frame["{label}", ...]'
                raise ClaimError(f"{subject.text} has no element {label!r}; {remedy}")
        events = [self._resolve_name(name, scope) for name in names]
        return events[0] if len(events) == 1 else make_term("union_all", EVENT, sorts.make_bag(events))

    def _check_call(self, name: str, node: ast.Call, scope: Scope) -> Term:
        """Return the term of `node`, a call of the built-in function or definition `name`."""
        function = scope.get(name)
        if isinstance(function, Term):
            raise ClaimError(
                f"{name} is {describe_sort(function.sort)} here, which cannot be called; rename it, or use [...]"
            )
        if function is None or isinstance(function, AlgebraType):
            return self._resolve_name(name, scope)
        op = next((op for op in _TYPED_OPERATORS if function is PRIMITIVES[op]), None)
        may_take_type = len(node.args) == 1 and not node.keywords
        if op and may_take_type and (valuation_type := self.read_valuation_type(node.args[0], scope)):
            return build_unit_or_null(op, self.context, valuation_type[0].sort, valuation_type[1])
        if any(isinstance(arg, ast.Starred) for arg in node.args):
            args = [self._check_items(node.args, scope)]
        else:
            args = [
                self.check_expression(arg, scope, as_condition=function is PRIMITIVES["implies"]) for arg in node.args
            ]
        keywords = {keyword.arg or "**": self.check_expression(keyword.value, scope) for keyword in node.keywords}
        if len(keywords) < len(node.keywords):
            raise ClaimError("a keyword is given twice; give it once")
        return function(self.context, *args, **keywords)


def _has_chain(node: ast.expr) -> bool:
    """Whether `node` contains a chained comparison. Reading such a node twice would take exponential time."""
    return any(isinstance(part, ast.Compare) and len(part.ops) > 1 for part in ast.walk(node))


def wrap_in_lets(bindings: list[tuple[str, Term]], body: Term) -> Term:
    """Return `body` inside a `let` for each of `bindings`, the first outermost."""
    for name, bound in reversed(bindings):
        body = make_term("let", body.sort, bound, body, value=name)
    return body
