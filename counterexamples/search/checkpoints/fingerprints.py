"""Whether a checkpoint is of a given claim.

Format 2 stores the claim's source text. Format 1 stores only a hash of its typed tree, the bodies of built-in functions
included, so the claim is read again with a frozen copy of the prelude of that release.
"""

import ast
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from exact.claims.frontend import syntax
from exact.claims.frontend.definitions import Definition
from exact.claims.frontend.files import ClaimFile, load_prelude
from exact.claims.terms import Claim, Term
from exact.claims.traversal import make_fold
from exact.errors import SeparoidError
from exact.files import compute_checksum
from exact.numbers import exact_text

_FORMAT_1_PRELUDE = Path(__file__).parent / "format_1_prelude"


def is_same_source(text: str, other_text: str) -> bool:
    """Whether two claim files differ only in layout, comments, messages, the order of definitions and `@claim` options.

    Both are parsed by the running interpreter, so nothing that is stored depends on its `ast` classes.
    """
    return text == other_text or _normalize_source(text) == _normalize_source(other_text)


def _normalize_source(text: str) -> list[str]:
    source = syntax.ParsedSource(text, "checkpoint")
    for node in ast.walk(source.tree):
        match node:
            case ast.FunctionDef():
                node.body = syntax.list_body_statements(node)
                node.decorator_list = [] if syntax.get_claim_decorator(node) else node.decorator_list
            case ast.Assert():
                node.msg = None
            case ast.Constant(value) if type(value) in (int, float):  # a float has lost digits of the literal
                node.value = exact_text(source.read_number(node)).encode()
    return sorted(map(ast.dump, source.tree.body))


def read_with_format_1_prelude(claim: Claim) -> Claim | None:
    """Return `claim` with the built-in functions of format 1, or None if it uses something that they lack."""
    try:
        file = ClaimFile(claim.text, "checkpoint", load_prelude(_FORMAT_1_PRELUDE))
        for name in file.defined_names:
            if isinstance(definition := file.scope[name], Definition):
                definition.is_builtin = False
        versions = {version.name: version for version in file.build_claims()}
    except SeparoidError:
        return None
    version = versions.get(claim.name)
    return version and replace(version, worlds=claim.worlds, samples=claim.samples)


def compute_format_1_fingerprint(claim: Claim) -> str:
    """Return the hash that format 1 stores for the typed tree of `claim`."""
    hash_term = make_fold(_hash_node)
    parameters = [
        [parameter.name, parameter.type, parameter.size, parameter.frame and hash_term(parameter.frame)]
        for parameter in claim.parameters
    ]
    steps = [[step.action, step.name, hash_term(step.term)] for step in claim.steps]
    return compute_checksum([parameters, steps, claim.worlds, claim.samples])


def _hash_node(term: Term, child_hashes: list[str]) -> str:
    """Return the format 1 hash of `term`, given those of its operands and, last, of the body that it calls."""
    if term.op == "call":
        value = compute_checksum([term.value.parameters, child_hashes[-1]])
    else:
        value = exact_text(term.value) if isinstance(term.value, Fraction) else str(term.value)
    return compute_checksum([term.op, term.sort.name, value, *child_hashes[: len(term.args)]])


def uses_semiring(claim: Claim) -> bool:
    """Whether `claim` has a `semiring`. Its operations were corrected after format 1, so its hash may differ."""
    return any(
        syntax.get_callee_name(node) == "semiring"
        for node in ast.walk(syntax.ParsedSource(claim.text, "checkpoint").tree)
    )
