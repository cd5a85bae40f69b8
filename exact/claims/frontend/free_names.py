"""The names that a top-level statement of a claim file uses, found from its syntax alone."""

import ast
from collections.abc import Iterator

from exact.claims.frontend.syntax import get_claim_decorator


def iter_free_names(node: ast.AST, bound: frozenset[str] = frozenset()) -> Iterator[ast.Name]:
    """Yield the uses in `node` of names that are not in `bound` or bound earlier inside `node`."""
    match node:
        case ast.Name(name, ast.Load()) if name not in bound:
            yield node
        case ast.FunctionDef(_, args, body):
            in_claim = get_claim_decorator(node) is not None
            options = [option for call in node.decorator_list if isinstance(call, ast.Call) for option in call.keywords]
            for part in [*args.defaults, *filter(None, args.kw_defaults), *(options if in_claim else [])]:
                yield from iter_free_names(part, bound)
            for arg in [*args.args, *args.kwonlyargs, *filter(None, [args.vararg])]:
                yield from _iter_annotation_names(arg.annotation, bound) if in_claim and arg.annotation else ()
                bound |= {arg.arg}
            for line in body:
                yield from iter_free_names(line, bound)
                bound |= find_identifiers(line.targets[0]) if isinstance(line, ast.Assign) else set()
        case ast.ListComp() | ast.GeneratorExp() | ast.DictComp():
            for loop in node.generators:
                yield from iter_free_names(loop.iter, bound)
                bound |= find_identifiers(loop.target)
                for test in loop.ifs:
                    yield from iter_free_names(test, bound)
            yield from iter_free_names((node.value or node.key) if isinstance(node, ast.DictComp) else node.elt, bound)
        case _:
            for child in ast.iter_child_nodes(node):
                yield from iter_free_names(child, bound)


def _iter_annotation_names(annotation: ast.expr, bound: frozenset[str]) -> Iterator[ast.Name]:
    """Yield the free names of a parameter's `annotation`. Its type is always one: `bound` does not shadow a type."""
    match annotation.value if isinstance(annotation, ast.DictComp) else annotation:
        case ast.Subscript(ast.Name() as type_name):
            yield type_name
    yield from iter_free_names(annotation, bound)


def find_identifiers(node: ast.AST) -> set[str]:
    """Return every variable, parameter and function name that occurs in `node`, whether free or bound."""
    parts = (part for part in ast.walk(node) if isinstance(part, ast.Name | ast.arg))
    return {part.id if isinstance(part, ast.Name) else part.arg for part in parts}
