"""The text of a claim file: parsed with `ast`, never executed, and restricted to the language's subset of Python."""

import ast
import re
import warnings
from collections.abc import Callable, Mapping
from fractions import Fraction

from exact.errors import ClaimError, LimitError, SeparoidError, SourceLocation
from exact.numbers import to_rational

MAX_CHARACTERS = 500_000
MAX_DIGITS = 4_000
MAX_NESTING_DEPTH = 120
NESTING_LIMIT_MESSAGE = (
    f"this is nested deeper than the limit of {MAX_NESTING_DEPTH}; name some parts, or use sum([...]) for a long sum"
)

# fmt: off
_ALLOWED_NODES = (
    ast.Module, ast.FunctionDef, ast.arguments, ast.arg, ast.Assign, ast.Assert, ast.Return, ast.Expr,
    ast.Call, ast.keyword, ast.Starred, ast.Name, ast.Constant, ast.Subscript, ast.Tuple, ast.List,
    ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.ListComp, ast.GeneratorExp, ast.DictComp,
    ast.comprehension, ast.expr_context, ast.operator, ast.unaryop, ast.boolop, ast.cmpop,
)
# fmt: on
_REJECTED_NODES: dict[type[ast.AST], tuple[str, str]] = {
    ast.Import: ("an import of a whole module", "write `from rules import split` for a definition in rules.claim"),
    ast.ImportFrom: ("an import below the top level", "move it to the start of the file"),
    ast.For: ("a for statement", "use a comprehension, as in all(... for x in A)"),
    ast.While: ("a while statement", "use a comprehension, as in all(... for x in A)"),
    ast.If: ("an if statement", "use `a if condition else b`, implies(a, b) or assume(...)"),
    ast.AugAssign: ("an augmented assignment", "write x = x + y"),
    ast.AnnAssign: ("an annotated assignment", "make it a parameter of the claim, or leave out the type"),
    ast.Lambda: ("lambda", "write a def"),
    ast.Attribute: ("a dot", "call built-ins as functions, as in bel(m, S)"),
    ast.Set: ("a set in braces", "write a list, or join events with |"),
    ast.SetComp: ("a set in braces", "write a list, or join events with union(...)"),
    ast.Dict: ("a dictionary", "write a list of (event, value) pairs"),
    ast.Slice: ("a slice", "collections have no order, so filter them with `if`"),
    ast.NamedExpr: ("`:=`", "assign on a line of its own"),
    ast.Pass: ("`pass`", "a claim needs an assert, and a definition a return"),
}
_DEFAULT_REMEDY = "a body holds assignments, assume(...), assert and return"

_CLAIM_DECORATORS = ("claim", "example")

type StatementFilter = Callable[[list[ast.stmt]], list[ast.stmt]]


class ParsedSource:
    """A parsed claim file, which gives the location and the source text of each node.

    Only the top-level statements that `select` returns are validated and kept.
    """

    def __init__(self, text: str, file: str, select: StatementFilter = list) -> None:
        self.file = file
        text = normalize_line_breaks(text)
        self.tree = self._parse_module(text)
        self.tree.body = select(self.tree.body)
        self._lines = [line.encode() for line in text.split("\n")]
        pending: list[tuple[ast.AST, ast.AST, int]] = [
            (node, node, 1) for node in reversed(self.tree.body) if not isinstance(node, ast.ImportFrom)
        ]
        while pending:
            node, located_node, depth = pending.pop()
            located_node = node if hasattr(node, "lineno") else located_node
            if not isinstance(node, _ALLOWED_NODES) or getattr(node, "is_async", False):
                description, remedy = _REJECTED_NODES.get(
                    type(node), (f"this construct ({type(node).__name__})", _DEFAULT_REMEDY)
                )
                raise self.make_error(located_node, f"{description} is outside the claim language; {remedy}")
            if isinstance(node, ast.DictComp) and node.value is None:
                raise self.make_error(node, "`**` in braces is outside the claim language; write {i: Frame for i in I}")
            if depth > MAX_NESTING_DEPTH:
                raise LimitError(NESTING_LIMIT_MESSAGE, self.get_location(located_node))
            pending += [(child, located_node, depth + 1) for child in ast.iter_child_nodes(node)][::-1]

    def _parse_module(self, text: str) -> ast.Module:
        """Parse `text`. Raises ClaimError for a syntax error, and LimitError for oversized input."""

        def locate_offset(offset: int) -> SourceLocation:
            return SourceLocation(self.file, text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset))

        if len(text) > MAX_CHARACTERS:
            raise LimitError(
                f"the text is longer than the limit of {MAX_CHARACTERS:,} characters; split it", locate_offset(0)
            )
        if match := re.search(rf"(?<!\w)\d\w{{{MAX_DIGITS}}}", text):
            raise LimitError(f"a number has more than the limit of {MAX_DIGITS:,} digits", locate_offset(match.start()))
        if match := re.search("[\0\ud800-\udfff]", text):
            raise ClaimError("this is not text; save the file with the encoding UTF-8", locate_offset(match.start()))
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(text)
        except SyntaxError as error:
            remedy = '; put r before a string with backslashes, as in r"""\\xi"""' * ("unicodeescape" in error.msg)
            location = SourceLocation(self.file, error.lineno or 1, max(error.offset or 1, 1))
            excerpt = (error.text or "")[location.column - 1 :].strip()[:20]
            raise ClaimError(
                f"syntax error{f' at {excerpt!r}' * bool(excerpt)}: {error.msg}{remedy}", location
            ) from None
        except RecursionError, MemoryError:
            raise LimitError(
                NESTING_LIMIT_MESSAGE.replace("this", "an expression"), SourceLocation(self.file)
            ) from None

    def get_location(self, node: ast.AST) -> SourceLocation:
        line, offset = getattr(node, "lineno", 1), getattr(node, "col_offset", 0)
        return SourceLocation(self.file, line, len(self._lines[line - 1][:offset].decode()) + 1)

    def make_error(self, node: ast.AST, cause: str) -> ClaimError:
        return ClaimError(cause, self.get_location(node))

    def get_text(self, node: ast.expr) -> str:
        """Return the source text of the expression `node`, on one line and without comments."""
        if node.end_lineno != node.lineno:
            lines = self._lines[node.lineno - 1 : node.end_lineno]
            lines[0], lines[-1] = lines[0][node.col_offset :], lines[-1][: node.end_col_offset]
            return " ".join(line.decode().partition("#")[0].strip() for line in lines)
        return self._lines[node.lineno - 1][node.col_offset : node.end_col_offset].decode()

    def get_statement_text(self, node: ast.stmt, new_names: Mapping[ast.AST, str] | None = None) -> str:
        """The source text of `node`: the whole lines of a def, with its decorators, or an assignment alone.

        `new_names` gives the replacement of each `ast.Name` in it, and under `node` the new name of the statement.
        """
        first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
        lines, new_names = self._lines[first - 1 : node.end_lineno], dict(new_names or {})
        if isinstance(node, ast.Assign):
            lines[-1] = lines[-1][: node.end_col_offset]
        uses = [use for use in new_names if isinstance(use, ast.Name)]
        for use in sorted(uses, key=lambda use: use.col_offset, reverse=True):
            line = lines[use.lineno - first]
            lines[use.lineno - first] = line[: use.col_offset] + new_names[use].encode() + line[use.end_col_offset :]
        head, body = lines[: node.lineno - first], b"\n".join(lines[node.lineno - first :])
        text = body[node.col_offset if isinstance(node, ast.Assign) else 0 :].decode()
        if node in new_names:
            text = re.sub(r"^(def[\s\\]+)?[^\s\\(=]+", lambda match: (match[1] or "") + new_names[node], text, count=1)
        return "\n".join([*map(bytes.decode, head), text])

    def read_number(self, node: ast.Constant) -> Fraction:
        """Return the value of the literal `node`, read from the source text so that 0.1 is 1/10."""
        try:
            return (
                Fraction(node.value)
                if isinstance(node.value, int)
                else to_rational(self.get_text(node).replace("_", ""))
            )
        except SeparoidError as error:
            raise error.with_context(location=self.get_location(node)) from None


def normalize_line_breaks(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))


def get_claim_decorator(node: ast.AST) -> str | None:
    """Return "claim" or "example" if `node` is a `def` under that decorator, and otherwise None."""
    decorators = node.decorator_list if isinstance(node, ast.FunctionDef) else ()
    names = (part.id if isinstance(part, ast.Name) else get_callee_name(part) for part in decorators)
    return next((name for name in names if name in _CLAIM_DECORATORS), None)


def get_string_literal(node: ast.AST) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def get_integer_literal(node: ast.AST) -> int | None:
    return node.value if isinstance(node, ast.Constant) and type(node.value) is int else None


def get_callee_name(node: ast.AST) -> str | None:
    """Return the name of the function that `node` calls, or None if it is not a call of a name."""
    return node.func.id if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) else None


def list_body_statements(node: ast.FunctionDef) -> list[ast.stmt]:
    """Return the statements in the body of `node`, without docstrings."""
    return [
        line for line in node.body if not (isinstance(line, ast.Expr) and get_string_literal(line.value) is not None)
    ]
