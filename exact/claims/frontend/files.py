"""A whole claim file: its imports, definitions, algebras and claims, and the dependencies among them."""

import ast
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from exact.claims.frontend import algebras, pruning, syntax
from exact.claims.frontend.builtins import CONSTANTS, PRIMITIVES
from exact.claims.frontend.bundling import Statement, Symbol, bundle_claim, find_required_statements
from exact.claims.frontend.claims import VariantBindings, read_claim
from exact.claims.frontend.definitions import Definition
from exact.claims.frontend.free_names import find_identifiers, iter_free_names
from exact.claims.frontend.imports import BUILTINS_MODULE, ImportChain
from exact.claims.frontend.scopes import AlgebraType, CheckerContext
from exact.claims.frontend.sorts import make_constant
from exact.claims.frontend.syntax import MAX_CHARACTERS, NESTING_LIMIT_MESSAGE, ParsedSource
from exact.claims.frontend.type_checker import Binding, Scope, describe_unknown_name
from exact.claims.terms import Claim, Term
from exact.errors import LimitError, SeparoidError
from exact.files import read_text
from exact.messages import suggest_name

_PRELUDE_DIRECTORY = Path(__file__).parents[1] / "prelude"
# A type that is added to the language is not reserved, since a stored file may define that name.
# fmt: off
_RESERVED_NAMES = {
    "assume", "claim", "in_turn", "Valuation", "Frame", "Variable", "Element", "Subset", "Weight", "Indices", "Tree",
    "Member", "Potential", "Distribution", "MaxPotential", "Possibility", "MinPossibility", "Ranking", "SetPotential",
    "Mass", "SignedMass",
}
# fmt: on


@cache
def load_prelude(directory: Path = _PRELUDE_DIRECTORY) -> Scope:
    """Return the scope of all built-ins: the primitives, and the public definitions in the prelude's files."""
    builtins: Scope = {**CONSTANTS, **PRIMITIVES, **algebras.BUILTIN_ALGEBRAS}
    for path in sorted(directory.glob("*.claim")):
        scope = ClaimFile(path.read_text(encoding="utf-8"), path.name, builtins).scope
        builtins = {name: binding for name, binding in scope.items() if not name.startswith("_")}
    # The numbers from 0 to 1 under max and min are an idempotent semiring, so it has no laws to be checked.
    possibility = builtins["MinPossibility"]
    assert isinstance(possibility, AlgebraType)
    return {**builtins, "MinPossibility": replace(possibility, read_laws=list)}


def _lift_semiring(bindings: Scope) -> tuple[Scope, Callable[[], list[Claim]]]:
    """Return the scope of the semiring template and the reader of its claims. `bindings` are the user's operations."""
    text = (_PRELUDE_DIRECTORY / "semiring.template").read_text(encoding="utf-8")
    defaults = dict.fromkeys(("valid", "divide"), _accept_all)  # `divide` is never called when it is absent
    template = ClaimFile(
        text, "semiring", {**CONSTANTS, **PRIMITIVES, **algebras.BUILTIN_ALGEBRAS, **defaults, **bindings}
    )
    return template.scope, template.build_claims


def _accept_all(context: CheckerContext, /, *args: Term, **keywords: Term) -> Term:
    return make_constant(True)


class ClaimFile:
    """A parsed file with its names resolved, not yet type-checked.

    A prelude file is given the `builtins` it may use. `claim_names` restricts a file to those claims and their
    dependencies. `chain` ends with the file's path; without it, the file can import nothing but built-ins.
    `imported_files` holds the files that were already read for the first file of `chain`, by path.
    """

    def __init__(
        self,
        text: str,
        file: str,
        builtins: Scope | None = None,
        *,
        claim_names: Collection[str] | None = None,
        chain: ImportChain | None = None,
        imported_files: dict[Path, ClaimFile] | None = None,
    ) -> None:
        self._chain, self._module_name = chain, chain.module_name if chain else ""
        self._imported_files = {} if imported_files is None else imported_files
        self._is_prelude = builtins is not None
        if self._module_name:
            self.source = pruning.parse_without_broken_claims(text, file, (), pruning.drop_claims)
        elif claim_names is not None:
            select = partial(pruning.select_statements, claim_names=claim_names)
            self.source = pruning.parse_without_broken_claims(text, file, claim_names, select)
        else:
            self.source = ParsedSource(text, file)
        self.builtins = builtins or load_prelude()
        self.scope: dict[str, Binding] = dict(self.builtins)
        self.statements: dict[str, Statement] = {}
        self._imports: dict[str, Symbol] = {}
        self._lines: dict[str, int] = {}  # on which each name is defined or imported
        for node in self.source.tree.body:
            self._register_statement(node)
        claims = [name for name, statement in self.statements.items() if syntax.get_claim_decorator(statement.node)]
        self.claim_names = [name for name in claims if claim_names is None or name in claim_names]
        self.defined_names = set(self.statements) - set(claims)
        self._bind_definitions()
        for statement in self.statements.values():
            statement.uses = self._resolve_uses(statement)
        self._check_recursion()

    def _register_statement(self, node: ast.stmt) -> None:
        """Record the top-level statement `node` under its name. Raises ClaimError if it is not allowed."""
        match node:
            case ast.Expr(value) if syntax.get_string_literal(value) is not None:
                return
            case ast.ImportFrom():
                self._register_import(node)
                return
            case ast.FunctionDef(name):
                pass
            case ast.Assign([ast.Name(name)], value) if syntax.get_callee_name(value) in ("algebra", "semiring"):
                pass
            case _:
                remedy = "put this inside a claim, or make it a definition such as `def half(): return 1/2`"
                cause = "a file holds only docstrings, claims, defs and algebras, and their imports"
                raise self.source.make_error(node, f"{cause}; {remedy}")
        self._declare_name(name, node)
        self.statements[name] = Statement(name, node, self.source, self._module_name)

    def _declare_name(self, name: str, node: ast.stmt | ast.alias) -> None:
        """Record that `node` binds `name`. Raises ClaimError if that is bound already, or is reserved."""
        if name in self._lines:
            raise self.source.make_error(node, f"{name} is already defined on line {self._lines[name]}; rename one")
        if name in _RESERVED_NAMES and not self._is_prelude:
            cause = f"{name} belongs to the language and cannot be defined; choose another name"
            raise self.source.make_error(node, cause)
        self._lines[name] = node.lineno

    def _register_import(self, node: ast.ImportFrom) -> None:
        """Enter the names that `node` imports in the scope."""
        if not node.module or node.names[0].name == "*":
            raise self.source.make_error(node, "name the file and each definition, as in `from rules import split`")
        if node.module == BUILTINS_MODULE and not node.level:
            origin, scope = "the built-ins", self.builtins
            symbols: Mapping[str, Symbol] = {name: name for name in scope}
        else:
            file = self._read_imported_file(node)
            origin, scope = Path(file.source.file).name, file.scope
            symbols = {**file._imports, **file.statements}
        for alias in node.names:
            if alias.name not in symbols:
                hint = suggest_name(alias.name, symbols) or "; only definitions and algebras can be imported"
                raise self.source.make_error(alias, f"there is no definition {alias.name} in {origin}{hint}")
            self._declare_name(name := alias.asname or alias.name, alias)
            self._imports[name], self.scope[name] = symbols[alias.name], scope[alias.name]

    def _read_imported_file(self, node: ast.ImportFrom) -> ClaimFile:
        if self._chain is None:
            raise self.source.make_error(node, "a text has no directory to import from; save it as a file beside it")
        chain = self._chain.follow_import(node, self.source)
        if (path := chain.paths[-1]) not in self._imported_files:
            try:
                text = read_text(path, limit=MAX_CHARACTERS)
            except SeparoidError as error:
                raise self.source.make_error(node, f"cannot import {path.name}: {error.cause}") from None
            self._imported_files[path] = ClaimFile(text, str(path), chain=chain, imported_files=self._imported_files)
        return self._imported_files[path]

    def _bind_definitions(self) -> None:
        """Enter the file's definitions in the scope, and then its algebras, which may each use the earlier ones."""
        for name, statement in self.statements.items():
            if name in self.defined_names and isinstance(statement.node, ast.FunctionDef):
                self.scope[name] = Definition(statement.node, self.source, self.scope, is_builtin=self._is_prelude)
        for name, statement in self.statements.items():
            if isinstance(statement.node, ast.Assign) and isinstance(call := statement.node.value, ast.Call):
                tag = f"{self._module_name}.{name}" if self._module_name else name  # unique among all the files
                if syntax.get_callee_name(call) == "algebra":
                    self.scope[name] = algebras.read_algebra(tag, call, self.source, self.scope)
                else:
                    self.scope[name] = algebras.read_semiring(tag, call, self.source, self.scope, _lift_semiring)

    def _resolve_uses(self, statement: Statement) -> dict[ast.Name, Symbol]:
        """Return the symbol that each free name of `statement` denotes.

        Unknown names in a definition are reported here, even if nothing calls it.
        """
        node, uses = statement.node, dict[ast.Name, Symbol]()
        for use in (free_names := list(iter_free_names(node))):
            if use.id in self.defined_names:
                uses[use] = self.statements[use.id]
            elif use.id in self.scope:
                uses[use] = self._imports.get(use.id, use.id)
            elif use.id in self.statements:
                cause = f"{use.id} is a claim and cannot be called; make it a def that returns"
                raise self.source.make_error(use, cause)
            elif statement.name in self.defined_names and isinstance(node, ast.FunctionDef):
                local_names = find_identifiers(node) - {name.id for name in free_names}
                raise self.source.make_error(use, describe_unknown_name(use.id, {*self.scope, *local_names}))
        return uses

    def _check_recursion(self) -> None:
        callees = {
            name: {use.id: use for use in statement.uses if use.id in self.defined_names}
            for name, statement in self.statements.items()
        }
        try:
            TopologicalSorter(callees).prepare()
        except CycleError as error:
            first, second = error.args[1][::-1][:2]
            cause = f"{first} calls itself, directly or through others; recursion is outside the claim language"
            remedy = "use a comprehension or another name"
            if first in self.builtins:
                remedy = f"call the built-in after `from {BUILTINS_MODULE} import {first} as builtin_{first}`"
            raise self.source.make_error(callees[first][second], f"{cause}, so {remedy}") from None

    def list_algebras(self) -> list[AlgebraType]:
        """Return every algebra that the file's definitions can reach, private ones of imported files included."""
        scopes = [self.builtins, *(file.scope for file in self._imported_files.values()), self.scope]
        return [binding for scope in scopes for binding in scope.values() if isinstance(binding, AlgebraType)]

    def build_claims(self, overrides: VariantBindings | None = None, origin: ClaimFile | None = None) -> list[Claim]:
        """Type-check and return the claims.

        `overrides` replaces the algebras or the rules that they are stated for, by ones of the file `origin`.
        """
        all_algebras = [*self.list_algebras(), *(origin.list_algebras() if origin else ())]
        context = CheckerContext({algebra.name: algebra for algebra in all_algebras}, {})
        claims = []
        for name in self.claim_names:
            statement = self.statements[name]
            assert isinstance(statement.node, ast.FunctionDef)
            try:
                variants = read_claim(statement.node, self.source, self.scope, context, overrides or {})
                text = bundle_claim(statement, self.builtins)
            except RecursionError:
                raise LimitError(NESTING_LIMIT_MESSAGE, self.source.get_location(statement.node)) from None
            shadowed = tuple(dict.fromkeys(self._iter_shadowed_builtins(statement)))
            claims += [replace(claim, text=text, shadowed_builtins=shadowed) for claim in variants]
        return claims

    def _iter_shadowed_builtins(self, claim: Statement) -> Iterator[str]:
        """Yield each name of a built-in that denotes something else in `claim` or in one of its dependencies."""
        for statement in find_required_statements(claim):
            uses = statement.uses.items()
            yield from (use.id for use, symbol in uses if use.id in self.builtins and symbol != use.id)
