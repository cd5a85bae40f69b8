"""A user's own algebra: `Name = algebra(Base, combine=..., ...)` or `Name = semiring(plus=..., times=..., ...)`."""

import ast
from collections.abc import Callable

from exact.claims.frontend import syntax
from exact.claims.frontend.generic import SEMIRING_TYPES
from exact.claims.frontend.scopes import AlgebraType, CheckerContext, TermBuilder
from exact.claims.frontend.syntax import ParsedSource
from exact.claims.frontend.type_checker import Binding, Scope, TypeChecker, describe_unknown_name
from exact.claims.terms import GENERIC, NUMBER, PARAMETER_KINDS, REAL_VALUATIONS, Claim, Term
from exact.errors import ClaimError
from exact.messages import suggest_name

BUILTIN_ALGEBRAS = {
    name: AlgebraType(name, name, is_tagged=name == "Ranking")
    for name, kind in PARAMETER_KINDS.items()
    if kind.sort in REAL_VALUATIONS
} | {name: AlgebraType(name, "semiring valuation") for name in SEMIRING_TYPES}

_ALGEBRA_OPTIONS = ("combine", "transport", "divide", "normalize", "unit", "null", "valid")
_SEMIRING_OPTIONS = ("plus", "times", "zero", "one")


def resolve_function(source: ParsedSource, node: ast.expr, scope: Scope) -> TermBuilder:
    """Return the definition or built-in function that the option value `node` names in `scope`."""
    binding = scope.get(node.id) if isinstance(node, ast.Name) else None
    if isinstance(node, ast.Name) and binding is None:
        raise source.make_error(node, describe_unknown_name(node.id, scope))
    if binding is None or isinstance(binding, Term | AlgebraType):
        raise source.make_error(
            node, "this must be the name of a definition or of a built-in function, without brackets"
        )
    return binding


def resolve_algebra(source: ParsedSource, node: ast.expr, scope: Scope) -> AlgebraType:
    """Return the algebra that `node` names in `scope`."""
    if isinstance(node, ast.Name) and isinstance(binding := scope.get(node.id), AlgebraType):
        return binding
    known = [name for name, binding in scope.items() if isinstance(binding, AlgebraType)]
    hint = suggest_name(ast.unparse(node), known) or f"; the algebras are {', '.join(known)}"
    raise source.make_error(node, f"{source.get_text(node)} is not an algebra{hint}")


def read_options(source: ParsedSource, call: ast.Call, allowed: tuple[str, ...]) -> dict[str, ast.expr]:
    """Return the keyword arguments of `call` by name. Each must be in `allowed` and given once."""
    options: dict[str, ast.expr] = {}
    for keyword in call.keywords:
        if keyword.arg not in allowed or keyword.arg in options:
            hint = (
                suggest_name(keyword.arg or "", set(allowed) - set(options))
                or f"; give each of {', '.join(allowed)} once"
            )
            raise source.make_error(keyword, f"{syntax.get_callee_name(call)} does not take this option{hint}")
        options[keyword.arg] = keyword.value
    return options


def read_algebra(name: str, call: ast.Call, source: ParsedSource, scope: Scope) -> AlgebraType:
    """Read `call`, of the form `algebra(Base, combine=..., ...)`, into the algebra called `name`."""
    if len(call.args) != 1:
        raise source.make_error(call, "name the type of the values first, as in algebra(Mass, combine=yager)")
    base = resolve_algebra(source, call.args[0], scope)
    if base.sort == GENERIC:
        raise source.make_error(call, f"{base.name} stands for many algebras; start from one, or use semiring(...)")
    operations = {
        key: resolve_function(source, node, scope) for key, node in read_options(source, call, _ALGEBRA_OPTIONS).items()
    }
    return AlgebraType(name, base.base, {**base.operations, **operations})


def read_semiring(
    name: str,
    call: ast.Call,
    source: ParsedSource,
    scope: Scope,
    lift: Callable[[Scope], tuple[Scope, Callable[[], list[Claim]]]],
) -> AlgebraType:
    """Read `call`, of the form `semiring(plus=..., ...)`, into the algebra called `name`.

    `lift` maps the operations on numbers to the operations on potentials, and to a reader of the laws.
    """
    options = read_options(source, call, (*_SEMIRING_OPTIONS, "divide", "valid"))
    if call.args or not set(_SEMIRING_OPTIONS) <= set(options):
        raise source.make_error(call, "give all four parts, as in semiring(plus=max, times=min, zero=0, one=1)")
    bindings: dict[str, Binding] = {}
    constants = {}
    for key, node in options.items():
        if key in ("zero", "one"):
            bindings[key] = number = TypeChecker(source, CheckerContext({}, {})).check_expression(
                node, BUILTIN_ALGEBRAS
            )
            if number.op != "constant" or number.sort != NUMBER:
                raise source.make_error(node, f"{key} must be a number, such as 0 or 1")
            constants[key] = number.value
        else:
            bindings[key] = resolve_function(source, node, scope)
    lifted, read_laws = lift(bindings)
    keys = [
        "combine",
        "transport",
        "unit",
        "null",
        "total",
        "normalize",
        "solutions",
        *{"divide", "valid"} & set(options),
    ]
    has_numeric_constants = constants == {"zero": 0, "one": 1}
    keys += [] if has_numeric_constants else ["positive", "support"]
    operations = {key: resolve_function(source, ast.Name(f"lifted_{key}"), lifted) for key in keys}
    if "divide" not in options:
        numerical = resolve_function(source, ast.Name("lifted_normalize_numerically"), lifted)
        operations["normalize"] = numerical if has_numeric_constants else _refuse_normalization
    return AlgebraType(name, "Potential", operations, read_laws=read_laws)


def _refuse_normalization(context: CheckerContext, /, *args: Term, **keywords: Term) -> Term:
    raise ClaimError("a semiring whose zero and one are not 0 and 1 needs divide=... to be normalised; add it")
