"""From a `def` under @claim or @example to a `Claim`: its options, parameters and steps."""

import ast
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import product
from math import prod
from typing import Any

from exact.claims.frontend import algebras, syntax
from exact.claims.frontend.definitions import check_statement
from exact.claims.frontend.generic import add_semiring_parameter
from exact.claims.frontend.parameters import ParameterReader
from exact.claims.frontend.scopes import CheckerContext
from exact.claims.frontend.syntax import MAX_NESTING_DEPTH, NESTING_LIMIT_MESSAGE, ParsedSource
from exact.claims.frontend.type_checker import Binding, Scope, TypeChecker
from exact.claims.terms import Claim, ClaimStep, Parameter, Term
from exact.claims.traversal import iter_subterms, make_fold
from exact.errors import LimitError

MAX_EXAMPLE_WORLDS = 4096

_OPTIONS = {
    "claim": ("source", "expect", "worlds", "samples", "where_defined", "over", "rules"),
    "example": ("source", "expect", "over", "rules"),
}
_EXPECTATIONS = {
    "claim": ("holds", "fails", "proved", "bounded", "tested", "refuted", "partial", "vacuous", "unknown"),
    "example": ("holds", "fails", "reproduced", "differs"),
}

# For the name `Valuation` or `rule`, each of its bindings, keyed by the label that the claim's name gets.
VariantBindings = dict[str, dict[str, Binding]]


def read_claim(
    node: ast.FunctionDef, source: ParsedSource, scope: Scope, context: CheckerContext, overrides: VariantBindings
) -> list[Claim]:
    """Read the `def` `node` into one claim for each of its algebras and rules, or for each of those in `overrides`."""
    kind = syntax.get_claim_decorator(node) or "claim"
    if len(node.decorator_list) > 1:
        raise source.make_error(node.decorator_list[1], f"a claim takes @{kind} alone; delete the other decorator")
    fields, choices = _read_claim_options(node.decorator_list[0], kind, source, scope)
    choices = {name: overrides.get(name, choice) for name, choice in choices.items()}
    claims = []
    for labels in product(*choices.values()):
        claim_scope = {**scope, **{name: choices[name][label] for name, label in zip(choices, labels, strict=True)}}
        checker = TypeChecker(source, context.create_child())
        parameters = ParameterReader(checker, claim_scope, node)
        if kind == "example":
            _validate_example_parameters(node, list(parameters.parameters.values()), source)
        steps = (*parameters.assumptions, *_read_steps(node, checker, claim_scope))
        name = f"{node.name}[{', '.join(labels)}]" if labels else node.name
        doc = ast.get_docstring(node) or ""
        claims.append(
            Claim(name, tuple(parameters.parameters.values()), steps, source.get_location(node), doc=doc, **fields)
        )
        _validate_claim(claims[-1], node, source)
        claims[-1] = add_semiring_parameter(claims[-1])
        if kind == "example" and claims[-1].semiring_type:
            raise source.make_error(
                node, f"the example {node.name} leaves its semiring free; name one, or write @claim"
            )
    return claims


def _read_claim_options(
    decorator: ast.expr, kind: str, source: ParsedSource, scope: Scope
) -> tuple[dict[str, Any], VariantBindings]:
    """Return the fields of `Claim` that `decorator`, of the name `kind`, sets, and the variants that it lists."""
    fields: dict[str, Any] = {"is_example": True, "expect": "reproduced"} if kind == "example" else {}
    choices: VariantBindings = {}
    if not isinstance(decorator, ast.Call):
        return fields, choices
    if decorator.args:
        raise source.make_error(decorator.args[0], f'name each option, as in @{kind}(source="Kohlas, Theorem 5")')
    for key, node in algebras.read_options(source, decorator, _OPTIONS[kind]).items():
        if key in ("over", "rules"):
            if not (isinstance(node, ast.List | ast.Tuple) and node.elts):
                raise source.make_error(
                    node, f"{key} takes a list, as in over=[Potential, Mass] or rules=[dempster, yager]"
                )
            name, read = (
                ("Valuation", algebras.resolve_algebra) if key == "over" else ("rule", algebras.resolve_function)
            )
            choices[name] = {source.get_text(item): read(source, item, scope) for item in node.elts}
            continue
        if key == "where_defined":
            if not (isinstance(node, ast.Constant) and isinstance(node.value, bool)):
                raise source.make_error(node, "where_defined is True or False")
            fields[key] = node.value
            continue
        fields[key] = (
            syntax.get_integer_literal(node) if key in ("worlds", "samples") else syntax.get_string_literal(node)
        )
        if key == "expect" and fields[key] not in _EXPECTATIONS[kind]:
            verdicts = ", ".join(f'"{verdict}"' for verdict in _EXPECTATIONS[kind][2:])
            raise source.make_error(node, f'expect is "holds" or "fails", or a verdict of @{kind}: {verdicts}')
        if fields[key] is None or fields[key] == 0:
            raise source.make_error(
                node, "source is text in quotes" if key == "source" else f"{key} is a positive integer"
            )
    return fields, choices


def _validate_example_parameters(node: ast.FunctionDef, parameters: list[Parameter], source: ParsedSource) -> None:
    """Check that `parameters`, those of the example `node`, are frames with named elements and those elements."""
    sizes = Counter(parameter.label[0] for parameter in parameters if parameter.label)
    if free_args := [arg for arg in node.args.args if arg.arg not in sizes]:
        names = ", ".join(arg.arg for arg in free_args)
        raise source.make_error(
            free_args[0],
            f"the example {node.name} leaves {names} free; name the elements of a frame, as in "
            'Frame["a", "b"], and assign other values in the body, or write @claim',
        )
    if prod(sizes.values()) > MAX_EXAMPLE_WORLDS:
        cause = f"the frames have more than the limit of {MAX_EXAMPLE_WORLDS:,} combinations of elements; use fewer"
        raise LimitError(cause, source.get_location(node))


def _read_steps(node: ast.FunctionDef, checker: TypeChecker, scope: dict[str, Binding]) -> Iterator[ClaimStep]:
    """Type-check the body of the claim `node` and yield its steps. Assignments are entered in `scope`."""
    source = checker.source
    for line in syntax.list_body_statements(node):
        check_statement(source, line, in_claim=True)
        match line:
            case ast.Assign([target], value):
                bindings = checker.bind_target(target, checker.check_expression(value, scope), scope)
                checker.context.assigned_names.update(name for name, _ in bindings)
                yield from (ClaimStep("let", term, name) for name, term in bindings)
            case ast.Assert(test, message):
                if message and syntax.get_string_literal(message) is None:
                    raise source.make_error(message, "what follows the comma would not be checked; join it with `and`")
                yield ClaimStep("assert", checker.check_condition(test, scope))
            case ast.Expr(ast.Call(_, [test], [])) if "assume" not in scope:
                yield ClaimStep("assume", checker.check_condition(test, scope))
            case _:
                raise source.make_error(
                    line, "assume takes one condition; join several with `and`, and name nothing assume"
                )


def _validate_claim(claim: Claim, node: ast.FunctionDef, source: ParsedSource) -> None:
    """Check that `claim` has an assertion, is within the nesting limit, and has a tree if it uses tree operators."""
    if not any(step.action == "assert" for step in claim.steps):
        raise source.make_error(node, f"the claim {node.name} asserts nothing; end it with `assert ...`")
    terms = [step.term for step in claim.steps] + [p.frame for p in claim.parameters if p.frame]
    compute_depth: Callable[[Term], int] = make_fold(lambda _, depths: 1 + max(depths, default=0))
    for term in terms:
        if compute_depth(term) > MAX_NESTING_DEPTH:
            raise LimitError(NESTING_LIMIT_MESSAGE, term.location or claim.location)
    has_tree = any(parameter.type == "Tree" for parameter in claim.parameters)
    if has_tree and (fold := next((term for term in iter_subterms(*terms) if term.op == "in_turn"), None)):
        raise source.make_error(node, f"{fold.value.name} needs ordered sources, and a Tree has no order; use Indices")
    ops = (term.value[1] if term.op == "lifted" else term.op for term in iter_subterms(*terms))
    tree_op = next((op for op in ops if op in ("neighbours", "branch", "collect")), None)
    if tree_op and not has_tree:
        raise source.make_error(node, f"{tree_op} needs a tree; declare T: Tree in place of Indices")
