"""Pruning: dropping the statements that the requested claims do not need, so that errors in them are not reported."""

import ast
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection

from exact.claims.frontend.free_names import find_identifiers
from exact.claims.frontend.syntax import ParsedSource, StatementFilter, get_claim_decorator, normalize_line_breaks
from exact.errors import ClaimError, SeparoidError

# A decorator with its continuation lines, and a `def` with each following line that starts no top-level statement.
_CONTINUATION = r"(?:\n(?:[ \t#)].*)?(?=\n|\Z))*"
_CLAIM_BLOCK = re.compile(rf"^@(?:claim|example)\b.*{_CONTINUATION}\ndef +(\w+).*{_CONTINUATION}", re.MULTILINE)
_UNKNOWN_NAME = ""


def mentions_definition(text: str, names: Collection[str]) -> bool:
    """Whether `text` has a `def` of one of `names`. The text need not parse."""
    return any(name in names for name in re.findall(r"\bdef[\s\\]+(\w+)", unicodedata.normalize("NFKC", text)))


def parse_without_broken_claims(
    text: str, file: str, claim_names: Collection[str], select: StatementFilter
) -> ParsedSource:
    """Parse `text` with `select`. If that fails, first blank each claim outside `claim_names` that does not parse."""

    def blank_if_broken(block: re.Match[str]) -> str:
        try:
            if not mentions_definition(f"def {block[1]}", claim_names):
                ParsedSource(block[0], file)
        except SeparoidError:
            return "\n" * block[0].count("\n")
        return block[0]

    try:
        return ParsedSource(text, file, select)
    except ClaimError:
        return ParsedSource(_CLAIM_BLOCK.sub(blank_if_broken, normalize_line_breaks(text)), file, select)


def drop_claims(statements: list[ast.stmt]) -> list[ast.stmt]:
    return [node for node in statements if not get_claim_decorator(node)]


def select_statements(statements: list[ast.stmt], claim_names: Collection[str]) -> list[ast.stmt]:
    """Return those of the top-level `statements` that the claims `claim_names` may depend on.

    Any identifier counts as a use. A statement is kept if the names that it binds cannot be told from its syntax.
    """
    binders = defaultdict[str, list[ast.stmt]](list)
    for node in statements:
        for name in _list_bound_names(node) or [_UNKNOWN_NAME]:
            binders[name].append(node)
    selected, pending = set(binders[_UNKNOWN_NAME]), [node for name in claim_names for node in binders[name]]
    while pending:
        if (node := pending.pop()) not in selected:
            selected.add(node)
            # Another claim matters only as a duplicate of a name that is needed.
            is_other_claim = get_claim_decorator(node) and _list_bound_names(node)[0] not in claim_names
            for name in () if is_other_claim else find_identifiers(node):
                nodes = binders[name]
                pending += nodes if len(nodes) > 1 else drop_claims(nodes)
    return [node for node in statements if node in selected]


def _list_bound_names(node: ast.stmt) -> list[str]:
    match node:
        case ast.FunctionDef(name) | ast.Assign([ast.Name(name)]):
            return [name]
        case ast.ImportFrom(_, aliases) if aliases[0].name != "*":
            return [alias.asname or alias.name for alias in aliases]
    return []
