"""Bundling: a claim and every definition that it depends on, from any file, as one text that needs no other file.

The statements of the claim's own file are copied verbatim. An imported statement is renamed where its name would
collide, and a built-in that the claim's file shadows is imported from `builtins` under another name.
"""

import ast
from collections.abc import Container
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

from exact.claims.frontend.free_names import find_identifiers
from exact.claims.frontend.imports import BUILTINS_MODULE
from exact.claims.frontend.syntax import ParsedSource
from exact.claims.terms import PARAMETER_KINDS

type Symbol = Statement | str  # a string is the name of a built-in


@dataclass(eq=False)
class Statement:
    """A top-level `def` or algebra of the file `module_name`, with the symbol that each of its free names denotes."""

    name: str
    node: ast.FunctionDef | ast.Assign
    source: ParsedSource
    module_name: str
    uses: dict[ast.Name, Symbol] = field(default_factory=dict)


def find_required_statements(claim: Statement) -> list[Statement]:
    """Return `claim` and the statements that it depends on, directly or not, in the order of their files' lines."""
    required, pending = set[Statement](), [claim]
    while pending:
        if (statement := pending.pop()) not in required:
            required.add(statement)
            pending += (symbol for symbol in statement.uses.values() if isinstance(symbol, Statement))
    return sorted(required, key=lambda each: (each.module_name, each.node.lineno, each.node.col_offset))


def bundle_claim(claim: Statement, builtin_names: Container[str]) -> str:
    """Return a claim file that holds `claim` and its dependencies, and has the same meaning as their own files."""
    return _Bundler(claim, builtin_names).build_text()


class _Bundler:
    def __init__(self, claim: Statement, builtin_names: Container[str]) -> None:
        self._claim, self._builtin_names = claim, builtin_names
        self._required = find_required_statements(claim)
        self._own_statements = [statement for statement in self._required if statement.source is claim.source]
        self._symbols = {use.id: symbol for own in self._own_statements for use, symbol in own.uses.items()}
        self._texts: dict[str, str] = {}  # of the imported symbols by their new names, each after its dependencies

    def build_text(self) -> str:
        for name in list(self._symbols):
            self._emit_symbol(name)
        own_texts = (statement.source.get_statement_text(statement.node) for statement in self._own_statements)
        return "\n\n\n".join([*self._texts.values(), *own_texts]) + "\n"

    def _emit_symbol(self, name: str) -> None:
        """Add the text that defines `name`, after that of its dependencies, unless it is in the claim's own file."""
        symbol = self._symbols[name]
        if name in self._texts or symbol == name:
            return
        if isinstance(symbol, str):
            self._texts[name] = f"from {BUILTINS_MODULE} import {symbol} as {name}"
        elif symbol.source is not self._claim.source:
            if isinstance(symbol.node, ast.Assign) and list(self._symbols.values()).count(symbol) > 1:
                cause = f"the algebra {symbol.name} is needed under two names; import it under its own name only"
                raise self._claim.source.make_error(self._claim.node, cause)
            identifiers = find_identifiers(symbol.node)
            new_names: dict[ast.AST, str] = {
                use: self._choose_name(used, use.id, identifiers) for use, used in symbol.uses.items()
            }
            for new_name in new_names.values():
                self._emit_symbol(new_name)
            self._texts[name] = symbol.source.get_statement_text(symbol.node, {**new_names, symbol.node: name})

    def _choose_name(self, symbol: Symbol, written_name: str, identifiers: set[str]) -> str:
        """Return the name of `symbol` in a statement that calls it `written_name` and contains `identifiers`."""
        for name, owner in self._symbols.items():
            if owner == symbol and (name == written_name or name not in identifiers):
                return name
        is_reserved = written_name == self._claim.name or written_name in PARAMETER_KINDS
        is_reserved |= written_name in self._builtin_names
        name = written_name
        if name in self._symbols or (is_reserved and symbol != name):
            prefix = "builtin" if isinstance(symbol, str) else symbol.module_name.replace(".", "_")
            stem = f"{prefix if prefix.isidentifier() else 'imported'}_{written_name.lstrip('_')}"
            candidates = (stem + f"_{number}" * (number > 1) for number in count(1))
            name = next(candidate for candidate in candidates if self._is_unused(candidate))
        self._symbols[name] = symbol
        return name

    def _is_unused(self, name: str) -> bool:
        return not (name in self._symbols or name in self._builtin_names or name in self._all_identifiers)

    @cached_property
    def _all_identifiers(self) -> set[str]:
        return {self._claim.name}.union(*(find_identifiers(statement.node) for statement in self._required))
